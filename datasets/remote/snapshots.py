"""What was downloaded, kept so that later runs need no network."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock

from ..dataset import Unavailable

Facts = dict[str, Any]


@dataclass(frozen=True)
class Snapshots:
    """For each key, a record of facts with checksums, and perhaps a file of data."""

    root: Path
    server: str

    def get(self, key: str, download: Callable[[Path], Facts]) -> tuple[Facts, Path]:
        """The facts and the data's path. If they are absent or damaged, `download` makes them."""
        directory = self.root / _make_file_name(self.server)
        record, data = (
            directory / f"{_make_file_name(key)}{suffix}" for suffix in (".json", ".gz")
        )
        # No lock is taken for reading, so that a read-only copy works.
        if (facts := _read_if_intact(record, data)) is not None:
            return facts, data
        directory.mkdir(parents=True, exist_ok=True)
        with FileLock(record.with_suffix(".lock")), TemporaryDirectory(dir=directory) as scratch:
            if (facts := _read_if_intact(record, data)) is not None:
                return facts, data
            new_record, new_data = Path(scratch, record.name), Path(scratch, data.name)
            try:
                facts = download(new_data)
            except Unavailable as error:
                if record.exists():
                    raise Unavailable(f"The snapshot {data} is damaged. {error}") from None
                raise
            content = {"facts": facts, "sha256": _compute_checksum(facts, new_data)}
            new_record.write_text(json.dumps(content, indent=1), encoding="utf-8")
            if new_data.exists():
                new_data.replace(data)
            new_record.replace(record)
        return facts, data


def _make_file_name(text: str) -> str:
    """Readable, valid on every system, and distinct for distinct text."""
    if re.fullmatch(r"[a-z0-9-]+", text):
        return text
    words = re.sub(r"[^a-z0-9]+", "-", text.lower())[:60]
    return f"{words}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def _read_if_intact(record: Path, data: Path) -> Facts | None:
    try:
        content = json.loads(record.read_bytes())
        facts: Facts = content["facts"]
        return facts if content["sha256"] == _compute_checksum(facts, data) else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _compute_checksum(facts: Facts, data: Path) -> str:
    digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode())
    if data.exists():
        with data.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()
