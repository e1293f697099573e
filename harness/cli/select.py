"""fsbench select"""

from argparse import Namespace

from ..config_keys import DEFAULT_METHOD
from ..errors import UsageError
from ..execute.final_selection import FinalSelection, select_features
from ..plan.plan import plan_study
from ..report.notes import describe_leaks
from ..report.text import escape_unprintable, format_count
from .common import make_stderr_console


def main(options: Namespace) -> int:
    if not options.overrides:
        raise UsageError("Say what to fit, such as: fsbench select dataset=wdbc")
    console = make_stderr_console()
    overrides = [
        text
        for text in options.overrides
        if not text.lstrip("+").startswith(("noise=", "noise_kind="))
    ]
    if overrides != options.overrides:
        console.print("Adding no noise: only the data's own columns can be chosen.")
    plan = plan_study(
        [*overrides, "noise=0", "noise_kind=shuffled"],
        options.config_dir,
        on_message=console.print,
        default_method=DEFAULT_METHOD,
    )
    cells = select_features(plan, console)
    for cell in cells:
        state = format_count(len(cell.features), "feature") if cell.status == "ok" else cell.status
        parts = f"{cell.method} on {cell.dataset}: {state}.", _describe_ties(cell), cell.reason
        heading = " ".join(filter(None, parts))
        # A single list stands alone on stdout, a name to a line, so that it can be piped.
        if len(cells) == 1:
            console.print(heading)
        else:
            print(f"# {heading}")
        for feature in cell.features:
            print(feature)
    for dataset in {cell.data.info.name: cell.data.info for cell in plan.cells}.values():
        if dataset.leak_suspects:
            console.print(escape_unprintable(describe_leaks(dataset)))
    return int(any(cell.status == "error" for cell in cells))


def _describe_ties(cell: FinalSelection) -> str:
    """Describe the features that only the tie rule selected, if there are any."""
    if not cell.tied_features:
        return ""
    return (
        f"Left out {len(cell.tied_features)} more that only the tie rule chose: the method gave "
        "them no importance, or the same score as columns beyond k."
    )
