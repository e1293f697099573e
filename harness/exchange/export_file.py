"""The export format: one xz stream of JSON lines, a header and then one line for each cell.

A reader builds only the dataclasses of `results.py`. A `_target_` stays a string.
"""

import io
import json
import lzma
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..atomic_writes import write_atomically
from ..errors import UsageError
from ..measure.seeds import list_repetitions
from ..measure.study import Study
from ..moved_modules import migrate_text
from ..results import FORMAT_VERSION, CellResult
from ..track.packing import to_builtins
from .redaction import redact_secrets

EXPORT_VERSION = 1
MAX_CONTENT_BYTES = 500_000_000
"""The limit on a file's size, before and after decompression."""

_FORMAT_NAME = "fsbench-study"
_SIGNATURE = f'{{"format":"{_FORMAT_NAME}",'.encode()
_XZ_MAGIC = b"\xfd7zXZ\0"
_DECODER_MEMORY_BYTES = 2**28
# Text has no alignment, so pb=0. The dictionary spans one dataset's cells, which share scores.
_XZ_FILTERS = [{"id": lzma.FILTER_LZMA2, "preset": 6, "pb": 0}]

T = TypeVar("T")


@dataclass(frozen=True)
class Header:
    format: str
    version: int
    record_version: int
    study: str
    command: str
    cell_count: int


def write_export(study: Study, path: Path) -> None:
    """Write `study` to `path`. An existing file is replaced only if it is empty or an export."""
    path = path.resolve()
    _check_replaceable(path)
    if not study.results:
        raise UsageError(f"Study '{study.name}' has no results. Run it first.")
    cells = tuple(cell for result in study.results for cell in list_repetitions(result))
    study = redact_secrets(replace(study, results=cells))
    header = Header(
        _FORMAT_NAME, EXPORT_VERSION, FORMAT_VERSION, study.name, study.command, len(study.results)
    )
    records = [header, *(mark_origin(result, is_imported=False) for result in study.results)]
    lines = (json.dumps(to_builtins(record), separators=(",", ":")) + "\n" for record in records)
    content = "".join(lines).encode()
    if len(content) > MAX_CONTENT_BYTES:
        raise UsageError(
            f"Study '{study.name}' has {len(content):,} bytes of results, and an export holds at "
            f"most {MAX_CONTENT_BYTES:,}. Export it in parts, with --method or --dataset."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(lzma.compress(content, filters=_XZ_FILTERS))


def read_export(path: Path) -> Study:
    """Return the study in `path`. Raise `UsageError` unless the whole file is valid."""
    if not path.is_file():
        raise UsageError(f"{path} is not a file. Name one that `fsbench export` wrote.")
    try:
        lines = io.BytesIO(_decompress_file(path))
        header = _parse_header(path, lines.readline())
        results = tuple(_parse_record(path, line, CellResult) for line in lines)
        if len(results) != header.cell_count or not results:
            raise ValueError(f"it has {len(results)} cells, and cell_count={header.cell_count}")
        _validate_cells(results)
    except UsageError:
        raise
    except (ValueError, RecursionError, lzma.LZMAError) as error:
        raise make_damage_error(path, str(error)) from None
    return Study(header.study, results, header.command)


def mark_origin(result: CellResult, *, is_imported: bool) -> CellResult:
    """Return `result` without the id of a run, which means nothing in another store."""
    provenance = replace(result.provenance, is_imported=is_imported)
    return replace(result, run_id="", provenance=provenance)


def make_damage_error(path: Path, cause: str) -> UsageError:
    return UsageError(f"{path} is damaged ({cause}). Copy or export it again.")


def _check_replaceable(path: Path) -> None:
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    try:
        if path.is_file():
            with lzma.open(path) as stream:
                if stream.read(len(_SIGNATURE)) == _SIGNATURE:
                    return
    except (lzma.LZMAError, EOFError):
        pass
    raise UsageError(
        f"{path} exists and is not an fsbench export, so it is not replaced. "
        "Name another file, such as study.jsonl.xz."
    )


def _decompress_file(path: Path) -> bytes:
    file_type_error = UsageError(f"{path} is not a file that `fsbench export` wrote.")
    size_error = UsageError(
        f"{path} is too large: an export holds at most {MAX_CONTENT_BYTES:,} bytes of results."
    )
    with path.open("rb") as stream:
        if stream.read(len(_XZ_MAGIC)) != _XZ_MAGIC:
            raise file_type_error
    if path.stat().st_size > MAX_CONTENT_BYTES:
        raise size_error
    decoder = lzma.LZMADecompressor(lzma.FORMAT_XZ, _DECODER_MEMORY_BYTES)
    content = decoder.decompress(path.read_bytes(), MAX_CONTENT_BYTES + 1)
    if not _SIGNATURE.startswith(content[: len(_SIGNATURE)]):
        raise file_type_error
    if len(content) > MAX_CONTENT_BYTES:
        raise size_error
    if not decoder.eof or not content:
        raise ValueError("it is truncated")
    if decoder.unused_data:
        raise ValueError(f"{len(decoder.unused_data):,} bytes follow its end")
    return content


def _parse_header(path: Path, line: bytes) -> Header:
    # The versions come first: a newer header may lack the other fields.
    fields = json.loads(line)
    for name, supported in (("version", EXPORT_VERSION), ("record_version", FORMAT_VERSION)):
        version = msgspec.convert(fields.get(name), int)
        if version > supported:
            raise _make_newer_error(path, f"{name}={version}, and this one reads {supported}")
        if version < 1:
            raise ValueError(f"{name}={version}")
    return _parse_record(path, line, Header)


def _parse_record(path: Path, line: bytes, kind: type[T]) -> T:
    # Python's JSON, since msgspec's has no infinity or NaN, which configs and scores may hold.
    fields = json.loads(migrate_text(line.decode()))
    record = msgspec.convert(fields, kind, str_keys=True)
    if name := next(_iter_unknown_fields(fields, record), None):
        raise _make_newer_error(path, f"the unknown field {name!r}")
    return record


def _iter_unknown_fields(fields: Any, record: object) -> Iterator[str]:
    """Yield the keys that conversion dropped: an ignored setting would merge two protocols."""
    if is_dataclass(record):
        for name, value in fields.items():
            if name in record.__dataclass_fields__:
                yield from _iter_unknown_fields(value, getattr(record, name))
            else:
                yield f"{type(record).__name__}.{name}"
    elif isinstance(record, tuple) and record and is_dataclass(record[0]):
        for item_fields, item in zip(fields, record, strict=True):
            yield from _iter_unknown_fields(item_fields, item)


def _make_newer_error(path: Path, evidence: str) -> UsageError:
    return UsageError(f"A newer fsbench wrote {path}: it has {evidence}. Upgrade fsbench.")


def _validate_cells(results: tuple[CellResult, ...]) -> None:
    for result in results:
        if (result.status == "ok") != bool(result.folds):
            raise ValueError(f"a cell has status={result.status} and {len(result.folds)} folds")
    counts = Counter(
        (result.method.label, result.dataset.name, result.method.seed, result.protocol.key)
        for result in results
    )
    (method, dataset, *_), count = counts.most_common(1)[0]
    if count > 1:
        raise ValueError(f"it has {method!r} on {dataset!r} {count} times")
