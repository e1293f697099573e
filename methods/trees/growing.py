"""The kernel that grows trees on binned columns.

Every split tests whether a code lies in an interval. Missing is a column's highest code, so an
interval can express a threshold with missing values on either side, or one nominal level against
the rest.

A split that takes weight w of a node's W lowers the squared error by W |s|² / (w (W - w)), where s
sums the deviations of the taken rows from the node's mean. On class indicators that is the Gini
decrease. Two classes are encoded as one scalar, so a node with two classes costs the same as a
regression node.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic
from numpy.typing import NDArray

from ...core.arrays import Bools, Floats, Ints
from ...core.jit import kernel, step, vector_kernel
from ..core.binning import Codes
from .workspace import Node, Workspace

Nodes = NDArray[np.int32]
VECTOR_WIDTH = 8
# From this many rows, `packed` has so few bits for a deviation that its rounding shows in gains.
COARSE_ROWS = 2**17
INTEGERS = ir.VectorType(ir.IntType(32), VECTOR_WIDTH)
# Unsigned indices avoid the check for a negative index, which dominates a tight loop.
U = np.uint64
signed = cast(Callable[[Any], int], np.int64)
vector_step = cast(Callable[[Any], Callable[..., Any]], intrinsic)


def _load_vector(
    context: Any, builder: Any, array_type: Any, array: Any, start: Any
) -> tuple[Any, Any]:
    """Return `VECTOR_WIDTH` items from `start` as one LLVM vector, and their address."""
    vector = ir.VectorType(context.get_data_type(array_type.dtype), VECTOR_WIDTH)
    first = builder.gep(context.make_array(array_type)(context, builder, array).data, [start])
    address = builder.bitcast(first, vector.as_pointer())
    return builder.load(address, align=4, typ=vector), address


def _reduce_vector(builder: Any, add: Callable[[Any, Any], Any], vector: Any) -> Any:
    for half in (4, 2, 1):
        swap = INTEGERS([element ^ half for element in range(VECTOR_WIDTH)])
        vector = add(vector, builder.shuffle_vector(vector, vector, swap))
    return builder.extract_element(vector, INTEGERS.element(0))


# LLVM's auto-vectorised loops are faster only for far more classes than a node has, so these two
# use explicit vectors. LLVM splits them to suit any processor.
@vector_step
def _sum_vector(_: Any, counts: Any, index: Any) -> Any:
    """Return `counts[index : index + VECTOR_WIDTH].sum()`."""

    def emit_ir(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _reduce_vector(
            builder, builder.add, _load_vector(context, builder, counts, *values)[0]
        )

    return numba.int32(counts, index), emit_ir


@vector_step
def _accumulate_vector(
    _: Any, counts: Any, index: Any, taken: Any, c: Any, means: Any, w: Any, keep: Any
) -> Any:
    """For one vector of classes, set `taken = keep * taken + counts`; return |taken - w means|²."""

    def emit_ir(context: Any, builder: Any, _: Any, values: Any) -> Any:
        new = _load_vector(context, builder, counts, *values[:2])[0]
        old, address = _load_vector(context, builder, taken, *values[2:4])
        fractions = _load_vector(context, builder, means, values[4], values[3])[0]
        run = builder.select(values[6], builder.add(old, new), new)
        builder.store(run, address, align=4)
        weight = builder.insert_element(fractions, values[5], INTEGERS.element(0))
        expected = builder.fmul(fractions, builder.shuffle_vector(weight, weight, INTEGERS(None)))
        excess = builder.fsub(builder.sitofp(run, fractions.type), expected)
        return _reduce_vector(builder, builder.fadd, builder.fmul(excess, excess))

    return numba.float64(counts, index, taken, c, means, w, keep), emit_ir


@step
def _sample_integer(state: int, bound: int) -> tuple[int, int]:
    """Knuth's 64-bit congruential generator: the next state, and a number below `bound`."""
    following = U(state) * U(6364136223846793005) + U(1442695040888963407)
    return signed(following), signed(((following >> U(32)) * U(bound)) >> U(32))


