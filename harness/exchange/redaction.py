"""Remove the values of parameters such as `api_key` from a study that leaves its store."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from ..measure.study import Study
from ..results import CellResult
from ..track.packing import to_builtins

_SECRET_NAME = (
    r"(?<![a-z])(?:password|passwd|pwd|secret|token|credentials?|authorization"
    r"|(?:api|access|secret|private|auth)[_-]?(?:key|token))"
)
_SECRET_KEY = re.compile(rf"{_SECRET_NAME}$", re.IGNORECASE)
_SECRET_OVERRIDE = re.compile(rf"{_SECRET_NAME}(?:=|: ?)['\"]*([^\s'\",(){{}}]+)", re.IGNORECASE)
_MIN_SECRET_LENGTH = 6
"""A shorter value, such as `token=word`, is an option, and also occurs in unrelated text."""


def redact_secrets(study: Study) -> Study:
    """Replace each secret wherever it occurs: in configs, labels, messages and the command.

    Masks are numbered, so that labels which differ only in a secret stay distinct.
    """
    values = set(_SECRET_OVERRIDE.findall(study.command))
    for result in study.results:
        values.update(_iter_secret_values(to_builtins([result.method, result.protocol])))
    # An interpolation such as ${oc.env:TOKEN} names a secret and does not hold it.
    secrets = [v for v in values if len(v) >= _MIN_SECRET_LENGTH and not v.startswith("${")]
    if not secrets:
        return study
    secrets.sort(key=lambda secret: (-len(secret), secret))
    masks = {secret: f"***{number}" for number, secret in enumerate(secrets, 1)}
    pattern = re.compile("|".join(map(re.escape, secrets)))

    def mask_strings(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: mask_strings(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [mask_strings(item) for item in value]
        return pattern.sub(lambda m: masks[m[0]], value) if isinstance(value, str) else value

    results = mask_strings(to_builtins(study.results))
    return Study(
        study.name,
        msgspec.convert(results, tuple[CellResult, ...], str_keys=True),
        mask_strings(study.command),
    )


def _iter_secret_values(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, str) and _SECRET_KEY.search(key):
                yield item
            yield from _iter_secret_values(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _iter_secret_values(item)
