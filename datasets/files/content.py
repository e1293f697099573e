"""A file's bytes and text, with its size checked before it is held in memory."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import charset_normalizer
import pyarrow as pa

from ..dataset import DataError
from ..limits import MAX_CELLS, MAX_LINE_BYTES, check_bytes, check_size
from ..parameters import format_items

_CHUNK = 1 << 22
_ROOM_FOR_HEADER = 1_100_000


def open_bytes(path: Path) -> Any:
    return _OPENERS.get(path.suffix.lower(), partial(Path.open, mode="rb"))(path)


def get_stem(path: Path) -> str:
    """The name without its format and compression."""
    return Path(path.stem).stem if path.suffix.lower() in _OPENERS else path.stem


def read_bytes(path: Path, *, text: bool) -> bytes:
    size = lines = separators = line_length = 0
    with open_bytes(path) as stream:
        separator = None
        while chunk := stream.read(_CHUNK):
            size += len(chunk)
            check_bytes(size)
            if text:
                separator = separator or max((b",", b";", b"\t"), key=chunk.count)
                ends = chunk.count(b"\n") or chunk.count(b"\r")
                lines, separators = lines + ends, separators + chunk.count(separator)
                line_length = 0 if ends else line_length + len(chunk)
                _check_text(lines, separators, line_length)
    with open_bytes(path) as stream:
        return bytes(stream.read())


def read_text(path: Path, encoding: str | None) -> tuple[str, str]:
    """The text, with its line ends as \\n, and the encoding that it had."""
    encodings = [str(encoding)] if encoding else ["utf_8", "utf_16", "utf_32", "cp1252"]
    # A table is no prose, so its looks are not judged: the first encoding that fits is taken.
    match = charset_normalizer.from_bytes(
        read_bytes(path, text=True),
        cp_isolation=encodings,
        steps=1,
        chunk_size=1,
        threshold=10.0,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise DataError(
            f"The file is not text in {' or '.join(encodings)}. Name its encoding, as in "
            "dataset.encoding=shift_jis, or save it as CSV, TSV, Excel, Parquet or ARFF."
        )
    return str(match).replace("\r\n", "\n").replace("\r", "\n"), match.encoding


def _check_text(lines: int, separators: int, line_length: int) -> None:
    if lines > _ROOM_FOR_HEADER:
        check_size(lines - _ROOM_FOR_HEADER, 1)
    if separators > MAX_CELLS:
        raise DataError(f"The table is over the limit of {MAX_CELLS:,} cells. Use a sample.")
    if line_length > MAX_LINE_BYTES:
        raise DataError(f"A line is longer than {MAX_LINE_BYTES // 10**6} MB, which is the limit.")


def _open_only_member(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if len(names) != 1:
            raise DataError(
                f"The archive must hold one file, not [{format_items(names)}]. Unpack it."
            )
        try:
            return archive.open(names[0])
        except RuntimeError as error:  # A password, or a compression that Python lacks.
            raise DataError(f"{error}. Unpack the archive.") from None


_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": pa.input_stream,
    ".zip": _open_only_member,
}
