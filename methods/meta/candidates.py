"""The rankings of other methods, among which `auto` chooses."""

from collections.abc import Iterable

import numpy as np

from ...core.arrays import Ints
from ...core.metrics import resolve_metric
from ..core.base import Ranker
from ..core.problem import Problem
from ..core.scorers import resolve_scoring
from ..core.ties import argsort_descending
from ..information.greedy import CMIM, JMI
from ..trees.boosting import XGBoost
from ..trees.impurity import Forest
from ..wrappers.rfe import RFE
from ..wrappers.sequential import Forward
from .consensus import list_findings

MAX_IMBALANCE = 2


def rank_all_columns(problem: Problem, depth: int, seed: int) -> dict[str, Ints]:
    """Return the complete ranking of a forest, and the first `depth` columns of CMIM and JMI."""
    balanced = balance_classes(problem)
    return {
        "forest": _rank_columns(Forest(1.0, trees=120), balanced, seed),
        "cmim": _rank_columns(CMIM(depth), balanced, seed),
        "jmi": _rank_columns(JMI(depth), problem, seed),
    }


def rank_pool(problem: Problem, pool: Ints, seed: int, *, boosting: bool) -> dict[str, Ints]:
    """Return the rankings of the costly methods, which see only the ascending columns `pool`."""
    methods: dict[str, Ranker] = {"rfe": RFE(1.0, step=0.2, max_levels=4)}
    if boosting:
        # Each round grows a tree for every class.
        methods["xgboost"] = XGBoost(1.0, trees=max(6, 60 // max(problem.n_classes, 2)), bins=32)
    pooled = problem.select_columns(pool)
    return {name: pool[_rank_columns(method, pooled, seed)] for name, method in methods.items()}


def rank_by_metric(problem: Problem, pool: Ints, size: int, seed: int) -> dict[str, Ints]:
    """Return a forward search of `pool`, if the metric is not the default that the others suit."""
    if resolve_scoring(problem) in (None, resolve_metric(None, problem.task)) or not len(pool):
        return {}
    pool = np.sort(pool)
    method = Forward(size, folds=3)
    return {"forward": pool[_rank_columns(method, problem.select_columns(pool), seed)]}


def fuse_rankings(rankings: Iterable[Ints], column_count: int) -> Ints:
    """Sort the ranked columns by the sum of 1 / (1 + rank), which one high rank can dominate."""
    scores = np.zeros(column_count)
    for ranking in rankings:
        scores[ranking] += 1 / (2 + np.arange(len(ranking)))
    return argsort_descending(scores)[: np.count_nonzero(scores)]


def balance_classes(problem: Problem) -> Problem:
    """Resample the rows systematically to equal class counts, if they exceed `MAX_IMBALANCE`."""
    if not problem.n_classes:
        return problem
    frequencies = problem.priors[problem.y]
    if frequencies.max() < MAX_IMBALANCE * frequencies.min():
        return problem
    order = np.argsort(frequencies, kind="stable")
    totals = np.cumsum(1 / frequencies[order])
    quantiles = (np.arange(len(order)) + 0.5) / len(order)
    return problem.select_rows(np.sort(order[np.searchsorted(totals, quantiles * totals[-1])]))


def _rank_columns(method: Ranker, problem: Problem, seed: int) -> Ints:
    return list_findings(method.clone_with(task=problem.task, random_state=seed).fit(problem))
