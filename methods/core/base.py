"""Base classes. Subclasses implement one hook on an encoded `Problem`."""

from collections.abc import Iterable, Iterator, Sized
from dataclasses import replace
from importlib import import_module
from itertools import chain, islice
from numbers import Integral
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state, estimator_html_repr
from sklearn.utils.validation import check_is_fitted, validate_data

from ...core.arrays import Bools, Floats, Ints
from .covariates import residualise_candidates
from .cv import apply_cv, is_custom_cv
from .folds import subsample_rows
from .parameters import check_count
from .problem import Problem, as_covariates, as_problem
from .scorers import depends_on_priors, resolve_scoring
from .size import Size, resolve_size
from .table import Table, as_table
from .ties import argsort_descending, find_tied

MARGINAL_NOTE = "covariates: not conditioned on, so the selection is marginal"


class NotApplicable(ValueError):
    """Error for data on which a method is not defined.

    A study records the cell as ``skipped`` instead of ``error``. It is a subclass of `ValueError`.

    Examples
    --------
    >>> from fsbench.methods import NotApplicable
    >>> raise NotApplicable("This method requires two classes.")
    Traceback (most recent call last):
        ...
    fsbench.methods.core.base.NotApplicable: This method requires two classes.
    """


def _deduplicate_names(X: Any) -> Any:
    """Replace duplicate column names, which scikit-learn rejects, by indices."""
    repeated = isinstance(X, pd.DataFrame) and not X.columns.is_unique
    return X.set_axis(range(X.shape[1]), axis=1) if repeated else X


