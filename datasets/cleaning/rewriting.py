"""A way to change the options of a table that a user's own loader cleans."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from ..dataset import Dataset
from .cells import Cells, Options


@dataclass(frozen=True)
class Request:
    name: str
    cells: Cells | None
    """None for a Dataset that was built directly, of which only the split is open."""
    target: Any
    groups: Any
    options: Options
    build: Callable[["Request"], Dataset]
    """Builds the dataset of any variant of this request, with no further rewriting."""


Rewriter = Callable[[Request], Request]
_REWRITERS: ContextVar[tuple[Rewriter, ...]] = ContextVar("rewriters", default=())


@contextmanager
def rewrite_requests(rewriter: Rewriter) -> Iterator[None]:
    """Pass each table that is cleaned in this block through `rewriter`, innermost block first."""
    token = _REWRITERS.set((rewriter, *_REWRITERS.get()))
    try:
        yield
    finally:
        _REWRITERS.reset(token)


def apply_rewriters(request: Request) -> Request:
    for rewriter in _REWRITERS.get():
        request = rewriter(request)
    return request
