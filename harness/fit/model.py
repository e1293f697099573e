"""The fitted model, which predicts from the original columns of new rows."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...core.arrays import Floats, Ints
from ...core.metrics import Metric
from ...core.predictions import predict_balanced_labels, predict_labels
from ...datasets.cleaning.cells import Cells, Options
from ...datasets.cleaning.frame import convert_to_cells
from ...datasets.cleaning.new_rows import encode_new_rows
from ...datasets.schema import TableSchema
from ...methods.core.table import Table
from ...methods.models.base import Predictor
from ..errors import wrap_usage_errors


@dataclass(frozen=True)
class ModelPipeline:
    """From cells to predictions."""

    columns: list[str]
    """The features and covariates, in the order that `predictor` takes them."""
    schema: TableSchema
    date_centres: dict[str, float]
    predictor: Predictor
    priors: Floats
    class_order: Ints
    """The indices that sort the classes."""
    is_balanced: bool
    """Whether labels are decided under uniform priors."""

    def predict_cells(self, cells: Cells, options: Options) -> tuple[pd.DataFrame, list[str]]:
        """Return `prediction` and each class's probability, and notes on the reading."""
        schema = self.schema
        values, notes = encode_new_rows(cells, self.columns, schema, self.date_centres, options)
        levels = [max(len(schema.levels[c]), 1) if c in schema.levels else 0 for c in self.columns]
        predicted = np.empty((0, max(len(schema.classes), 1)))
        if len(values):
            predicted = self.predictor(Table(values, np.array(levels, np.int64)))
        if not schema.classes:
            return pd.DataFrame({"prediction": predicted[:, 0]}), notes
        codes = (
            predict_balanced_labels(predicted, self.priors)
            if self.is_balanced
            else predict_labels(predicted)
        )
        table = {"prediction": pd.Series(schema.classes).to_numpy()[codes]}
        table |= {f"probability_{schema.classes[c]}": predicted[:, c] for c in self.class_order}
        return pd.DataFrame(table), notes


@dataclass(frozen=True, repr=False, eq=False)
class FittedModel:
    """The result of `fit_model`: the selected features, a model of them, and its score.

    Parameters
    ----------
    pipeline : ModelPipeline
        The reading rules and the trained model.
    metric_ : Metric
        The metric of `score_`, which is negated if it is a loss.
    method_ : str
        The method that inner cross-validation chose.
    evaluator_ : str
        The model that it chose.
    features_ : list of str
        The selected columns, best first for a ranking method.
    frequencies_ : dict of str to float
        The fraction of the stability resamples in which each feature was selected.
    near_copies_ : dict of str to list of str
        For each feature, the unselected columns whose association with it is at least 0.9.
    score_ : float
        The nested cross-validation estimate of the whole procedure, or the test set's score.
    score_interval_ : tuple of float
        Its 95% interval.
    gain_ : float
        The gain over the covariates alone, or without any over a constant prediction.
    gain_interval_ : tuple of float
        Its 95% interval.
    split_ : str
        The kind of the outer split.
    notes_ : list of str
        What the method reported, and warnings about the data.

    Examples
    --------
    >>> from fsbench.harness import FittedModel
    >>> hasattr(FittedModel, "predict")
    True
    """

    pipeline: ModelPipeline
    metric_: Metric
    method_: str
    evaluator_: str
    features_: list[str]
    frequencies_: dict[str, float]
    near_copies_: dict[str, list[str]]
    score_: float
    score_interval_: tuple[float, float]
    gain_: float
    gain_interval_: tuple[float, float]
    split_: str
    notes_: list[str]

    def __repr__(self) -> str:
        return f"FittedModel({self.features_}, {self.evaluator_}, score={self.score_:.3f})"

    def _repr_html_(self) -> str:
        """Return the score, and the features as a table and a figure, for a notebook."""
        from ...methods.core.display import render_features  # Imports Matplotlib, which is slow.

        sign, frequency = self.metric_.sign, "Fraction of resamples that select it"
        low, high = sorted(sign * bound for bound in self.score_interval_)
        score = f"{sign * self.score_:#.4g} (95% interval {low:#.4g} to {high:#.4g})"
        features = pd.DataFrame({"Feature": self.features_, "is_kept": True})
        if self.frequencies_:
            features[frequency] = features.Feature.map(self.frequencies_)
        features["Near-copies"] = [", ".join(self.near_copies_[name]) for name in self.features_]
        heading = f"Features that {self.method_} selected for the {self.evaluator_} model."
        notes = [f"{self.metric_.name}: {score}.", *self.notes_]
        return render_features(heading, notes, features, frequency)

    @property
    def classes_(self) -> np.ndarray:
        """The sorted labels, in the order of the columns of `predict_proba`."""
        return np.asarray(pd.Series(self.pipeline.schema.classes))[self.pipeline.class_order]

    def predict(self, X: Any) -> np.ndarray:
        """Predict the original labels by the metric's decision rule, or the target's values.

        Parameters
        ----------
        X : DataFrame
            Rows with the selected columns and the covariates, which are matched by name.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predictions.
        """
        return np.asarray(self.predict_frame(X).prediction)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Predict the probability of each of `classes_`.

        Parameters
        ----------
        X : DataFrame
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The probabilities.
        """
        if not self.pipeline.schema.classes:
            raise ValueError("A regression model has no probabilities. Call predict.")
        return np.asarray(self.predict_frame(X).iloc[:, 1:])

    def predict_frame(self, X: Any) -> pd.DataFrame:
        """Predict the table that ``fsbench predict`` prints.

        Parameters
        ----------
        X : DataFrame
            As for `predict`.

        Returns
        -------
        DataFrame
            The column ``prediction``, and ``probability_CLASS`` for each class.
        """
        with wrap_usage_errors("predict"):
            table, notes = self.pipeline.predict_cells(convert_to_cells(X)[0], Options())
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table