class Selector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """A self-sizing method, which implements `_choose`.

    Hooks receive only the non-constant columns, whose indices are `_active_columns`.
    After fitting, `note_` says whether a bound on the search was reached, and the mask `tied_`
    marks the kept columns that only the tie rule chose.
    """

    supervised: ClassVar[bool] = True
    _hides_constants: ClassVar[bool] = True
    _covariate_mode: ClassVar[Literal["ignored", "raw", "residualised"]] = "ignored"
    """What the hooks get: no covariates, or covariates beside raw or residualised candidates."""
    _validates: ClassVar[bool] = False
    """Whether the hooks use `problem.scoring`."""
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True, "covariates": True}

    @property
    def kind(self) -> str:
        """Whether the method is "ranking", and keeps `k` features, or "self-sizing".

        Examples
        --------
        >>> from fsbench.methods import FCBF
        >>> FCBF().kind
        'self-sizing'
        """
        return "self-sizing"

    def fit(self, X: Any, y: Any = None, groups: Any = None, covariates: Any = None) -> Self:
        """Select features.

        Parameters
        ----------
        X : {array-like, sparse matrix, DataFrame} of shape (n_samples, n_features)
            The candidate features. Text and categorical columns are nominal, and NaN is missing.
        y : array-like of shape (n_samples,), default=None
            The target. An unsupervised method needs it only for ``k="auto"``.
        groups : array-like of shape (n_samples,), default=None
            Rows with one value are one unit in inner folds, permutations and tests.
        covariates : array-like or DataFrame, default=None
            Columns to condition on. They are never selected and do not count in `k`. A method that
            cannot condition on them reports that in `note_`.

        Returns
        -------
        self
            The fitted selector.

        Examples
        --------
        >>> from fsbench.methods import FCBF
        >>> X, y = [[0, 0], [1, 0], [0, 1], [1, 1]], [0, 0, 1, 1]
        >>> FCBF().fit(X, y).get_support(indices=True)
        array([1])
        """
        self._select(self._prepare(self._build_problem(X, y, groups, covariates)))
        return self

    def transform(self, X: Any) -> Any:
        """Reduce X to the selected features.

        Parameters
        ----------
        X : {array-like, sparse matrix, DataFrame} of shape (n_samples, n_features)
            The features of `fit`, in the same order.

        Returns
        -------
        ndarray, sparse matrix or DataFrame
            The selected columns. A DataFrame with non-numeric columns or duplicate column names
            remains a DataFrame.

        Examples
        --------
        >>> from fsbench.methods import ANOVA
        >>> X, y = [[0, 0], [1, 0], [0, 1], [1, 1]], [0, 0, 1, 1]
        >>> ANOVA(k=1).fit(X, y).transform([[5, 7]])
        array([[7]])
        """
        if not isinstance(X, pd.DataFrame) or (
            X.columns.is_unique and all(dtype.kind in "biuf" for dtype in X.dtypes)
        ):
            return super().transform(X)
        support = self.get_support()
        names = getattr(self, "feature_names_in_", None)
        if X.shape[1] != len(support) or (names is not None and any(X.columns.map(str) != names)):
            raise ValueError("X must have the columns that it had in fit, in the same order.")
        return X.iloc[:, support]

    def clone_with(self, **parameters: object) -> Self:
        """Return an unfitted copy with some parameters replaced.

        Parameters
        ----------
        **parameters : dict
            The new values. None, and parameters that the selector does not have, are ignored.

        Returns
        -------
        Selector
            The copy.

        Examples
        --------
        >>> from fsbench.methods import ANOVA
        >>> ANOVA().clone_with(k=3, random_state=1)
        ANOVA(k=3)
        """
        own = self.get_params(deep=False)
        overrides = {key: v for key, v in parameters.items() if key in own and v is not None}
        copy: Self = clone(self).set_params(**overrides)
        return copy

    def inherits_scoring(self) -> bool:
        """Return whether the metric of a study, or of an enclosing selector, affects the fit.

        Returns
        -------
        bool
            True if the selector validates internally and its `scoring` is None.

        Examples
        --------
        >>> from fsbench.methods import ANOVA
        >>> ANOVA(k=3).inherits_scoring(), ANOVA(k="auto").inherits_scoring()
        (False, True)
        """
        validates = getattr(self, "k", None) == "auto" or self._validates_in_hooks()
        return validates and getattr(self, "scoring", None) is None

    def _validates_in_hooks(self) -> bool:
        return self._validates

    def _get_task(self) -> str:
        return getattr(self, "task", "auto")

    def _choose(self, problem: Problem) -> Ints:
        """Return the indices of the selected columns, which may be empty."""
        raise NotImplementedError

    def _select(self, problem: Problem) -> None:
        """Set `support_` from a prepared problem."""
        self._set_support(
            self._active_columns[self._choose(problem)]
            if len(self._active_columns)
            else self._active_columns
        )

    def _accepts_covariates(self) -> bool:
        """Whether the hooks condition on `problem.covariates`. If not, they get None."""
        return self._covariate_mode != "ignored"

    def _build_problem(self, X: Any, y: Any, groups: Any, covariates: Any) -> Problem:
        """Encode the arguments of `fit`, and record the names of the columns."""
        task = self._get_task()
        given = X if isinstance(X, Problem) else None
        if given is not None:
            X, y, groups, covariates = given.table, given.y, given.groups, given.covariates
            task = given.task if task == "auto" else task
        if has_target := self.supervised or getattr(self, "k", None) == "auto":
            problem = as_problem(X, y, task, groups)
        else:
            table = as_table(X)
            problem = Problem(table, np.zeros(table.shape[0]), 0)
        if given is not None:
            splitter = replace(given.splitter, groups=problem.groups)
            has_labels = problem.n_classes and given.labels is not None
            problem = replace(
                given,
                table=problem.table,
                y=problem.y,
                n_classes=problem.n_classes,
                splitter=splitter,
                labels=np.asarray(given.labels)[problem.labels] if has_labels else problem.labels,
            )
        if has_target and (scoring := getattr(self, "scoring", None)) is not None:
            problem = replace(problem, scoring=scoring)
            if (metric := resolve_scoring(problem)) and metric.task != problem.task:
                raise NotApplicable(f"scoring={metric.name} is for {metric.task} only.")
        if not isinstance(X, Table):
            validate_data(self, _deduplicate_names(X), skip_check_array=True)
            if _deduplicate_names(X) is not X:
                self.feature_names_in_ = np.asarray(X.columns.map(str), object)
        if covariates is not None:
            problem = replace(problem, covariates=as_covariates(covariates, len(problem.y)))
        return apply_cv(problem, getattr(self, "cv", None))

    def _prepare(self, problem: Problem) -> Problem:
        """Reset the fitted attributes, and return the problem that the hooks get."""
        self.n_features_in_ = problem.table.shape[1]
        self.note_ = ""
        self.tied_ = np.zeros(self.n_features_in_, bool)
        if problem.covariates is not None and not self._accepts_covariates():
            self._add_note(MARGINAL_NOTE)
            problem = replace(problem, covariates=None)
        if self._covariate_mode == "residualised":
            problem = residualise_candidates(problem)
        if self._ignores_splits() and problem.groups is None:
            self._add_note("cv: rows count as independent without groups or an fsbench Splitter")
        if not self.supervised:
            problem = replace(problem, y=np.zeros(len(problem.y)), n_classes=0)
        shown = problem.table.find_varying() | (not self._hides_constants)
        self._active_columns = np.flatnonzero(shown)
        return problem if shown.all() else problem.select_columns(self._active_columns)

    def _ignores_splits(self) -> bool:
        """Whether `cv` gives only splits, to a method that has no inner folds."""
        has_folds = self._validates or getattr(self, "k", None) == "auto"
        return is_custom_cv(getattr(self, "cv", None)) and not has_folds

    def _get_fold_count(self) -> int:
        """`cv` if it is a number, or else `folds`."""
        cv, folds = getattr(self, "cv", None), getattr(self, "folds", 0)
        check_count("folds", folds, 2)
        return int(cv) if isinstance(cv, Integral) else folds

    def _mark_tied(self, columns: Ints) -> None:
        """Record that only the tie rule would choose these of the hook's columns."""
        self.tied_[self._active_columns[columns]] = True

    def _get_seed(self) -> int:
        """An integer seed from `random_state`."""
        state = getattr(self, "random_state", 0)
        if isinstance(state, int | np.integer):
            return int(state)
        return int(check_random_state(state).randint(2**31 - 1))

    def _add_note(self, *texts: str) -> None:
        """Append `texts` to `note_`, without duplicates."""
        self.note_ = "; ".join(dict.fromkeys(filter(None, (*self.note_.split("; "), *texts))))

    def _limit_rows(
        self, problem: Problem, max_rows: int | None, name: str = "max_rows"
    ) -> Problem:
        """Subsample to `max_rows` rows, with balanced classes if the metric ignores priors."""
        even = not (self._validates and depends_on_priors(problem))
        sample = subsample_rows(problem, max_rows, self._get_seed(), even=even)
        if sample is not problem:
            self._add_note(f"{name}: used {len(sample.y):,} rows")
        return sample

    def _expand_to_input(self, values: NDArray[Any], fill: Any = 0) -> NDArray[Any]:
        """Map `values` of the active columns to all columns of X, with `fill` for the others."""
        full = np.full(self.n_features_in_, fill, values.dtype)
        full[self._active_columns] = values
        return full

    def _set_support(self, columns: Ints) -> None:
        self.support_ = np.zeros(self.n_features_in_, bool)
        self.support_[columns] = True
        self.tied_ &= self.support_

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self, "support_")
        return self.support_

    def _html_repr(self) -> str:
        """Return scikit-learn's diagram for a notebook, followed by the selection once fitted."""
        diagram: str = estimator_html_repr(self)
        if not hasattr(self, "support_"):
            return diagram
        # Imported by name, so that Matplotlib is no part of a method's fingerprint.
        return f"{diagram}{import_module('.display', __package__).render_selection(self)}"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.required = self.supervised
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class Ranker(Selector):
    """A ranking method, which implements `_rank` and keeps its first `k` columns.

    `order_` lists column indices, best first: all of them, or the first `k` of a stepwise search.
    `nested_` is false if the ranking depends on `k`.
    """

    k: Size

    @property
    def kind(self) -> str:
        """Whether the method is "ranking", and keeps `k` features, or "self-sizing".

        Examples
        --------
        >>> from fsbench.methods import ANOVA
        >>> ANOVA().kind
        'ranking'
        """
        return "ranking"

    def fit(self, X: Any, y: Any = None, groups: Any = None, covariates: Any = None) -> Self:
        """Rank features, and select the first `k`.

        Parameters
        ----------
        X : {array-like, sparse matrix, DataFrame} of shape (n_samples, n_features)
            The candidate features. Text and categorical columns are nominal, and NaN is missing.
        y : array-like of shape (n_samples,), default=None
            The target. An unsupervised method needs it only for ``k="auto"``.
        groups : array-like of shape (n_samples,), default=None
            Rows with one value are one unit in inner folds, permutations and tests.
        covariates : array-like or DataFrame, default=None
            Columns to condition on. They are never selected and do not count in `k`. A method that
            cannot condition on them reports that in `note_`.

        Returns
        -------
        self
            The fitted selector.

        Examples
        --------
        >>> from fsbench.methods import ANOVA
        >>> X, y = [[0, 0], [1, 0], [0, 1], [1, 1]], [0, 0, 1, 1]
        >>> ANOVA(k=1).fit(X, y).order_
        array([1, 0])
        """
        self.fit_ranking(X, y, groups, covariates)
        return self

    def fit_ranking(
        self, X: Any, y: Any = None, groups: Any = None, covariates: Any = None
    ) -> Iterator[int]:
        """Fit the selector, and return the complete ranking.

        Parameters
        ----------
        X : {array-like, sparse matrix, DataFrame} of shape (n_samples, n_features)
            The candidate features. Text and categorical columns are nominal, and NaN is missing.
        y : array-like of shape (n_samples,), default=None
            The target. An unsupervised method needs it only for ``k="auto"``.
        groups : array-like of shape (n_samples,), default=None
            Rows with one value are one unit in inner folds, permutations and tests.
        covariates : array-like or DataFrame, default=None
            Columns to condition on. They are never selected and do not count in `k`. A method that
            cannot condition on them reports that in `note_`.

        Returns
        -------
        iterator of int
            All feature indices, best first. A stepwise search computes those after `k` lazily.

        Examples
        --------
        >>> from fsbench.methods import MRMR
        >>> X, y = [[0, 0], [1, 0], [0, 1], [1, 1]], [0, 0, 1, 1]
        >>> list(MRMR(k=1).fit_ranking(X, y))
        [1, 0]
        """
        return self._fit_problem(self._build_problem(X, y, groups, covariates))

    def _fit_problem(self, whole: Problem) -> Iterator[int]:
        problem = self._prepare(whole)
        self.k_, self.nested_ = resolve_size(self.k, self.n_features_in_), True
        if self.k == "auto" and len(self._active_columns):
            # Imported by name, so that a change to a model leaves fixed-size results cached.
            sizing = import_module("..auto_size", __package__)
            self.k_, *bounds = sizing.choose_size(self, whole, self._get_seed())
            self._add_note(*bounds)
        ranked = self._rank(problem) if len(self._active_columns) else ()
        constants = np.flatnonzero(
            self._expand_to_input(np.zeros(len(self._active_columns), bool), True)
        )
        if isinstance(ranked, Sized):
            self.order_ = np.concatenate(
                [self._active_columns[np.asarray(ranked, np.int64)], constants]
            )
            rest: Iterator[int] = iter(())
        else:
            rest = chain((int(self._active_columns[j]) for j in ranked), constants.tolist())
            self.order_ = np.fromiter(islice(rest, self.k_), np.int64)
        self.tied_[constants] = True
        self._set_support(self.order_[: self.k_])
        return chain(map(int, self.order_), rest)

    def _rank(self, problem: Problem) -> Iterable[int]:
        """Return all column indices, best first, as an array or a lazy iterator."""
        raise NotImplementedError

    def _rank_by_scores(self, scores: Floats, table: Table, *, zero_is_null: bool = True) -> Ints:
        """The order of `scores`, with its ties marked. See `find_tied` for `zero_is_null`."""
        order = argsort_descending(scores)
        self._mark_tied(find_tied(scores, order[: self.k_], table, zero_is_null=zero_is_null))
        return order


class ScoreBasedSelector(Ranker):
    """A ranking method that implements `_score`. `scores_` is 0 for a constant column."""

    def _prepare(self, problem: Problem) -> Problem:
        problem = super()._prepare(problem)
        self.scores_ = np.zeros(self.n_features_in_)
        return problem

    def _rank(self, problem: Problem) -> Iterable[int]:
        scores = np.asarray(self._score(problem), np.float64)
        self.scores_ = self._expand_to_input(scores)
        return self._rank_by_scores(scores, problem.table)

    def _score(self, problem: Problem) -> Floats:
        """A score for each column; higher is better."""
        raise NotImplementedError
