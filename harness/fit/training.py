"""Train the chosen model exactly as its evaluation task does, and keep it."""

from functools import partial

import numpy as np
import pandas as pd

from ...core.arrays import Floats
from ...core.metrics import Metric
from ...methods.core.table import Table
from ...methods.models.base import Predictor, TrainableModel
from ..components import build_evaluator
from ..errors import UsageError
from ..protocol.resample import Resample, build_fold_data, get_row_indices
from ..protocol.snapshot import Snapshot
from .model import ModelPipeline
from .search import Candidate


def train_pipeline(
    choice: Candidate, snapshot: Snapshot, resample: Resample, metric: Metric
) -> ModelPipeline:
    schema, problem = choice.cell.data.schema, snapshot.problem
    assert schema is not None
    fold_data, step = build_fold_data(snapshot, resample), choice.make_step(resample)
    train, _, seed = step.prepare_inputs(fold_data)
    features = fold_data.columns[step.find_positions(fold_data)]
    sources = {snapshot.names[j]: problem.table.values[:, j] for j in features}
    if problem.covariates is not None:
        values = problem.covariates.values
        sources |= {schema.covariates[j]: values[:, j] for j in fold_data.covariate_columns}
    rows = get_row_indices(snapshot, resample)[0]
    present = {name: pd.Series(column[rows]).dropna() for name, column in sources.items()}
    levels = {
        name: tuple(schema.levels[name][int(code)] for code in column.unique())
        for name, column in present.items()
        if name in schema.levels
    }
    priors = train.priors if train.n_classes else np.array([train.y.mean()])
    predictor: Predictor = partial(_predict_constant, priors)
    if train.table.find_varying().any():
        model = build_evaluator(choice.cell.evaluators[choice.evaluator].config).model
        if not isinstance(model, TrainableModel):
            raise UsageError(f"evaluator={choice.evaluator} needs fit and predict to be saved.")
        predictor = model.fit_predictor(train, seed)
    schema = schema.select_columns(list(sources), levels)
    return ModelPipeline(
        list(sources),
        schema,
        {name: float(present[name].median()) for name in schema.rules.date_columns - set(levels)},
        predictor,
        priors,
        np.asarray(pd.Series(schema.classes).argsort()),
        metric.name == "balanced_accuracy",
    )


def _predict_constant(value: Floats, test: Table) -> Floats:
    return np.tile(value, (test.shape[0], 1))
