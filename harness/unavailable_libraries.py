"""Libraries that can be installed and still fail to import. Methods that need one are skipped."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_tb

from ..methods.core.base import NotApplicable

_OPENMP_LIBRARIES = ("xgboost", "lightgbm")


class LibraryUnavailable(NotApplicable):
    """The message has the command that repairs the installation."""


@contextmanager
def detect_unavailable_library() -> Iterator[None]:
    """Raise `LibraryUnavailable` in place of an error that importing such a library caused."""
    try:
        yield
    except LibraryUnavailable:
        raise
    except Exception as error:
        cause: BaseException | None = error
        while cause is not None:
            if library := _find_failed_library(cause):
                raise LibraryUnavailable(_describe_failure(library, cause)) from error
            cause = cause.__cause__
        raise


def _find_failed_library(error: BaseException) -> str | None:
    modules = [
        frame.f_globals.get("__name__")
        for frame, _ in walk_tb(error.__traceback__)
        if frame.f_code.co_name == "<module>"
    ]
    if isinstance(error, ModuleNotFoundError):
        modules.append(error.name)
    return next((library for library in _OPENMP_LIBRARIES if library in modules), None)


def _describe_failure(library: str, error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name == library:
        command = f"pip install {library}"
    elif "libomp" in str(error) or sys.platform == "darwin":
        command = "brew install libomp"
    elif "libgomp" in str(error):
        command = "apt-get install libgomp1"
    else:
        command = f"pip install --force-reinstall --no-deps {library}"
    detail = str(error).strip().partition("\n")[0][:200]
    return f"Cannot import {library}. Run `{command}`. ({type(error).__name__}: {detail})"
