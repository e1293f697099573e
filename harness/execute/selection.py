"""One selection on the training rows of one resample."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import msgspec
import numpy as np

from ...methods.adapters.selectors import Adapter
from ...methods.core.base import NotApplicable, Ranker, Selector
from ...methods.core.problem import Problem
from ..components import MethodTemplate
from ..protocol.resample import FoldData, Resample
from .clock import CLOCK

_REPEATED_BELOW_S = 10


@dataclass(frozen=True)
class Selection:
    columns: tuple[int, ...]
    """Indices in the dataset; best first for a ranking method."""
    by_size: dict[int, tuple[int, ...]]
    runtime_s: float
    note: str
    n_train: int
    n_test: int
    machine: str = ""
    tied: tuple[int, ...] = ()
    """Those of `columns` that only the tie rule chose."""
    parameters: dict[str, Any] = field(default_factory=dict)
    """The values that tuning chose, and their score in the inner CV."""
    inner_score: float | None = None


@dataclass(frozen=True)
class Select:
    resample: Resample
    seed: int
    k: int | str | None
    """None for a self-sizing method."""
    sizes: tuple[int, ...] = ()
    """Additional subset sizes at which to evaluate the ranking."""

    def run(self, method: MethodTemplate, fold_data: FoldData) -> Selection:
        template, train = method.selector, _build_training_problem(method, fold_data)
        if (template.supervised or self.k == "auto") and (train.y == train.y[0]).all():
            raise NotApplicable("The training rows of a resample have only one class or value.")
        loaded = len(sys.modules)
        selector, ranking, runtime = self._fit(template, train, self.k)
        if len(sys.modules) > loaded and runtime < _REPEATED_BELOW_S:
            # The fit imported something, which is not the method's cost: time it again.
            selector, ranking, runtime = self._fit(template, train, self.k)
        # Other sizes of a tuned method use the chosen parameters, without another search.
        template = vars(selector).get("best_estimator_", template)
        by_size = {}
        if isinstance(selector, Ranker) and self.k is not None:
            order = list(islice(ranking, max([selector.k_, *self.sizes])))
            kept = fold_data.columns[order[: selector.k_]]
            for size in self.sizes:
                same = selector.nested_ or size == selector.k_
                best = order if same else list(islice(self._fit(template, train, size)[1], size))
                by_size[size] = tuple(fold_data.columns[best[:size]].tolist())
        else:
            kept = np.sort(fold_data.columns[selector.get_support()])
        tied = kept[np.isin(kept, fold_data.columns[selector.tied_])]
        return Selection(
            *(tuple(kept.tolist()), by_size, runtime, selector.note_),
            *(len(train.y), len(fold_data.test.y)),
            tied=tuple(tied.tolist()),
            parameters=msgspec.to_builtins(getattr(selector, "best_params_", {}), enc_hook=repr),
            inner_score=getattr(selector, "best_score_", None),
        )

    def _fit(
        self, template: Selector, train: Problem, k: int | str | None
    ) -> tuple[Selector, Iterator[int], float]:
        seed = self.resample.seed_everything(self.seed, 2)
        selector = template.clone_with(k=k, random_state=seed, task=train.task)
        ranking: Iterator[int] = iter(())
        CLOCK.on_event("start")
        start = CLOCK.read_time()
        if isinstance(selector, Ranker) and k is not None:
            ranking = selector.fit_ranking(train)
        else:
            selector.fit(train)
        return selector, ranking, CLOCK.read_time() - start


def _build_training_problem(method: MethodTemplate, fold_data: FoldData) -> Problem:
    train = replace(fold_data.train, scoring=method.scoring or None, evaluators=method.evaluators)
    if not train.n_classes:
        return train
    ranks = fold_data.class_ranks
    if isinstance(getattr(method.selector, "estimator", method.selector), Adapter):
        # Third-party code may take class 1 for the positive one, or classes as ordered.
        train = replace(train, y=ranks[train.y], positive=int(ranks[train.positive]))
        ranks = np.arange(len(ranks))
    # For a scorer, the positive one of two classes has the label 1.
    is_positive = np.arange(2) == train.positive
    return replace(train, labels=is_positive.astype(np.int64) if len(ranks) == 2 else ranks)
