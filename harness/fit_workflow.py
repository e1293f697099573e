"""`fit` from end to end: fit the model of a plan, save it and log it to the study."""

import uuid
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console

from . import track  # noqa: F401 (sets environment variables before any worker starts)
from .execute.runner import Runner
from .fit.model import FittedModel
from .fit.procedure import fit_plan
from .plan.plan import Plan
from .track.model_files import save_model
from .track.run_schema import Entry
from .track.tracker import Tracker


def run_fit(plan: Plan, directory: Path | None, console: Console) -> FittedModel:
    """Without `directory`, the model is only logged."""
    with ExitStack() as stack:
        tracker = stack.enter_context(Tracker(plan.location, plan.settings.study))
        with Runner(plan, console) as runner:
            model = fit_plan(plan, runner)
        directory = directory or Path(stack.enter_context(TemporaryDirectory()), "model")
        code = plan.cells[0].evaluators[model.evaluator_].code
        roots = {
            Path(absolute.removesuffix(relative), Path(relative).parts[0])
            for relative, absolute in code.user_files.items()
        }
        save_model(model, directory, code.versions, sorted(roots))
        if run_id := tracker.record_model(_build_entry(model, plan), directory):
            console.print(f"Logged as runs:/{run_id}/model in study '{plan.settings.study}'.")
        if tracker.problem:
            console.print(tracker.problem)
    return model


def _build_entry(model: FittedModel, plan: Plan) -> Entry:
    dataset = plan.cells[0].data.info.name
    metrics = {"score": model.score_, "gain": model.gain_, "subset_size": len(model.features_)}
    metrics |= zip(("score_low", "score_high"), model.score_interval_, strict=True)
    metrics |= zip(("gain_low", "gain_high"), model.gain_interval_, strict=True)
    parameters = {"dataset": dataset, "method": model.method_, "evaluator": model.evaluator_}
    parameters |= {"metric": model.metric_.name, "split": model.split_}
    return Entry(
        "model",
        uuid.uuid4().hex,
        f"model of {dataset}",
        params=parameters,
        tags={"features": ", ".join(model.features_)[:5000]},
        metrics=[(name, value, 0) for name, value in metrics.items()],
    )
