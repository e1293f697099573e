"""The intersection-count stability of Bommert and Rahnenführer (2020).

For subsets V and W, let A(V, W) be the number of features of V - W that have a near-copy in W - V.
With I = |V & W| + min(A(V, W), A(W, V)), the measure is the mean over all pairs of subsets of

    (I - E[I]) / (sqrt(|V| |W|) - E[I]),

where the expectation is over random subsets of the same sizes.
"""

import math
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import combinations
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Bools, Floats, Ints
from .association import Associations

NEAR_COPY_THRESHOLD = 0.9
_MIN_SIMULATIONS, _MAX_SIMULATIONS, _SIMULATION_CELLS = 100, 10_000, 100_000
_MIN_RANGE_FRACTION = 0.1


class AdjustedStability:
    """The measure on one table. The expectations are shared by all methods."""

    def __init__(self, associations: Associations) -> None:
        self._associations, self._column_count = associations, associations.column_count
        self._estimate_swaps = cache(self._estimate_chance_swaps)

    def compute_index(self, subsets: Sequence[Ints]) -> float | None:
        """Return the measure of `subsets` of column indices; None if no pair of them has one."""
        is_selected = np.zeros((len(subsets), self._column_count), np.bool_)
        for mask, subset in zip(is_selected, subsets, strict=True):
            mask[self._associations.positions[subset]] = True
        swaps, sizes = self._count_swaps(is_selected), is_selected.sum(axis=1).tolist()
        scores = []
        for i, j in combinations(range(len(subsets)), 2):
            overlap = np.count_nonzero(is_selected[i] & is_selected[j])
            score = self._correct_for_chance(
                overlap + min(swaps[i, j], swaps[j, i]), *sorted((sizes[i], sizes[j]))
            )
            scores += [] if score is None else [score]
        return fmean(scores) if scores else None

    def _correct_for_chance(self, agreement: float, smaller: int, larger: int) -> float | None:
        if larger == 0 or smaller == self._column_count:
            return None
        if smaller == 0:
            return 0.0
        maximum, overlap = math.sqrt(smaller * larger), smaller * larger / self._column_count
        expected = overlap + self._estimate_swaps(smaller, larger)
        if maximum - expected < _MIN_RANGE_FRACTION * (maximum - overlap):
            return None  # Nearly all columns are near-copies, so random subsets agree too.
        return (agreement - expected) / (maximum - expected)

    def _count_swaps(self, is_selected: Bools) -> Floats:
        """Return A(V, W) for all pairs. With thousands of columns, it is estimated on a sample."""
        swaps = np.zeros((len(is_selected), len(is_selected)))
        varying = np.flatnonzero(is_selected.any(axis=0) & ~is_selected.all(axis=0))
        if len(varying):
            sample, graph = self._build_graph(varying)
            masks = is_selected[:, varying]
            for i, mask in enumerate(masks):
                own = mask[sample]
                is_removed = ~masks[:, sample[own]]
                has_copy = (masks & ~mask) @ graph[own].T > 0
                fractions = (is_removed & has_copy).sum(axis=1) / is_removed.sum(axis=1).clip(1)
                swaps[i] = fractions * (mask & ~masks).sum(axis=1)
        return swaps

    def _estimate_chance_swaps(self, first_size: int, second_size: int) -> float:
        """Return E[min(A(V, W), A(W, V))], by simulation if the whole graph is known."""
        graph, copy_counts = self._table_graph
        if graph is None:
            # The smaller expectation, from the number of near-copies of each sampled column.
            first, second = first_size / self._column_count, second_size / self._column_count
            only = first * (1 - second), second * (1 - first)
            return self._column_count * min(
                own * float(np.mean(1 - (1 - other) ** copy_counts))
                for own, other in (only, only[::-1])
            )
        ranks = self._random_ranks[:, :, : len(graph)]
        in_first, in_second = ranks[0] < first_size, ranks[1] < second_size
        masks = np.array([in_first & ~in_second, in_second & ~in_first])
        return float((masks & (masks[::-1] @ graph > 0)).sum(axis=2).min(axis=0).mean())

    @cached_property
    def _table_graph(self) -> tuple[NDArray[np.float32] | None, Floats]:
        """The graph of the columns that have a near-copy, unless sampled, and the degrees."""
        sample, graph = self._build_graph(np.arange(self._column_count))
        degrees = graph.sum(axis=1, dtype=np.float64)
        is_complete = len(sample) == self._column_count
        return graph[np.ix_(degrees > 0, degrees > 0)] if is_complete else None, degrees

    @cached_property
    def _random_ranks(self) -> Ints:
        """Two random orders of the columns for each simulation. A prefix is a random subset."""
        count = np.clip(_SIMULATION_CELLS // self._column_count, _MIN_SIMULATIONS, _MAX_SIMULATIONS)
        ranks = np.tile(np.arange(self._column_count), (2, count, 1))
        return np.random.default_rng(0).permuted(ranks, axis=2)

    def _build_graph(self, positions: Ints) -> tuple[Ints, NDArray[np.float32]]:
        """Return a sample of indices into `positions`, and 1 for each of their near-copies."""
        sample = self._associations.sample_positions(positions)
        matrix = self._associations.compute_block(positions[sample], positions)
        graph = (matrix >= NEAR_COPY_THRESHOLD).astype(np.float32)
        graph[np.arange(len(sample)), sample] = 0
        return sample, graph
