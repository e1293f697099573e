"""The consoles and the store location that several subcommands use."""

import os
from argparse import Namespace
from pathlib import Path

from rich.console import Console

from ..store_location import Location


class PipeConsole(Console):
    """A console that ignores a broken pipe, on which Rich's would exit with status 1."""

    def on_broken_pipe(self) -> None:
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def make_stderr_console() -> Console:
    """Return the console for progress and diagnostics, with Rich markup disabled."""
    return PipeConsole(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def resolve_location(options: Namespace) -> Location:
    return Location(
        (options.output or Path("results")).expanduser().resolve(), options.tracking_uri
    )
