"""The hash of JSON-compatible values, for cache keys and for the identities of stored runs."""

import hashlib
import json

import msgspec


def compute_digest(*parts: object) -> str:
    """Return a hex digest of `parts`. Stores of format 1 contain it, so it must not change."""
    # Python's JSON, since msgspec's writes infinity and NaN alike.
    text = json.dumps(msgspec.to_builtins(parts, str_keys=True), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]
