"""Backward elimination: the one loop behind RFE, RFECV and backward search."""

from collections.abc import Callable
from numbers import Integral, Real

import numpy as np

from ...core.arrays import Floats, Ints
from ..core.table import Table
from ..core.ties import argsort_descending, find_best, find_tied

COARSE_FRACTION = 0.2


def eliminate_columns(
    importance: Callable[[Ints], Floats],
    n_features: int,
    step: int | float = 1,
    coarse_above: int | None = None,
) -> Ints:
    """Rank all columns, best first, by dropping the least important until one remains.

    `importance` receives the remaining columns, in ascending order, and scores each. `step` is the
    number dropped in a round, or a fraction of those that remain. While more than `coarse_above`
    remain, at least a fifth are dropped. Columns dropped together rank by their importance in that
    round. The rounds do not depend on k, so the subsets are nested.
    """
    check_step(step)
    order = np.zeros(n_features, np.int64)
    kept = np.arange(n_features)
    while (remaining := len(kept)) > 1:
        count = int(step) if step >= 1 else max(1, int(step * remaining))
        if coarse_above is not None and remaining > coarse_above:
            count = max(count, min(int(COARSE_FRACTION * remaining), remaining - coarse_above))
        count = min(count, remaining - 1)
        scores = importance(kept)
        if count == 1:  # Sorting would cost more than the model does on wide data.
            weakest = remaining - 1 - find_best(-scores[::-1])
            order[remaining - 1] = kept[weakest]
            kept = np.concatenate((kept[:weakest], kept[weakest + 1 :]))
        else:
            ranked = kept[argsort_descending(scores)]
            order[remaining - count : remaining] = ranked[-count:]
            kept = np.sort(ranked[:-count])
    order[: len(kept)] = kept
    return order


def rank_by_elimination(
    importance: Callable[[Ints], Floats],
    table: Table,
    k: int,
    step: int | float = 1,
    coarse_above: int | None = None,
    *,
    is_discrete: bool = False,
) -> tuple[Ints, Ints]:
    """Return the elimination order, and the columns that tied in the round that leaves `k`.

    `is_discrete` is for a score such as accuracy, which has few values and for which 0 is not a
    null value. Its ties decide most rounds, so those of the earlier rounds count too.
    """
    rounds: list[tuple[Ints, Floats]] = []

    def record_round(kept: Ints) -> Floats:
        scores = importance(kept)
        if len(kept) > k or not rounds:
            rounds[len(rounds) if is_discrete else 0 :] = [(kept, scores.copy())]
        return scores

    order = eliminate_columns(record_round, table.shape[1], step, coarse_above)
    is_tied, survivor_count = np.zeros(len(order), bool), k
    for kept, scores in reversed(rounds):
        survivors, columns = argsort_descending(scores)[:survivor_count], table.select_columns(kept)
        is_tied[kept[find_tied(scores, survivors, columns, zero_is_null=not is_discrete)]] = True
        survivor_count = len(kept)
    return order, order[:k][is_tied[order[:k]]]


def check_step(step: object) -> None:
    count = isinstance(step, Integral) and int(step) >= 1
    if not (count or (isinstance(step, Real) and 0 < float(step) < 1)):
        raise ValueError(
            f"step must be an integer >= 1 or a fraction between 0 and 1, not {step!r}."
        )


def format_coarse_note(n_features: int, coarse_above: int | None, name: str = "max_columns") -> str:
    """Return the text for `note_` if `coarse_above` dropped several columns in a round."""
    if coarse_above is None or n_features <= coarse_above + 1:
        return ""
    return f"{name}: dropped a fifth at a time down to {coarse_above} columns"
