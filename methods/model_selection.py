"""Nested tuning of a selector's parameters."""

import copy
import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .adapters.introspection import get_parameters, set_parameters
from .adapters.selectors import Adapter, adapt_method
from .core.base import NotApplicable, Ranker, Selector
from .core.parameters import check_count
from .core.problem import Problem
from .core.size import Size
from .core.ties import find_best
from .models.estimator import as_model
from .models.pipelines import get_last_step
from .search_space import Parameters, list_grid_names, sample_candidates
from .subset_evaluation import SubsetEvaluator

Candidate = tuple[Parameters, Selector]


class SelectorSearchCV(Ranker):
    """Choose a selector's parameters by cross-validation, and refit it on all rows.

    With S(c, f) the columns that candidate c selects on the training rows of inner fold f::

        best = argmax over c of the mean over f and evaluators of score(S(c, f))

    The first candidate is `estimator` as it is, and it wins ties. The cost is one selection for
    each candidate and fold. Candidates that select the same subset share its evaluation.

    Parameters
    ----------
    estimator : selector, estimator, Pipeline or function
        Any method that a study accepts. A third-party selector keeps the subset that its own
        parameters give, unless `k` is set.
    param_grid : dict or list of dict
        Maps each parameter's name to a list of values, as in ``GridSearchCV``.
    n_iter : int or None, default=None
        Number of candidates, `estimator` included; the others are a random sample of the grid. A
        smaller grid is searched whole, and `note_` says so. None searches the whole grid.
    k : int, float, "sqrt", "auto" or None, default=None
        Replaces the subset size of a ranking method.
    evaluator : estimator, list of estimators or None, default=None
        The models that score a subset. None is a linear model, kNN and a forest of 30 trees.
    scoring : str, scorer or None, default=None
        The metric of the search, and of an `estimator` that sets none: a metric of fsbench, or a
        scorer of scikit-learn or its name. None is balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        Inner splits. None is 3 folds.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" takes that of `estimator`, or infers it.
    random_state : int or None, default=0
        Seed of the sample of candidates, the inner folds and each candidate.

    Attributes
    ----------
    best_params_ : dict
        The best candidate's value of each parameter in `param_grid`.
    best_score_ : float
        Its inner score. It is optimistic, because the search maximised it: report the score on
        outer folds.
    best_index_ : int
        Its index in `cv_results_`.
    best_estimator_ : selector
        The best candidate, fitted on all rows. A third-party method is wrapped as an fsbench
        selector.
    cv_results_ : dict
        ``params`` and ``mean_test_score`` of each candidate. The score is NaN for a candidate that
        raised `NotApplicable`; any other error ends the search.
    support_ : ndarray of bool of shape (n_features,)
        Mask of the selected columns.
    note_ : str
        The limits that applied during the fit, or an empty string.

    References
    ----------
    Cawley and Talbot (2010). On over-fitting in model selection and subsequent selection bias in
    performance evaluation. Journal of Machine Learning Research, 11.

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import MutualInfo, SelectorSearchCV
    >>> X = np.random.default_rng(0).random((300, 8))
    >>> y = abs(X[:, 5] - 0.5) < 0.25
    >>> search = SelectorSearchCV(MutualInfo(k=1, bins=2), {"bins": [4, 8]}).fit(X, y)
    >>> search.best_params_, search.get_support(indices=True).tolist()
    ({'bins': 4}, [5])
    """

    folds = 3
    _hides_constants = False
    _covariate_mode = "raw"
    _validates = True

    def __init__(
        self,
        estimator: Any,
        param_grid: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        *,
        n_iter: int | None = None,
        k: Size | None = None,
        evaluator: Any = None,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.n_iter = n_iter
        self.k = k  # type: ignore[assignment]
        self.evaluator = evaluator
        self.scoring = scoring
        self.cv = cv
        self.task = task
        self.random_state = random_state

    @property
    def kind(self) -> str:
        """Whether `estimator` is "ranking", and keeps `k` features, or "self-sizing".

        Examples
        --------
        >>> from fsbench.methods import FCBF, SelectorSearchCV
        >>> SelectorSearchCV(FCBF(), {"bins": [3, 8]}).kind
        'self-sizing'
        """
        return self._adapt(self.estimator).kind

    def _fit_problem(self, problem: Problem) -> Iterator[int]:
        self._prepare(problem)
        if self.evaluator is not None:
            is_list = isinstance(self.evaluator, list | tuple)
            models = self.evaluator if is_list else [self.evaluator]
            problem = replace(problem, evaluators=tuple(map(as_model, models)))
        seed = self._get_seed()
        candidates = self._list_candidates(problem.task, seed)
        scores = self._score_candidates(candidates, problem, seed)
        self.cv_results_ = {"params": [c[0] for c in candidates], "mean_test_score": scores}
        fitted = np.flatnonzero(~np.isnan(scores))
        self.best_index_ = int(fitted[find_best(scores[fitted])])
        self.best_score_ = float(scores[self.best_index_])
        self.best_params_, best = candidates[self.best_index_]
        self.best_estimator_ = best = best.clone_with()
        self._start_fit()
        ranking: Iterator[int] = iter(())
        if isinstance(best, Ranker) and best.kind == "ranking":
            ranking = best.fit_ranking(problem)
            self.k_, self.order_, self.nested_ = best.k_, best.order_, best.nested_
        else:
            best.fit(problem)
        self.support_, self.tied_ = best.support_, best.tied_
        self._add_note(best.note_)
        return ranking

    def _get_task(self) -> str:
        return getattr(self.estimator, "task", "auto") if self.task == "auto" else self.task

    def _start_fit(self) -> None:
        """Called before each selection and each evaluation, so that a subclass can time them."""

    def _adapt(self, method: Any) -> Selector:
        is_third_party = not isinstance(method, Selector)
        sizes_itself = self.k is None and hasattr(get_last_step(method), "get_support")
        return adapt_method(method, "self-sizing" if is_third_party and sizes_itself else None)

    def _list_candidates(self, task: str, seed: int) -> list[Candidate]:
        check_count("n_iter", self.n_iter, optional=True)
        default = self._adapt(self.estimator).clone_with(k=self.k, task=task, random_state=seed)
        known = get_parameters(_unwrap(default))
        for name in (name for name in list_grid_names(self.param_grid) if name not in known):
            raise ValueError(f"param_grid has {name!r}, which is no parameter of the estimator.")
        defaults = {name: known[name] for name in list_grid_names(self.param_grid)}
        sample = sample_candidates(self.param_grid, defaults, self.n_iter, seed)
        if len(sample) < (self.n_iter or 0):
            self._add_note(f"n_iter: searched the whole grid, {len(sample)} candidates")
        return [
            (sample[0], default),
            *((values, apply_parameters(default, values)) for values in sample[1:]),
        ]

    def _score_candidates(self, candidates: list[Candidate], problem: Problem, seed: int) -> Any:
        evaluator = SubsetEvaluator(problem, self._get_fold_count(), seed)
        if not evaluator.splits:
            raise NotApplicable("Tuning needs more rows of each class for its inner folds.")
        scores, errors = np.full(len(candidates), np.nan), []
        for index, (values, selector) in enumerate(candidates):
            try:
                subsets = []
                for fold in range(len(evaluator.splits)):
                    self._start_fit()
                    fitted = selector.clone_with().fit(evaluator.select_training_rows(fold))
                    subsets.append(fitted.get_support(indices=True))
                self._start_fit()
                scores[index] = evaluator.score_subsets(subsets).mean()
            except NotApplicable as error:
                errors.append(error)
            except Exception as error:
                if not index or isinstance(error, MemoryError):
                    raise
                raise ValueError(
                    f"The candidate {values} raised {type(error).__name__}: {error}"
                ) from error
        if len(errors) == len(candidates):
            raise errors[0]
        if errors:
            self._add_note(f"search: {len(errors)} of the candidates did not apply to the data")
        return scores


def apply_parameters(selector: Selector, values: Parameters) -> Selector:
    """Return a copy of `selector` with `values`. Those of an adapter are its method's."""
    candidate = selector.clone_with()
    given = {n: v for n, v in copy.deepcopy(values).items() if v is not inspect.Parameter.empty}
    if not isinstance(candidate, Adapter):
        return set_parameters(candidate, given)  # type: ignore[no-any-return]
    if (size := getattr(candidate, "size", None)) in given:
        candidate.set_params(k=given.pop(size))
    candidate.method = set_parameters(candidate.method, given)
    return candidate


def _unwrap(selector: Selector) -> Any:
    return selector.method if isinstance(selector, Adapter) else selector
