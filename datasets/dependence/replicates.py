"""Tight clusters of near-duplicate rows, such as repeated measurements without an identifier."""

from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform
from scipy.special import ndtri

from ...core.arrays import Floats, Ints
from ...core.folds import encode_values
from .cuts import MIN_CLUSTER_COUNT, find_isolated_level, find_target_cut, find_valleys
from .ranks import Matrix, RankedTable
from .trend import encode_outputs

_LEAF_SIZE = 2048
_PASS_COUNT = 4


def find_replicates(table: RankedTable) -> list[tuple[Ints, bool]]:
    """For each possible cut, each row's cluster, and whether the distances alone show the cut.

    Clustering is quadratic, so a tall table is clustered within the leaves of several random
    projection trees, whose clusters are then joined.
    """
    # A change of level is a long step, which would cut a cluster of measurements in two.
    is_discrete = table.is_continuous.sum() < 3
    ranks = table.ranks if is_discrete else _to_normal_scores(table.ranks[:, table.is_continuous])
    rng = np.random.default_rng(0)
    hashes = ranks @ rng.normal(size=ranks.shape[1])
    _, rows, inverse = np.unique(hashes.round(9), return_index=True, return_inverse=True)
    if len(rows) < 2 * MIN_CLUSTER_COUNT:
        return []
    points, everything = ranks[rows], np.arange(len(rows))
    first_leaf = next(_partition_rows(points, everything, rng))
    first_tree = _build_tree(points[first_leaf])
    heights = find_valleys(first_tree[:, 2], is_discrete=is_discrete)
    if not is_discrete:
        # Near a gap, its own height is the more exact.
        counts = [np.sum(first_tree[:, 2] > height) for height in heights]
        heights += [
            height
            for height in find_isolated_level(first_tree)
            if not np.isclose(counts, np.sum(first_tree[:, 2] > height), rtol=0.2).any()
        ]
    valley_count = len(heights)
    if not is_discrete:
        outputs = encode_outputs(table.target[rows[first_leaf]], table.is_classification)
        heights += find_target_cut(first_tree, outputs)
    if len(rows) <= _LEAF_SIZE or not heights:
        partitions = [encode_values(fcluster(first_tree, h, "distance")) for h in heights]
    else:
        partitions = _build_leaf_clusters(points, heights, rng)
    return [(codes[inverse], index < valley_count) for index, codes in enumerate(partitions)]


def _build_leaf_clusters(
    points: Matrix, heights: list[float], rng: np.random.Generator
) -> list[Ints]:
    everything = np.arange(len(points))
    codes = np.empty((len(heights), _PASS_COUNT, len(points)), np.int64)
    for index in range(_PASS_COUNT):
        for leaf in _partition_rows(points, everything, rng, _LEAF_SIZE // 4):
            tree = _build_tree(points[leaf])
            for passes, height in zip(codes, heights, strict=True):
                members = fcluster(tree, height, "distance")
                passes[index, leaf] = leaf[np.unique(members, return_index=True)[1]][members - 1]
    return [join_partitions(*passes) for passes in codes]


def join_partitions(*partitions: Ints) -> Ints:
    """The finest partition in which the rows that share a code in any of `partitions` share one."""
    row_count = len(partitions[0])
    firsts = [
        np.unique(codes, return_index=True)[1][codes] for codes in map(encode_values, partitions)
    ]
    rows = np.tile(np.arange(row_count), len(partitions))
    graph = coo_array((np.ones(len(rows)), (rows, np.concatenate(firsts))), (row_count, row_count))
    return encode_values(connected_components(graph, directed=False)[1])


def _to_normal_scores(ranks: Matrix) -> Matrix:
    """Ranks stretch the dense centre of a column, and with it the clusters that lie there."""
    return np.asarray(ndtri(np.clip(ranks / np.float32(12**0.5) + 0.5, 0.005, 0.995)), np.float32)


def _build_tree(points: Matrix) -> Floats:
    """Average linkage: a single close pair does not join two clusters."""
    centred = points - points.mean(axis=0, dtype=float)
    norms = np.einsum("ij,ij->i", centred, centred)
    squares = squareform(norms[:, None] + norms - 2 * (centred @ centred.T), checks=False)
    tree: Floats = linkage(np.sqrt(np.maximum(squares, 0)), "average")
    return tree


def _partition_rows(
    points: Matrix, rows: Ints, rng: np.random.Generator, leaf_size: int = _LEAF_SIZE
) -> Iterator[Ints]:
    """The leaves of a random projection tree, which mostly keep near rows together."""
    if len(rows) <= leaf_size:
        yield rows
        return
    projection = points[rows] @ rng.standard_normal(points.shape[1], np.float32)
    for half in np.array_split(np.argpartition(projection, len(rows) // 2), 2):
        yield from _partition_rows(points, rows[half], rng, leaf_size)
