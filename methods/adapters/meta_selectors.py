"""RFE and SelectFromModel around a Pipeline, whose last step may get other columns than they do.

scikit-learn applies that step's importances to the selector's input by position.
"""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.pipeline import Pipeline

from ..core.design import Design
from ..models.pipelines import NO_FEATURE, get_last_step, unwrap_pipeline


def trace_support(fitted: Any, X: Any, y: Any, design: Design) -> Design:
    """The design of the columns that the selector's support mask refers to.

    Raises ValueError for an RFE that eliminated columns by the importances of other columns.
    """
    if not (isinstance(fitted, RFE | SelectFromModel) and _uses_last_step(fitted)):
        return design
    if isinstance(fitted, SelectFromModel):
        return unwrap_pipeline(fitted.estimator_, X, design)[2]
    # `estimator_` was fitted on the kept columns only, and one column shows no order.
    values = np.asarray(X)
    owner = unwrap_pipeline(clone(fitted.estimator).fit(values, y), values, design)[2].owner
    if len(owner) != len(design.owner) or ((owner != design.owner) & (owner != NO_FEATURE)).any():
        raise ValueError(
            f"The Pipeline in {type(fitted).__name__} reorders columns, so importance_getter "
            "assigns importances to the wrong columns. Make the selector the Pipeline's last step."
        )
    return design


def _uses_last_step(fitted: Any) -> bool:
    """False if there is no Pipeline, or a callable `importance_getter` computes its own values."""
    pipeline, getter = fitted.estimator_, fitted.importance_getter
    if not isinstance(pipeline, Pipeline):
        return False
    if not callable(getter):
        return True
    importances, last_step = np.abs(getter(pipeline)).ravel(), get_last_step(pipeline)
    return any(
        np.array_equal(importances, np.abs(getattr(last_step, name, [])).ravel())
        for name in ("coef_", "feature_importances_")
    )
