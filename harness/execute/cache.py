"""The result cache, keyed by a hash of all inputs. Deleting it only costs recomputation."""

import sqlite3
import sys
import uuid
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from ..hashing import compute_digest
from .inputs import Inputs, Observation

Value = TypeVar("Value")


@dataclass(frozen=True)
class Entry(Generic[Value]):
    value: Value
    inputs: Inputs = field(default_factory=Inputs)


class Cache:
    def __init__(self, path: Path | None, *, has_remote_workers: bool = False) -> None:
        """With no path it lasts for one study, which then computes everything once.

        The files and variables of remote workers cannot be checked from here, so with
        `has_remote_workers` a result that read any is valid for this study only.
        """
        self._path = path
        self._study_scope = uuid.uuid4().hex
        # From another directory, the same code may find other files.
        self._location_scope = compute_digest(str(Path.cwd()), list(dict.fromkeys(sys.path)))
        self._has_remote_workers = has_remote_workers
        self._valid_inputs: dict[str, Inputs | None] = {"": Inputs()}
        self._is_current = cache(Observation.is_current)
        self._connection: sqlite3.Connection | None = None

    def get(self, key: str, kind: type[Value]) -> Entry[Value] | None:
        """None if the entry is missing or damaged, or if its inputs may have changed."""
        inputs_key, content = self._read(key, tuple[str, bytes]) or ("", b"")
        if inputs_key not in self._valid_inputs:
            self._valid_inputs[inputs_key] = self._verify_inputs(inputs_key)
        if not content or (inputs := self._valid_inputs[inputs_key]) is None:
            return None
        return Entry(msgspec.msgpack.decode(content, type=kind), inputs)

    def put(self, entries: Mapping[str, Entry[Any]]) -> None:
        # Many entries have the same inputs, which are stored once.
        inputs_keys = {
            inputs: self._compute_inputs_key(inputs)
            for inputs in {entry.inputs for entry in entries.values()}
        }
        self._valid_inputs |= {key: inputs for inputs, key in inputs_keys.items()}
        self._write(
            {key: inputs for inputs, key in inputs_keys.items() if inputs}
            | {
                key: (inputs_keys[entry.inputs], msgspec.msgpack.encode(entry.value))
                for key, entry in entries.items()
            }
        )

    def _compute_inputs_key(self, inputs: Inputs) -> str:
        """It includes the scope in which the inputs can be verified."""
        if not inputs:
            return ""
        is_verifiable = not (inputs.untraceable_reason or self._has_remote_workers)
        scope = self._location_scope if is_verifiable else self._study_scope
        return compute_digest(scope, sorted(inputs.observations), inputs.untraceable_reason)

    def _verify_inputs(self, inputs_key: str) -> Inputs | None:
        inputs: Inputs | None = self._read(inputs_key, Inputs)
        if inputs is None or self._compute_inputs_key(inputs) != inputs_key:
            return None
        return inputs if all(map(self._is_current, inputs.observations)) else None

    def _read(self, key: str, kind: Any) -> Any:
        for value, checksum in self._execute_query(
            "SELECT value, crc FROM entries WHERE key = ?", [(key,)]
        ):
            if isinstance(value, bytes) and checksum == zlib.crc32(key.encode() + value):
                with suppress(msgspec.ValidationError):  # Written by another release.
                    return msgspec.msgpack.decode(value, type=kind)
        return None

    def _write(self, entries: Mapping[str, Any]) -> None:
        encoded = ((key, msgspec.msgpack.encode(value)) for key, value in entries.items())
        rows = [(key, value, zlib.crc32(key.encode() + value)) for key, value in encoded]
        self._execute_query("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _execute_query(
        self, statement: str, rows: Sequence[tuple[Any, ...]], can_retry: bool = True
    ) -> list[Any]:
        try:
            with self._connect() as connection:
                return [result for row in rows for result in connection.execute(statement, row)]
        except (sqlite3.DatabaseError, UnicodeError) as error:
            name = getattr(error, "sqlite_errorname", "")
            is_persistent = name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_BUSY"))
            if is_persistent or not can_retry or self._path is None:
                raise OSError(f"Cannot use the cache {self._path}: {error}.") from error
            # The file is damaged, or another study found it so and has replaced it.
            self.close()
            if not name.startswith("SQLITE_READONLY"):
                self._path.unlink(missing_ok=True)
            return self._execute_query(statement, rows, can_retry=False)

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            if self._path is not None:
                self._path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(self._path or "", timeout=60)
            # Entries have checksums, so a power failure can lose entries but not corrupt a value.
            self._connection.execute("PRAGMA synchronous = OFF")
            self._connection.execute(
                "CREATE TABLE IF NOT EXISTS entries (key PRIMARY KEY, value, crc)"
            )
        return self._connection
