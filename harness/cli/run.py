"""fsbench run"""

from argparse import Namespace

from .common import PipeConsole, make_stderr_console


def main(options: Namespace) -> int:
    from ..plan.plan import plan_study
    from ..report.terminal import print_study
    from ..study_workflow import run_plan

    console = make_stderr_console()
    plan = plan_study(options.overrides, options.config_dir, on_message=console.print)
    study = run_plan(plan, console)
    print_study(study, PipeConsole())
    console.print(f"\nReport: {plan.report_directory / 'report.html'}")
    return int(any(result.status == "error" for result in study.results))
