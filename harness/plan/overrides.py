"""Overrides in Hydra's grammar, each read as an axis of the sweep."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString, ValueType
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf

from ..errors import UsageError, make_unknown_name_error

# Paths and names, in which Hydra would refuse accents and read 007 as a number.
_TEXT_KEYS = re.compile(
    r"[+~]*(output|study|now|tracking_uri|openml\.\w+|engine\.address"
    r"|dataset\.(path|name|sheet|target|drop|groups|nominal|keep|missing|encoding|delimiter"
    r"|time|cohort|test_cohort|test_path|covariates|positive))"
)
_QUOTED = r"""'(?:\\.|[^'])*'|"(?:\\.|[^"])*\""""
_LIST = rf"\[(?:{_QUOTED}|[^\[\]]|\[[^\[\]]*\])*\]"
_INTERPOLATION = r"\$\{(?:[^{}]|\{[^{}]*\})*\}"
_ITEM = re.compile(
    rf"\s*(?:({_QUOTED}|null)|({_LIST})|((?>\\,|{_INTERPOLATION}|[^,])+?))\s*(?:,|$)"
)
_HYDRA_EQUIVALENTS = {
    "launcher": "Use engine=local, engine=dask or engine=slurm, with engine.workers=N.",
    "sweeper|mode": "Commas, range() and glob() always sweep, on the workers of engine=.",
    "run|sweep": "Use output=DIR for the output directory, and study=NAME for the report's.",
    r"job\.name": "Use study=NAME.",
    "searchpath": "Use --config-dir DIR.",
}


@dataclass(frozen=True)
class Axis:
    key: str
    values: tuple[Any, ...]
    adds: bool = False
    """Written with `+`, so the key need not exist."""
    preset: bool = False
    """From the experiment, so it is no error if it applies to nothing."""
    adds_to: tuple[str, ...] = ()
    """The options of the group for which the key need not exist."""


@dataclass(frozen=True)
class Deletion:
    """The value of an axis written as `~key`, or as `~key=value`."""

    expected: tuple[Any, ...] = ()
    """The value that the key must have, if one was given."""

    def check_value(self, key: str, value: Any) -> None:
        if self.expected and value != self.expected[0]:
            raise UsageError(f"Cannot delete {key}: it is {value!r}, not {self.expected[0]!r}.")

    def apply_to(self, config: DictConfig, key: str) -> None:
        parent_key, _, name = key.rpartition(".")
        parent = OmegaConf.select(config, parent_key)
        if isinstance(parent, DictConfig) and name in list(parent):
            self.check_value(key, parent.get(name))
            del parent[name]


def parse_overrides(
    overrides: Iterable[str], loader: ConfigLoader, preset: bool = False
) -> dict[str, Axis]:
    """An axis for each key. A later override replaces an earlier one."""
    parser = OverridesParser.create(loader)
    axes = (_parse_axis(text, parser, loader, preset) for text in overrides)
    # Deletions of a group's options accumulate.
    return {f"{a.key}={a.values[0]}" if a.key.startswith("~") else a.key: a for a in axes}


def check_not_hydra_key(key: str, source: str) -> None:
    """Refuse a key of Hydra's own config, and name the equivalent. `source` is for the message."""
    if not (match := re.fullmatch(r"[+~]*hydra(?:[./](.*))?", key)):
        return
    matches = (v for k, v in _HYDRA_EQUIVALENTS.items() if re.match(rf"({k})\b", match[1] or ""))
    advice = next(matches, "Remove it. The nearest settings are engine=, output= and study=.")
    raise UsageError(f"{source} has no effect, since fsbench launches no Hydra jobs. {advice}")


def _parse_axis(text: str, parser: OverridesParser, loader: ConfigLoader, preset: bool) -> Axis:
    key, equals, value = text.partition("=")
    check_not_hydra_key(key, f"'{text}'")
    is_deletion = key.startswith("~")
    if is_deletion and not equals and len(key) > 1:
        return Axis(key[1:], (Deletion(),), preset=preset)
    if not (equals and value):
        raise UsageError(f"'{text}' is not an override. Write KEY=VALUE, such as method=mrmr.")
    try:
        literal = _quote_text_values(value) if _TEXT_KEYS.fullmatch(key) else value
        (override,) = parser.parse_overrides([f"{key}={literal}"])
        if override.is_sweep_override():
            values: list[Any] = list(override.sweep_iterator())
        else:
            values = [override.value()]
    except HydraException as error:
        cause = str(error).splitlines()[0]
        raise UsageError(f"Cannot read '{text}': {cause}. Put text in quotes.") from error
    name = override.get_key_element().lstrip("+~")
    if not values and override.value_type == ValueType.GLOB_CHOICE_SWEEP:
        pattern = value.removeprefix("glob(").removesuffix(")")
        options = loader.get_group_options(name)
        raise UsageError(
            f"'{text}' matches nothing. {make_unknown_name_error(name, pattern, options)}"
        )
    if not values:
        raise UsageError(f"'{text}' has no values to sweep.")
    distinct = {repr(plain): plain for plain in map(_strip_quotes, values)}
    if is_deletion:
        if len(distinct) > 1:
            raise UsageError(f"'{text}' cannot sweep. Write a separate ~{name}=VALUE for each.")
        if name in ("method", "dataset", "evaluator"):
            return Axis(f"~{name}", tuple(distinct.values()))
        return Axis(name, (Deletion(tuple(distinct.values())),), preset=preset)
    return Axis(name, tuple(distinct.values()), key.startswith("+"), preset)


def _quote_text_values(value: str) -> str:
    def quote_item(ready: str, listed: str, bare: str) -> str:
        if listed:
            return f"[{_quote_text_values(listed[1:-1])}]"
        unescaped = re.sub(r"\\([ ,=:()\[\]])", r"\1", bare)
        return ready or QuotedString(unescaped, Quote.single).with_quotes()

    return ",".join(quote_item(*groups) for groups in _ITEM.findall(value))


def _strip_quotes(value: Any) -> Any:
    if isinstance(value, list):
        return [_strip_quotes(quote_item) for quote_item in value]
    if isinstance(value, dict):
        return {_strip_quotes(key): _strip_quotes(quote_item) for key, quote_item in value.items()}
    return value.text if isinstance(value, QuotedString) else value
