"""A module for each family of methods, with its kernel `CASES` and its `REFERENCES` peers."""

import pkgutil
from functools import cache
from importlib import import_module

from ..timing import ReferenceMethod


@cache
def collect_references() -> dict[str, ReferenceMethod]:
    """Each method that has a usual package, by the name of its config."""
    modules = (
        import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    )
    return {name: peer for module in modules for name, peer in module.REFERENCES.items()}
