"""Import users' modules as they are on disk, whatever this interpreter imported earlier.

They are compiled from source, since Python's bytecode cache misses an edit of equal size within one
second. A dataset loader's modules are imported again for every load.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import invalidate_caches
from importlib.machinery import ExtensionFileLoader, ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

import psutil

from .fingerprint import CodeFingerprinter, find_module_spec, is_user_module

_imported_digests: dict[str, str] = {}
"""For each `_target_`, the fingerprint of its code when it was last imported."""


class _UncachedLoader(SourceFileLoader):
    def path_stats(self, path: str) -> Mapping[str, Any]:
        # Python validates bytecode by size and whole seconds, so it misses a quick edit.
        raise OSError("Without statistics, bytecode is neither read nor written.")


class _UncachedFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                if type(spec.loader) is SourceFileLoader and is_user_module(spec):
                    spec.loader = _UncachedLoader(name, str(spec.origin))
                return spec
        return None


@contextmanager
def disable_bytecode_cache() -> Iterator[None]:
    """Compile the user modules that the block imports from their source."""
    sys.meta_path.insert(0, finder := _UncachedFinder())
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


@contextmanager
def isolate_user_modules() -> Iterator[None]:
    """Run a block that imports user modules as a new interpreter would, then restore the caller's.

    An unedited module is imported again too, since it may have read a file or kept a result.
    """
    previous = _remove_modules(_get_user_modules())
    try:
        with disable_bytecode_cache():
            yield
    finally:
        _remove_modules(_get_user_modules())
        sys.modules.update(previous)


@contextmanager
def reload_edited_modules(targets: Iterable[str]) -> Iterator[None]:
    """Run a block in which each of `targets` is imported again if its code has been edited.

    Unedited modules keep their identity, so that selectors built earlier can still be pickled.
    """
    with disable_bytecode_cache():
        for target in targets:
            spec = find_module_spec(target.partition(".")[0])
            if spec is not None and is_user_module(spec):
                _invalidate_if_edited(target)
        yield


def find_compiled_packages() -> set[str]:
    """The top-level packages of which an extension module is loaded."""
    return {
        name.partition(".")[0]
        for name, spec in _get_loaded_specs().items()
        if isinstance(spec.loader, ExtensionFileLoader)
    }


def _invalidate_if_edited(target: str) -> None:
    try:
        code = CodeFingerprinter().fingerprint([target])
    except (ImportError, OSError, SyntaxError) as error:
        # A module has moved or is invalid. The import that follows finds it, or reports the cause.
        _imported_digests[target] = ""
        _remove_modules(
            name
            for name, spec in _get_user_modules().items()
            if target.startswith(f"{name}.") or spec.origin == getattr(error, "filename", "")
        )
        return
    files = set(code.user_files.values())
    if target not in _imported_digests:
        # The caller may have imported it at any time since the interpreter started.
        start_time = psutil.Process().create_time() - 1
        is_edited = any(Path(file).stat().st_mtime > start_time for file in files)
    elif is_edited := _imported_digests[target] != code.digest:
        _check_reloadable(target)
    if is_edited:
        _remove_modules(name for name, spec in _get_user_modules().items() if spec.origin in files)
    _imported_digests[target] = code.digest


def _check_reloadable(target: str) -> None:
    if (package := target.partition(".")[0]) in find_compiled_packages():
        raise RuntimeError(
            f"{package} has been edited, and Python cannot import a package with extension "
            "modules twice. Restart the interpreter."
        )


def _get_loaded_specs() -> dict[str, ModuleSpec]:
    # Attribute access would trigger modules that load lazily.
    specs = {
        name: object.__getattribute__(module, "__dict__").get("__spec__")
        for name, module in list(sys.modules.items())
        if issubclass(type(module), ModuleType)
    }
    return {name: spec for name, spec in specs.items() if isinstance(spec, ModuleSpec)}


def _get_user_modules() -> dict[str, ModuleSpec]:
    """Those that can be imported a second time."""
    excluded = {"__main__", "__mp_main__", *find_compiled_packages()}
    return {
        name: spec
        for name, spec in _get_loaded_specs().items()
        if name.partition(".")[0] not in excluded and is_user_module(spec)
    }


def _remove_modules(names: Iterable[str]) -> dict[str, ModuleType]:
    invalidate_caches()
    return {name: sys.modules.pop(name) for name in list(names)}
