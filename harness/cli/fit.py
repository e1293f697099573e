"""fsbench fit"""

from argparse import Namespace

from ..errors import UsageError
from ..fit.procedure import plan_fit
from ..fit.summary import format_summary
from ..fit_workflow import run_fit
from ..track.model_files import check_model_directory
from .common import make_stderr_console


def main(options: Namespace) -> int:
    if not options.overrides:
        raise UsageError("Say what to fit, such as: fsbench fit dataset=wdbc --model model")
    console = make_stderr_console()
    directory = options.model and options.model.expanduser().resolve()
    if directory:
        check_model_directory(directory)
    plan = plan_fit(options.overrides, options.config_dir, None, console.print)
    print(format_summary(run_fit(plan, directory, console)))
    if directory:
        console.print(f"Model: {directory}")
    return 0
