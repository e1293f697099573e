"""Fitted trees, and the kernels that traverse them."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...core.jit import kernel
from ..core.binning import Codes
from .growing import Nodes, U


class Trees(NamedTuple):
    nodes: Nodes
    """A split is (column, low, span, child): codes from low to low + span go to that child, and
    the others to the next. A leaf is (-1, output, votes, more): its own record is its first vote,
    and any others start at record `more`."""
    values: Floats
    """What each vote adds to its output: a class's fraction of the leaf, or the mean target."""
    roots: Ints
    importances: Floats
    """Each column's fraction of a tree's impurity decrease, summed over the trees."""


@kernel
def add_votes(trees: Trees, codes: Codes, out: Floats) -> None:
    """Add each tree's prediction for each row of `codes` to `out`."""
    nodes, values, n = trees.nodes, trees.values, codes.shape[1]
    current, active = np.empty(n, np.uint32), np.empty(n, np.uint32)
    for root in trees.roots:
        for i in range(n):
            current[i], active[i] = root, i
        # All rows descend a level at a time, so that no branch depends on the data.
        active_count = n if nodes[root, 0] >= 0 else 0
        while active_count:
            count, active_count = active_count, 0
            for a in range(count):
                row = active[a]
                node = current[row]
                outside = U(codes[U(nodes[node, 0]), row] - nodes[node, 1]) > U(nodes[node, 2])
                child = U(nodes[node, 3] + outside)
                current[row], active[U(active_count)] = child, row
                active_count += nodes[child, 0] >= 0
        for i in range(n):
            leaf = current[i]
            out[i, U(nodes[leaf, 1])] += values[leaf]
            for record in range(nodes[leaf, 3], nodes[leaf, 3] + nodes[leaf, 2] - 1):
                out[i, nodes[record, 1]] += values[record]


@kernel
def add_vote_changes(
    trees: Trees, codes: Codes, rows: Ints, donors: Ints, out: Floats, touched: Bools
) -> None:
    """Add to `out[i, j]` the change in votes if `rows[i]` takes column j from `donors[i]`.

    Only a path that tests column j can change, and only from the first split that sends the donor's
    value to the other child. So all columns together cost a few traversals of each tree.
    `touched[i, j]` marks the cells that were updated.
    """
    nodes, values, n = trees.nodes, trees.values, len(rows)
    current, active = np.empty(n, np.uint32), np.empty(n, np.uint32)
    # The root of the last tree in which each cell diverged from its row's path.
    last_divergence = np.full(touched.shape, -1, np.int32)
    # A diverging branch is (index in `rows`, column, node).
    branches = np.empty((touched.size + 1, 3), np.uint32)
    active_branches = np.empty(touched.size, np.uint32)
    for root in trees.roots:
        for i in range(n):
            current[i], active[i] = root, i
        # As in `add_votes`, paths descend a level at a time: the rows' paths, then the branches.
        active_count, branch_count = n if nodes[root, 0] >= 0 else 0, U(0)
        while active_count:
            count, active_count = active_count, 0
            for a in range(count):
                cell = active[a]
                node = current[cell]
                j, low, span = U(nodes[node, 0]), nodes[node, 1], U(nodes[node, 2])
                row_side = U(codes[j, U(rows[cell])] - low) > span
                donor_side = U(codes[j, U(donors[cell])] - low) > span
                child, other = U(nodes[node, 3] + row_side), nodes[node, 3] + donor_side
                diverges = (row_side != donor_side) & (last_divergence[cell, j] != root)
                # Branchless, because an `if` here would be mispredicted.
                last_divergence[cell, j] += diverges * (root - last_divergence[cell, j])
                branches[branch_count, 0], branches[branch_count, 1] = cell, j
                branches[branch_count, 2] = other
                branch_count += U(diverges)
                current[cell], active[U(active_count)] = child, cell
                active_count += nodes[child, 0] >= 0
        for d in range(branch_count):
            active_branches[U(active_count)] = d
            active_count += nodes[branches[d, 2], 0] >= 0
        while active_count:
            count, active_count = active_count, 0
            for a in range(count):
                branch = active_branches[a]
                cell, node = branches[branch, 0], branches[branch, 2]
                j = U(nodes[node, 0])
                row = U(donors[cell] if j == branches[branch, 1] else rows[cell])
                outside = U(codes[j, row] - nodes[node, 1]) > U(nodes[node, 2])
                child = U(nodes[node, 3] + outside)
                branches[branch, 2], active_branches[U(active_count)] = child, branch
                active_count += nodes[child, 0] >= 0
        for d in range(branch_count):
            cell, changed = branches[d, 0], branches[d, 1]
            touched[cell, changed] = True
            for leaf, sign in ((current[cell], -1.0), (branches[d, 2], 1.0)):
                out[cell, changed, U(nodes[leaf, 1])] += sign * values[leaf]
                for record in range(nodes[leaf, 3], nodes[leaf, 3] + nodes[leaf, 2] - 1):
                    out[cell, changed, nodes[record, 1]] += sign * values[record]
