"""Feature importances of a scikit-learn estimator."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from ...core.arrays import Floats
from ..core.design import Design
from ..core.problem import Problem
from .estimator import wrap_estimator
from .pipelines import unwrap_pipeline


def fit_estimator(model: Any, problem: Problem, seed: int) -> tuple[Any, Design]:
    """Fit `model` on standardised columns and indicators of levels; return it and the design."""
    wrapper = wrap_estimator(model)
    design = Design.fit(problem.table, wrapper.max_levels)
    y = np.unique(problem.y, return_inverse=True)[1] if problem.n_classes else problem.y
    return wrapper.clone_for_task(problem, seed).fit(design.transform(problem.table), y), design


def compute_estimator_importance(model: Any, problem: Problem, seed: int) -> Floats:
    """Fit `model`, and return its `get_feature_weights`."""
    if (problem.y == problem.y[0]).all():
        return np.zeros(problem.table.shape[1])
    fitted, design = fit_estimator(model, problem, seed)
    last = fitted
    if isinstance(fitted, Pipeline):
        last, _, design = unwrap_pipeline(fitted, design.transform(problem.table), design)
    weights = get_feature_weights(last, design)
    if weights is None:
        raise ValueError(
            f"{type(last).__name__} has no coef_ or feature_importances_, so it cannot rank "
            "columns. The methods permutation and backward accept any model."
        )
    return weights


def get_feature_weights(
    fitted: Any, design: Design, deviations: Floats | float = 1.0
) -> Floats | None:
    """Return, for each feature, the sum of its importances or the norm of its coefficients.

    `deviations` are the standard deviations of the fitted columns, which remove their units.
    """
    if hasattr(fitted, "feature_importances_"):
        return design.reduce_sum(check_column_values(fitted.feature_importances_, design))
    if hasattr(fitted, "coef_"):
        return design.reduce_norm(check_column_values(fitted.coef_, design, ndim=2) * deviations)
    return None


def check_column_values(values: Any, design: Design, ndim: int = 1) -> Floats:
    array = np.asarray(values, np.float64)
    if not 1 <= array.ndim <= ndim or array.shape[-1] != len(design.owner):
        raise ValueError(
            f"The estimator returned shape {array.shape} for {len(design.owner)} columns, "
            "but a ranking requires one value per column."
        )
    return array