@kernel
def _allocate_workspace(n: int, sizes: Ints, n_classes: int) -> Workspace:
    outputs, width, shift = max(n_classes, 1), 1, 1
    for size in sizes:
        width = max(width, size + 1)
    while n >> shift:
        shift += 1
    return Workspace(
        rows=np.empty(n, np.uint32),
        buffer=np.empty(n, np.uint32),
        weights=np.empty(n, np.int64),
        shift=shift,
        packed=np.empty(n, np.int64),
        slots=np.empty(n, np.uint32),
        outputs=np.empty(outputs + 1, np.int64),
        means=np.empty(outputs + VECTOR_WIDTH),
        per_class=np.zeros(outputs, np.int64),
        histogram=np.zeros(width, np.int64),
        counts=np.zeros(width * (outputs + VECTOR_WIDTH), np.int32),
        occupied=np.zeros(width // 64 + 1, np.uint64),
        present_codes=np.empty(width + 1, np.uint32),
        sums=np.empty(width + 1, np.int64),
        taken=np.zeros(outputs + VECTOR_WIDTH, np.int32),
    )


@step
def _sample_rows(work: Workspace, state: int, bootstrap: bool) -> tuple[int, int]:
    """Fill `weights` and `rows`. Returns the next state and the number of distinct rows."""
    n, distinct = len(work.rows), 0
    for i in range(n):
        work.weights[i] = 0 if bootstrap else 1
    for _ in range(n if bootstrap else 0):
        state, i = _sample_integer(state, n)
        work.weights[U(i)] += 1
    for i in range(n):
        work.rows[U(distinct)] = i
        distinct += work.weights[i] > 0
    return state, distinct


@step
def _init_scalar_node(
    work: Workspace, y: Floats, start: np.uint64, stop: np.uint64, binary: bool
) -> Node:
    """Build a node with a scalar target, and fill `packed`, `outputs` and `means`."""
    rows, weights = work.rows, work.weights
    total, mean, lowest, highest = 0, 0.0, np.inf, -np.inf
    for i in range(start, stop):
        target = y[rows[i]]
        total += weights[rows[i]]
        mean += weights[rows[i]] * target
        lowest, highest = min(lowest, target), max(highest, target)
    mean /= total
    work.outputs[0], work.means[0] = 0, mean
    if binary:
        work.outputs[0], work.outputs[1] = highest, 0
        work.means[0], work.means[1] = mean if highest else 1.0, 1 - mean
    if lowest == highest:
        return Node(start, stop, total, 1, 0, 0.0, 0.0)
    scale, squares = (1 << (62 - 2 * work.shift)) / (highest - lowest), 0.0
    for i in range(start, stop):
        deviation = signed((y[rows[i]] - mean) * scale)
        work.packed[i] = weights[rows[i]] * ((deviation << work.shift) + 1)
        squares += weights[rows[i]] * float(deviation) ** 2
    return Node(start, stop, total, 1 + binary, 0, squares / total, total / scale**2)


@step
def _init_multiclass_node(work: Workspace, y: Floats, start: np.uint64, stop: np.uint64) -> Node:
    """Build a node of a multiclass target, of whose classes it may contain only a few."""
    rows, packed, slots, per_class = work.rows, work.packed, work.slots, work.per_class
    for i in range(start, stop):
        label = slots[i] = U(signed(y[rows[i]]))
        weight = packed[i] = work.weights[rows[i]]
        per_class[label] += weight
    total, classes, purity, outputs = 0, 0, 0.0, work.outputs
    for c in range(len(per_class)):
        outputs[U(classes)] = c
        classes += per_class[c] > 0
        total += per_class[c]
    for c in range(classes):
        work.means[c] = per_class[U(outputs[c])] / total
        purity += work.means[c] ** 2
        per_class[U(outputs[c])] = c
    for element in range(VECTOR_WIDTH):
        work.means[U(classes + element)] = 0
    scale, padded_classes = 1.0, (classes + VECTOR_WIDTH - 1) & -VECTOR_WIDTH if classes > 2 else 0
    if classes == 2:
        one = 1 << (62 - 2 * work.shift)
        scale, mean = float(one) ** 2 / 2, signed(work.means[0] * one)
        for i in range(start, stop):
            packed[i] *= ((one * (slots[i] == outputs[0]) - mean) << work.shift) + 1
    elif 2 < classes < len(per_class):
        for i in range(start, stop):
            slots[i] = per_class[slots[i]]
    for c in range(classes):
        per_class[U(outputs[c])] = 0
    return Node(start, stop, total, classes, padded_classes, (1 - purity) * scale, total / scale)


@step
def _center_deviations(work: Workspace, node: Node) -> None:
    """Make the rounded deviations sum to 0, or their sum counts as gain in an unbalanced split."""
    total, weight, taken = 0, 0, 0
    for i in range(node.start, node.stop):
        total += work.packed[i]
    for i in range(node.start, node.stop):
        weight += work.weights[work.rows[i]]
        cumulative = signed((total >> work.shift) / node.weight * weight)
        work.packed[i] -= (cumulative - taken) << work.shift
        taken = cumulative


@step
def _build_histogram(work: Workspace, node: Node, codes: Codes, j: np.uint64, size: int) -> int:
    """Fill `present_codes`, `sums` and, if multiclass, `counts`. Return the number of codes."""
    rows, packed = work.rows, work.packed
    histogram, present_codes = work.histogram, work.present_codes
    code_count, count, padded_classes = 0, signed(node.stop - node.start), U(node.padded_classes)
    if padded_classes:
        for i in range(node.start, node.stop):
            work.counts[codes[j, rows[i]] * padded_classes + work.slots[i]] += packed[i]
    if padded_classes and size * node.padded_classes < VECTOR_WIDTH * count:
        # With fewer vectors than rows, summing each code's classes beats a second histogram.
        for code in range(size + 1):
            weight = 0
            for c in range(0, node.padded_classes, VECTOR_WIDTH):
                weight += _sum_vector(work.counts, code * node.padded_classes + c)
            present_codes[U(code_count)], work.sums[U(code_count)] = code, weight
            code_count += weight != 0
        return code_count
    # Most nodes are small, and would spend their time on empty bins.
    is_sparse = size >= max(20, 2 * count)
    for i in range(node.start, node.stop):
        index = U(codes[j, rows[i]])
        histogram[index] += packed[i]
        if is_sparse:
            work.occupied[index >> U(6)] |= U(1) << (index & U(63))
    if not is_sparse:
        for code in range(size + 1):
            present_codes[U(code_count)], work.sums[U(code_count)] = code, histogram[code]
            code_count += histogram[code] != 0
            histogram[code] = 0
        return code_count
    for word in range(size // 64 + 1):
        bits, work.occupied[word] = work.occupied[word], 0
        while bits:
            index = U(64 * word) + trailing_zeros(bits)  # type: ignore[call-arg]
            present_codes[U(code_count)], work.sums[U(code_count)] = index, histogram[index]
            histogram[index] = 0
            code_count += 1
            bits &= bits - U(1)
    return code_count


@step
def _scan_splits(
    work: Workspace, node: Node, code_count: int, missing: int, single: bool, best: float
) -> tuple[float, int, int]:
    """Return the best gain above `best`, its index in `present_codes` (or -1), and its weight.

    A split takes one code if `single`, or else all up to it; and the last code if `missing` is 1.
    """
    counts, taken, padded_classes = work.counts, work.taken, node.padded_classes
    run, cut, inside = work.sums[U(code_count - 1)] * missing, -1, 0
    for c in range(padded_classes * missing):
        taken[c] = counts[U(work.present_codes[U(code_count - 1)] * padded_classes + c)]
    for b in range(code_count if single else code_count - 1 - missing):
        run = work.sums[b] + (0 if single else run)
        w = run & ((1 << work.shift) - 1)
        if padded_classes:
            squares, index = 0.0, work.present_codes[b] * padded_classes
            keep = not single and b + missing > 0
            for c in range(0, padded_classes, VECTOR_WIDTH):
                squares += _accumulate_vector(
                    counts, index + c, taken, c, work.means, float(w), keep
                )
        else:
            squares = float(run >> work.shift) ** 2
        gain = squares / float(w * (node.weight - w))
        cut, inside = (b, w) if gain > best else (cut, inside)
        best = max(best, gain)
    return best, cut, inside


@step
def _find_best_split(
    work: Workspace, node: Node, code_count: int, size: int, nominal: bool, best: float
) -> tuple[float, int, int]:
    """Return the gain and interval of the histogram's best split, if it exceeds `best`.

    A level or missing value that is absent from the node follows the majority.
    """
    present_codes, low, high = work.present_codes, -1, -1
    single, missing = nominal and code_count > 2, present_codes[U(code_count - 1)] == size
    for side in range(1 + (missing and not nominal)):
        best, cut, inside = _scan_splits(work, node, code_count, side, single, best)
        if cut < 0:
            continue
        if nominal:
            low = high = signed(present_codes[cut + (not single and 2 * inside > node.weight)])
        else:
            above = signed(present_codes[cut + 1])
            low, high = 0, size - 1 if above == size else (present_codes[cut] + above - 1) // 2
            if side or (not missing and 2 * inside > node.weight):
                low, high = high + 1, size - 1
    return best, low, high


@step
def _clear_counts(work: Workspace, node: Node, code_count: int) -> None:
    """Zero the `counts` of `present_codes`."""
    for c in range(0, node.padded_classes, VECTOR_WIDTH):
        for b in range(code_count):
            index = U(work.present_codes[b] * node.padded_classes + c)
            for element in range(VECTOR_WIDTH):
                work.counts[index + U(element)] = 0


@step
def _partition_rows(
    work: Workspace, node: Node, codes: Codes, j: np.uint64, low: int, high: int
) -> np.uint64:
    """Move the rows in the interval to the front, and return where the others start."""
    rows, buffer, middle, moved = work.rows, work.buffer, node.start, U(0)
    for i in range(node.start, node.stop):
        row = rows[middle] = buffer[moved] = rows[i]
        within = U(U(codes[j, row] - low) <= U(high - low))
        middle, moved = middle + within, moved + U(1) - within
    for i in range(moved):
        rows[middle + i] = buffer[i]
    return middle


@vector_kernel
def grow_trees(
    codes: Codes,
    sizes: Ints,
    nominal: Bools,
    y: Floats,
    n_classes: int,
    seeds: Ints,
    tries: int,
    max_depth: int,
    bootstrap: bool,
    fixed_count: int,
) -> tuple[Nodes, Floats, Ints, Floats]:
    """One tree for each seed. Returns the fields of `Trees`.

    The last `fixed_count` columns are tried first at every split, in addition to `tries` others.
    """
    p, n = codes.shape
    work, outputs = _allocate_workspace(n, sizes, n_classes), max(n_classes, 1)
    leaves = min(n, 1 << min(max_depth, 40))
    capacity = len(seeds) * (2 * leaves + min(n, leaves * outputs))
    nodes, values = np.empty((capacity, 4), np.int32), np.empty(capacity)
    roots, importances, gains = np.empty(len(seeds), np.int64), np.zeros(p), np.empty(p)
    # Pending nodes, as (record, start, stop, depth).
    stack, columns = np.empty((n + 1, 4), np.int64), np.empty(p, np.int64)
    used = 0
    for tree in range(len(seeds)):
        state, stop = _sample_rows(work, seeds[tree], bootstrap)
        for j in range(p):
            columns[j], gains[j] = j, 0.0
        roots[tree], tree_gain = used, 0.0
        stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = used, 0, stop, 0
        used, pending = used + 1, 1
        while pending:
            pending -= 1
            index, depth = stack[pending, 0], stack[pending, 3]
            start, end = U(stack[pending, 1]), U(stack[pending, 2])
            if n_classes > 2:
                node = _init_multiclass_node(work, y, start, end)
            else:
                node = _init_scalar_node(work, y, start, end, n_classes == 2)
            if n >= COARSE_ROWS and node.max_gain > 0:
                _center_deviations(work, node)
            best, column, low, high = -1.0, -1, 0, 0
            # As in scikit-learn, the search goes past `tries` columns while none of them varies.
            for attempt in range(p if node.max_gain > 0 and depth < max_depth else 0):
                tried = attempt - fixed_count
                if best >= node.max_gain * (1 - 1e-6) or (tried >= tries and column >= 0):
                    break
                j = p + tried
                if tried >= 0:
                    state, offset = _sample_integer(state, p - attempt)
                    j = columns[U(tried + offset)]
                    columns[U(tried + offset)], columns[tried] = columns[tried], j
                code_count = _build_histogram(work, node, codes, U(j), sizes[U(j)])
                best, first, last = _find_best_split(
                    work, node, code_count, sizes[U(j)], nominal[U(j)], best
                )
                column, low, high = (j, first, last) if first >= 0 else (column, low, high)
                _clear_counts(work, node, code_count)
            if column < 0:
                nodes[index, 0], nodes[index, 2], nodes[index, 3] = -1, node.classes, used
                for c in range(node.classes):
                    record = used + c - 1 if c else index
                    nodes[record, 1], values[record] = work.outputs[c], work.means[c]
                used += node.classes - 1
                continue
            gains[column] += best * node.unit
            tree_gain += best * node.unit
            middle = _partition_rows(work, node, codes, U(column), low, high)
            nodes[index, 0], nodes[index, 1] = column, low
            nodes[index, 2], nodes[index, 3] = high - low, used
            stack[pending, 0], stack[pending, 1], stack[pending, 3] = used + 1, middle, depth + 1
            pending += 1
            stack[pending, 0], stack[pending, 1], stack[pending, 2] = used, start, middle
            stack[pending, 3] = depth + 1
            used, pending = used + 2, pending + 1
        for j in range(p if tree_gain > 0 else 0):
            importances[j] += gains[j] / tree_gain
    return nodes[:used], values[:used], roots, importances


@kernel
def shuffle_codes(codes: Codes, state: int) -> None:
    """Shuffle each column's codes in place."""
    for j in range(len(codes)):
        for i in range(1, codes.shape[1]):
            state, other = _sample_integer(state, i + 1)
            codes[j, i], codes[j, U(other)] = codes[j, U(other)], codes[j, i]
