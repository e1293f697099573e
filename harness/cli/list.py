"""fsbench list"""

from argparse import Namespace

from ...core.metrics import METRICS
from ..errors import UsageError, make_unknown_name_error
from ..plan.methods import instantiate_method
from ..plan.repository import GROUPS, ConfigRepository
from ..plan.sweep import resolve_method_choices


def main(options: Namespace) -> int:
    group = options.group and options.group.removesuffix("s")
    if group and group not in GROUPS:
        raise make_unknown_name_error("group", options.group, GROUPS)
    repository = ConfigRepository(options.config_dir)
    print(
        "\n\n".join(
            _format_columns(list_group_rows(repository, name))
            for name in ([group] if group else GROUPS)
        )
    )
    return 0


def _format_columns(rows: list[tuple[str, ...]]) -> str:
    """Align `rows` without wrapping, so that grep matches whole rows."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def list_group_rows(repository: ConfigRepository, group: str) -> list[tuple[str, ...]]:
    names = repository.list_options(group)
    if group == "method":
        return [(group, "family", "kind", "summary"), *_list_method_rows(repository, names)]
    if group in ("dataset", "evaluator"):
        configs = repository.load(group, names).items()
        return [(group, "summary"), *((name, str(c.get("summary", ""))) for name, c in configs)]
    if group == "metric":
        built_in = [(m.name, m.task, "higher" if m.sign > 0 else "lower") for m in METRICS.values()]
        return [(group, "task", "better"), *built_in, *((name, "user", "") for name in names)]
    return [(name,) for name in (group, *names)]


def _list_method_rows(repository: ConfigRepository, names: list[str]) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    for choice in resolve_method_choices(repository, names, {}):
        try:
            kind, summary = instantiate_method(choice).kind, str(choice.config.get("summary", ""))
        except UsageError as error:
            kind, summary = "broken", str(error)
        rows.append((choice.name, str(choice.config.get("family", "user")), kind, summary))
    return sorted(rows, key=lambda row: row[1])
