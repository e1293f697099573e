"""What code a result depends on: source files, followed through imports, and library versions.

Imports are followed from each `_target_`. fsbench and modules outside site-packages count by the
content of each file reached. An installed package counts by its version; also by its Python files
and its requirements' versions if a `_target_` names it; and by the installer's file hashes if it
came from a directory, a wheel file or a git URL. A worker checks that its fingerprint equals the
parent's, so a result is never stored under the key of other code.
"""

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module, metadata
from importlib.machinery import ModuleSpec, NamespaceLoader
from importlib.util import find_spec
from pathlib import Path

from .hashing import compute_digest
from .import_statements import list_imports

# Looking a distribution up by its import name takes a second, so the common ones are listed.
_DISTRIBUTIONS = {
    "sklearn": ["scikit-learn"],
    "xgboost": ["xgboost", "xgboost-cpu"],
}
_MACHINE_SPECIFIC_FILE = re.compile(r"^\.\./|^__editable__|\.dist-info/|\.(pyc|pth),")


@dataclass(frozen=True)
class Fingerprint:
    roots: tuple[str, ...]
    """The dotted names from which imports were followed."""
    digest: str
    versions: dict[str, str]
    user_files: dict[str, str]
    """The user's modules: each path relative to the import path, mapped to the absolute one."""
    modules: frozenset[str]
    """The names of those modules."""
    libraries: frozenset[str]
    """The import names of the installed packages that were reached."""


class CodeFingerprinter:
    """Reads each file once. Make a new one for each study, since files change between them."""

    def __init__(self) -> None:
        self._imported_by = cache(list_imports)
        self._hash = cache(_hash_source)
        self._release = cache(_get_release)
        self._spec = cache(find_module_spec)

    def fingerprint(self, names: Iterable[str]) -> Fingerprint:
        """Raises ImportError if one of `names` does not exist: edits would go unnoticed."""
        roots = tuple(sorted(set(names)))
        for root in roots:
            self._check_root(root)
        modules: set[str] = set()
        libraries: set[str] = set()
        hashes: dict[str, str] = {}
        versions = {"python": ".".join(map(str, sys.version_info[:2]))}
        user_files: dict[str, str] = {}
        seen, pending = set(roots), list(roots)
        while pending:
            name = pending.pop()
            top = name.partition(".")[0]
            if top in sys.stdlib_module_names or (package := self._spec(top)) is None:
                continue
            if top != "fsbench" and is_installed(_get_package_path(package)):
                libraries.add(top)
                numbers, builds = self._release(top, name in roots)
                versions |= numbers
                hashes |= builds
                if name in roots:
                    # A package under development is reinstalled without a new version number.
                    hashes[top] = self._hash(_get_package_path(package))
                continue
            for spec, member in self._iter_module_specs(name):
                file = Path(str(spec.origin))
                hashes[spec.name] = self._hash(file)
                if top != "fsbench":
                    modules.add(spec.name)
                    depth = spec.name.count(".") + (file.stem == "__init__")
                    user_files[str(file.relative_to(file.parents[depth]))] = str(file)
                fresh = set(self._imported_by(file, spec.parent or "", member)) - seen
                seen |= fresh
                pending += fresh
        reached = frozenset(modules), frozenset(libraries)
        return Fingerprint(roots, compute_digest(hashes, versions), versions, user_files, *reached)

    def _check_root(self, root: str) -> None:
        parent, *members = root.split(".")
        spec = self._spec(parent)
        if parent in sys.stdlib_module_names:
            return
        for member in members:
            if spec is None or spec.submodule_search_locations is None:
                break
            spec = self._spec(f"{parent}.{member}")
            if spec is None and hasattr(import_module(parent), member):
                return
            parent = f"{parent}.{member}"
        if spec is None or (spec.has_location and not Path(str(spec.origin)).exists()):
            raise ImportError(f"Cannot fingerprint {root}: there is no module {parent}.")

    def _iter_module_specs(self, name: str) -> Iterator[tuple[ModuleSpec, str]]:
        """Each module that importing the name runs, with the member that is taken from it."""
        parts = [*name.split("."), ""]
        for end in range(1, len(parts)):
            spec = self._spec(".".join(parts[:end]))
            if spec is None:
                return
            if spec.has_location:
                yield spec, parts[end]
            if spec.submodule_search_locations is None:
                return


def find_module_spec(name: str) -> ModuleSpec | None:
    try:
        return find_spec(name)
    except (ImportError, ValueError):
        return None


def _get_package_path(spec: ModuleSpec) -> Path:
    return Path(next(iter(spec.submodule_search_locations or ()), str(spec.origin)))


def is_installed(path: Path) -> bool:
    return bool({"site-packages", "dist-packages"} & set(path.parts))


def is_user_module(spec: ModuleSpec) -> bool:
    """Whether it is on disk, and is not part of Python, of fsbench or of an installed package."""
    top = spec.name.partition(".")[0]
    if top == "fsbench" or top in sys.stdlib_module_names:
        return False
    if spec.has_location:
        return not is_installed(Path(str(spec.origin)))
    return isinstance(spec.loader, NamespaceLoader | None) and any(
        not is_installed(Path(entry)) for entry in spec.submodule_search_locations or ()
    )


def _hash_source(path: Path) -> str:
    files = sorted(path.rglob("*.py")) if path.is_dir() else [path]
    return compute_digest([hashlib.sha256(file.read_bytes()).digest() for file in files])


def _get_release(top: str, with_requirements: bool) -> tuple[dict[str, str], dict[str, str]]:
    """The versions behind an import name, and a hash of each build that its version may hide."""
    found = _find_distributions(_DISTRIBUTIONS.get(top, [top])) or _find_distributions(
        metadata.packages_distributions().get(top, [])
    )
    if with_requirements:
        lines = (line for d in found for line in d.requires or () if "extra" not in line)
        found += _find_distributions([re.split(r"[^\w.-]", line)[0] for line in lines])
    builds = {f"build of {d.name}": build for d in found if (build := _hash_build(d))}
    return {d.name: d.version for d in found}, builds


def _hash_build(distribution: metadata.Distribution) -> str:
    """Hash the RECORD of a distribution installed from a directory, a wheel file or a git URL."""
    # Conda's packages name the directory in which they were built, but are releases.
    released = (distribution.read_text("INSTALLER") or "").strip() == "conda"
    if released or distribution.read_text("direct_url.json") is None:
        return ""
    lines = (distribution.read_text("RECORD") or "").splitlines()
    return compute_digest(sorted(line for line in lines if not _MACHINE_SPECIFIC_FILE.search(line)))


def _find_distributions(names: Iterable[str]) -> list[metadata.Distribution]:
    return [found for name in names for found in list(metadata.distributions(name=name))[:1]]
