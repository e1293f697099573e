"""Records as versioned JSON in run tags.

Tags live in the database, so they reach every reader of a tracking URI, thousands in one query.
Artifacts do neither: those of a PostgreSQL store stay on the disk of whoever wrote them.
"""

import base64
import json
import lzma
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec
import numpy as np

from ..moved_modules import migrate_text
from ..results import FORMAT_VERSION
from ..store_location import strip_credentials

RECORD = "fsbench.record."
_MAX_TAG_LENGTH = 5000
"""Characters in one tag: what every MLflow back end takes."""

T = TypeVar("T")


def to_builtins(value: object) -> Any:
    """The value as JSON's types, without credentials."""
    builtins = msgspec.to_builtins(value, str_keys=True, enc_hook=_encode_unknown_type)
    return _redact_values(builtins) if "://" in json.dumps(builtins) else builtins


def to_json(record: object) -> str:
    return json.dumps(
        {"format": FORMAT_VERSION, "record": to_builtins(record)}, separators=(",", ":")
    )


def format_readable_json(text: str) -> bytes:
    """Indented, strict JSON: infinities and NaN, which Python's dialect allows, become strings."""
    strict = json.dumps(json.loads(text, parse_constant=str), ensure_ascii=False)
    return msgspec.json.format(strict.encode(errors="replace"), indent=1)


def pack_record(text: str) -> dict[str, str]:
    # xz rather than zlib: its window spans the feature lists of a wide dataset, which repeat.
    packed = base64.b64encode(lzma.compress(text.encode(), preset=1)).decode()
    starts = range(0, len(packed), _MAX_TAG_LENGTH)
    return {
        f"{RECORD}{i:04}": packed[start : start + _MAX_TAG_LENGTH] for i, start in enumerate(starts)
    }


def unpack_record(tags: Mapping[str, str], kind: type[T]) -> T:
    """The packed record. Raises ValueError if it is damaged."""
    packed = "".join(tags[key] for key in sorted(tags) if key.startswith(RECORD))
    try:
        text = lzma.decompress(base64.b64decode(packed))
    except lzma.LZMAError as error:
        raise ValueError(str(error)) from error
    return msgspec.convert(json.loads(migrate_text(text.decode()))["record"], kind, str_keys=True)


def _encode_unknown_type(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def _redact_values(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _redact_values(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_redact_values(item) for item in value]
    return strip_credentials(value) if isinstance(value, str) else value
