"""The error that the command line shows as one message, with exit status 2."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from difflib import get_close_matches


class UsageError(ValueError):
    """An invalid argument, override, config or dataset.

    The message names the cause and, if there is one, the override that resolves it. The command
    line prints it without a traceback, and exits with status 2.

    Examples
    --------
    >>> from fsbench.harness import UsageError, make_method
    >>> try:
    ...     make_method("anovaa")
    ... except UsageError as error:
    ...     print(error)
    Unknown method 'anovaa'. The nearest is 'anova'.
    """


def make_unknown_name_error(subject: str, name: str, choices: Iterable[str]) -> UsageError:
    """Return the error for a `name` that is not in `choices`, suggesting the closest match."""
    by_casefold = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(name.casefold(), by_casefold, n=1, cutoff=0)
    hint = f" The nearest is '{by_casefold[nearest[0]]}'." if nearest else ""
    return UsageError(f"Unknown {subject} '{name}'.{hint}")


@contextmanager
def wrap_usage_errors(subject: str) -> Iterator[None]:
    """Re-raise any exception in the block as a `UsageError` prefixed with `subject`."""
    try:
        # Users' code may print, and stdout is for results.
        with redirect_stdout(sys.stderr):
            yield
    except SystemExit as error:
        raise UsageError(
            f"{subject}: its code calls sys.exit, perhaps through argparse."
        ) from error
    except Exception as error:
        raise UsageError(f"{subject}: {error}") from error
