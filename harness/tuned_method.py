"""A method under `tune=N`, as a worker builds it. Only tuned methods import this module."""

import random
from copy import deepcopy
from typing import Any

import numpy as np

from ..methods.core.base import Selector
from ..methods.model_selection import Candidate, SelectorSearchCV, apply_parameters
from .components import build_method
from .config_keys import Config, find_parent
from .execute.clock import CLOCK
from .instantiation import instantiate_config


def build_candidate(config: Config, values: Config) -> Selector:
    """Build the method with `values`, by their path in `config` or their scikit-learn name."""
    config, by_name = deepcopy(config), {}
    for path, value in values.items():
        if found := find_parent(config, path):
            found[0][found[1]] = deepcopy(value)
        else:
            by_name[path.replace(".", "__")] = instantiate_config(value)
    selector = build_method(config)
    return apply_parameters(selector, by_name) if by_name else selector


def build_search(config: Config, candidates: list[Config], note: str) -> Selector:
    """The first of `candidates` only describes the defaults."""
    default = build_method(config)
    others = [(values, build_candidate(config, values)) for values in candidates[1:]]
    return _PlannedSearch(default, [(candidates[0], default), *others], note=note)


class _PlannedSearch(SelectorSearchCV):
    """Tries the candidates that the plan chose, which are the same in every fold."""

    def __init__(
        self,
        estimator: Selector,
        candidates: list[Candidate],
        *,
        note: str,
        k: Any = None,
        task: str = "auto",
        random_state: int = 0,
    ) -> None:
        super().__init__(estimator, {}, k=k, task=task, random_state=random_state)
        self.candidates = candidates
        self.note = note

    def _list_candidates(self, task: str, seed: int) -> list[Candidate]:
        self._add_note(self.note)
        return [
            (values, selector.clone_with(k=self.k, task=task, random_state=seed))
            for values, selector in self.candidates
        ]

    def _start_fit(self) -> None:
        """Each fit gets the time limit and the global random state of an untuned selection."""
        CLOCK.on_event("start")
        random.seed(self._get_seed())
        np.random.seed(self._get_seed())  # noqa: NPY002
