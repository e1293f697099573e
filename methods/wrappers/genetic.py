"""A genetic search over subsets."""

import math
from collections.abc import Callable
from functools import cache
from numbers import Real
from typing import Any

import numpy as np

from ...core.arrays import Ints
from ..core.parameters import check_count
from ..core.problem import Problem
from ..core.ties import argsort_descending
from .base import Wrapper
from .scorer import SubsetScorer

Subset = tuple[int, ...]
Fitness = Callable[[Subset], float]
RETRIES = 20


class Genetic(Wrapper):
    """Select a subset with a genetic algorithm, followed by hill climbing.

    The search maximises the fitness::

        J(S) - size_penalty * |S|

    J is `scoring`, averaged over inner folds.
    All subsets use the same folds, and scaling is fitted within each fold.
    With the defaults and p columns, it evaluates about 1,000 subsets at most, and then p in each
    step of hill climbing.

    Parameters
    ----------
    model : "knn", "linear" or estimator, default="knn"
        Model that scores a subset. "knn" is the kNN evaluator. "linear" is ``Ridge()`` or
        ``RidgeClassifier(class_weight="balanced")``, with at most 64 levels for each column. A
        scikit-learn estimator is wrapped as an evaluator is.
    neighbours : int, default=5
        Number of neighbours of "knn".
    folds : int, default=5
        Number of inner folds, unless `cv` is given.
    max_rows : int or None, default=None
        Size of a seeded row sample, as balanced among the classes as their sizes allow. None for no
        limit; 20,000 in a study.
    breeding_rows : int or None, default=None
        Size of a smaller row sample for the generations; hill climbing uses `max_rows`. None for
        no limit; 1,000 in a study.
    max_columns : int or None, default=500
        Number of unselected columns, sampled at random, that a step of hill climbing tries. None
        for no limit.
    population : int, default=20
        Number of subsets that survive a generation, and of offspring in each.
    generations : int, default=50
        Maximum number of generations, and of steps of hill climbing.
    patience : int, default=8
        Number of generations without a new best subset after which evolution stops.
    size_penalty : float, default=0.002
        Increase in score that a column must bring. For a metric in the target's units, it is a
        fraction of the constant predictor's loss.
    scoring : str, scorer or None, default=None
        The inner metric: a metric of fsbench, or a scorer of scikit-learn or its name. None is
        balanced accuracy or R².
    cv : int, Splitter, cross-validation generator, iterable or None, default=None
        Inner splits. If given, it overrides `folds`.
    task : {"auto", "classification", "regression"}, default="auto"
        Type of the target; "auto" infers it.
    random_state : int or None, default=0
        Seed of the search, the inner folds and the row samples.

    Attributes
    ----------
    fitness_ : float
        Fitness of the selected subset. It is optimistic, because the search maximised it: report
        the score on outer folds.
    support_ : ndarray of bool of shape (n_features,)
        Mask of the selected columns.
    note_ : str
        The limits that applied during the fit, or an empty string.

    Notes
    -----
    It suits interactions among tens of columns. Of thousands of columns it tries few.

    The initial subsets contain each column with probability min(1/2, 2 / sqrt(p)). An offspring
    is a uniform crossover of two tournament winners. Mutation may remove one column and add one,
    and is repeated if the subset was already evaluated. The fittest of parents and offspring
    survive, the smaller on ties. Hill climbing then adds or removes single columns while the
    fitness increases. See `Forward` for the cost of each `model`.

    References
    ----------
    Siedlecki and Sklansky (1989). A note on genetic algorithms for large-scale feature
    selection. Pattern Recognition Letters, 10(5).

    Examples
    --------
    >>> import numpy as np
    >>> from fsbench.methods import Genetic
    >>> X = np.random.default_rng(0).integers(2, size=(300, 5))
    >>> Genetic().fit(X, X[:, 1] ^ X[:, 4]).get_support(indices=True).tolist()
    [1, 4]
    """

    def __init__(
        self,
        *,
        model: Any = "knn",
        neighbours: int = 5,
        folds: int = 5,
        max_rows: int | None = None,
        breeding_rows: int | None = None,
        max_columns: int | None = 500,
        population: int = 20,
        generations: int = 50,
        patience: int = 8,
        size_penalty: float = 0.002,
        scoring: Any = None,
        cv: Any = None,
        task: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.model = model
        self.neighbours = neighbours
        self.folds = folds
        self.max_rows = max_rows
        self.breeding_rows = breeding_rows
        self.max_columns = max_columns
        self.population = population
        self.generations = generations
        self.patience = patience
        self.size_penalty = size_penalty
        self.scoring = scoring
        self.cv = cv
        self.task = task
        self.random_state = random_state

    def _choose(self, problem: Problem) -> Ints:
        check_count("population", self.population, 2)
        check_count("generations", self.generations)
        check_count("patience", self.patience)
        check_count("max_columns", self.max_columns, optional=True)
        if not (isinstance(self.size_penalty, Real) and 0 <= float(self.size_penalty) < math.inf):
            raise ValueError(
                f"size_penalty must be a finite number >= 0, not {self.size_penalty!r}."
            )
        scorer = evolution_scorer = self._build_scorer(problem)
        check_count("breeding_rows", self.breeding_rows, self.folds, optional=True)
        n, p = problem.table.shape
        if (self.breeding_rows or n) < min(n, self.max_rows or n):
            evolution_scorer = self._build_scorer(problem, "breeding_rows")
        rng = np.random.default_rng(self._get_seed())
        evolved = self._run_generations(self._build_fitness(evolution_scorer), p, rng)
        fittest = self._run_hill_climbing(scorer, evolved, p, rng)
        self.fitness_ = self._build_fitness(scorer)(fittest)
        return np.array(fittest, np.int64)

    def _build_fitness(self, scorer: SubsetScorer) -> Fitness:
        penalty = self.size_penalty * scorer.unit

        @cache
        def compute_fitness(subset: Subset) -> float:
            return scorer.score(np.array(subset, np.int64)) - penalty * len(subset)

        return compute_fitness

    def _run_generations(
        self, compute_fitness: Fitness, p: int, rng: np.random.Generator
    ) -> Subset:
        # From a density of 1/2, a wide table would need thousands of generations to get sparse.
        density = min(0.5, 2 / math.sqrt(p))
        initial = rng.random((self.population, p)) < density
        evaluated: set[Subset] = {(), *(tuple(np.flatnonzero(row).tolist()) for row in initial)}
        population, stagnant_count = self._select_survivors(list(evaluated), compute_fitness), 0
        for _ in range(self.generations):
            children = [
                _create_offspring(population, evaluated, p, rng) for _ in range(self.population)
            ]
            evaluated.update(children)
            previous_best = population[0]
            population = self._select_survivors(population + children, compute_fitness)
            stagnant_count = stagnant_count + 1 if population[0] == previous_best else 0
            if stagnant_count == self.patience:
                return previous_best
        self._add_note(f"generations: still improving after {self.generations}")
        return population[0]

    def _run_hill_climbing(
        self, scorer: SubsetScorer, subset: Subset, p: int, rng: np.random.Generator
    ) -> Subset:
        """Score every single-column change, apply those that improve, best first, and repeat."""
        compute_fitness, penalty = self._build_fitness(scorer), self.size_penalty * scorer.unit
        for _ in range(self.generations):
            start, kept = subset, np.array(subset, np.int64)
            others = np.sort(rng.permutation(np.setdiff1d(np.arange(p), kept))[: self.max_columns])
            if len(kept) + len(others) < p:
                self._add_note(f"max_columns: each step of the climb tried {len(others)} columns")
            estimates = np.r_[
                scorer.score_removals(kept) + penalty,
                scorer.score_additions(kept, others) - penalty,
            ]
            for column in np.r_[kept, others][argsort_descending(estimates)].tolist():
                changed = tuple(sorted({*subset} ^ {column}))
                if self._select_survivors([subset, changed], compute_fitness)[0] == subset:
                    break
                subset = changed
            if subset == start:
                return subset
        self._add_note(f"generations: still climbing after {self.generations} steps")
        return subset

    def _select_survivors(self, subsets: list[Subset], compute_fitness: Fitness) -> list[Subset]:
        """Return the fittest subsets, best first; on ties the smaller, then the lower indices."""
        ordered = sorted(set(subsets), key=lambda subset: (len(subset), subset))
        ranks = argsort_descending(np.array([compute_fitness(subset) for subset in ordered]))
        return [ordered[i] for i in ranks[: self.population]]


def _create_offspring(
    population: list[Subset], evaluated: set[Subset], p: int, rng: np.random.Generator
) -> Subset:
    """Return a uniform crossover of two tournament winners, mutated until it is new."""
    first, second = (
        set(population[i]) for i in rng.integers(len(population), size=(2, 2)).min(axis=1)
    )
    differing = sorted(first ^ second)
    inherited = rng.random(len(differing)) < 0.5
    genes = (first & second) | {j for j, kept in zip(differing, inherited, strict=True) if kept}
    for _ in range(RETRIES):
        # Removal is as likely as addition. Uniform bit flips would mostly grow a small subset.
        remove_sample, add_sample, remove_position, add_position = rng.random(4).tolist()
        if genes and remove_sample < 0.5:
            genes.remove(sorted(genes)[int(remove_position * len(genes))])
        if add_sample < 0.5:
            genes.add(int(add_position * p))
        if (child := tuple(sorted(genes))) not in evaluated:
            break
    return child
