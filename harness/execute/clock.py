"""A worker's clock, which is paused during imports, compilation and data preparation."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Clock:
    def __init__(self) -> None:
        self.on_event: Callable[[str], None] = lambda event: None
        """Called with `start`, `pause` and `resume`, from which the parent tracks the timeout."""
        self._depth = 0
        self._since = self._paused = 0.0

    def read_time(self) -> float:
        return time.perf_counter() - self._paused

    def pause(self) -> None:
        self._depth += 1
        if self._depth == 1:
            self._since = time.perf_counter()
            self.on_event("pause")

    def resume(self) -> None:
        self._depth -= 1
        if self._depth == 0:
            self.on_event("resume")
            self._paused += time.perf_counter() - self._since

    @contextmanager
    def suspend(self) -> Iterator[None]:
        self.pause()
        try:
            yield
        finally:
            self.resume()


CLOCK = Clock()
