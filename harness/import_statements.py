"""What a source file imports, read without running it."""

import ast
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path


def list_imports(file: Path, package: str, member: str) -> list[str]:
    """The names that a file imports, and those behind `member` if its package loads lazily."""
    names = (
        [name for name, _ in _parse_imports(file.read_bytes(), file, package)]
        if file.suffix == ".py"
        else []
    )
    stub = file.with_suffix(".pyi")
    if file.name == "__init__.py" and stub.exists():
        lazy = _parse_imports(stub.read_bytes(), stub, package)
        names += [name for name, alias in lazy if member in (alias, "", "*")]
    return names


@cache
def _parse_imports(source: bytes, file: Path, package: str) -> list[tuple[str, str]]:
    found = []
    for node in _iter_statements(ast.parse(source, file)):
        if isinstance(node, ast.Import):
            found += [(alias.name, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            found += [(f"{base}.{alias.name}", alias.asname or alias.name) for alias in node.names]
    return found


def _iter_statements(node: ast.AST) -> Iterator[ast.AST]:
    """Those that can run, at any depth."""
    for_typing = isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"
    for field in ("body", "orelse", "handlers", "finalbody", "cases")[for_typing:]:
        for child in getattr(node, field, ()):
            yield child
            yield from _iter_statements(child)
