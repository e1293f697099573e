"""Name each of several protocols by the overrides in which they differ."""

from dataclasses import fields

from ..results import Protocol

_OVERRIDES = {
    "folds": "protocol.folds",
    "repeats": "protocol.repeats",
    "resamples": "stability.resamples",
    "scheme": "stability.scheme",
    "evaluators": "evaluator",
}


def label_protocols(protocols: list[Protocol]) -> list[str]:
    """Return for each protocol the settings in which the protocols differ."""
    settings = [_format_settings(protocol) for protocol in protocols]
    differing = [key for key in settings[0] if len({entry[key] for entry in settings}) > 1]
    labels = [" ".join(f"{key}={entry[key]}" for key in differing) for entry in settings]
    if len(set(labels)) < len(labels):
        # Evaluators of the same names have other parameters.
        return [
            f"{label} {_format_evaluator_parameters(entry, protocols)}".strip()
            for label, entry in zip(labels, protocols, strict=True)
        ]
    return labels


def _format_settings(protocol: Protocol) -> dict[str, str]:
    values = {field.name: getattr(protocol, field.name) for field in fields(protocol)}
    values["metric"] = ",".join(sorted(protocol.metric)) or "auto"
    return {
        _OVERRIDES.get(name, name): (
            f"[{','.join(map(str, sorted(value)))}]"
            if isinstance(value, tuple | dict)
            else str(value)
        )
        for name, value in values.items()
    }


def _format_evaluator_parameters(protocol: Protocol, protocols: list[Protocol]) -> str:
    """Format the evaluator parameters of `protocol` that differ in any of `protocols`."""
    return " ".join(
        f"{name}.{key}={value}"
        for name, config in protocol.evaluators.items()
        for key, value in config.items()
        if any(other.evaluators.get(name, config).get(key) != value for other in protocols)
    )
