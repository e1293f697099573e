"""The Pareto front of score and costs, and the smallest subsets that match all features."""

import numpy as np
import pandas as pd

from .pivot import ALL_FEATURES, BASELINES, DECIMALS, MARGIN, get_score_scales

COSTS = {"subset_size": "size", "stability": "stability", "runtime_s": "time"}


def find_pareto_front(rank_table: pd.DataFrame) -> list[str]:
    """Return the non-dominated methods of `rank_table`, in order of `score_rank`."""
    rank_table = rank_table.sort_index().sort_values("score_rank", kind="stable")
    # An undefined stability counts as the worst.
    signs = np.where(rank_table.columns == "stability", -1, 1)
    costs = (rank_table * signs).fillna(np.inf).round(DECIMALS)
    own, other = costs.to_numpy()[:, None], costs.to_numpy()[None]
    is_dominated = ((other <= own).all(axis=2) & (other < own).any(axis=2)).any(axis=1)
    return list(rank_table.index[~is_dominated])


def tabulate_scores_by_size(cells: pd.DataFrame, curves: pd.DataFrame) -> pd.DataFrame:
    """Every scored size of each cell, its own included, with the mean over evaluators."""
    keys = ["dataset", "method", "k"]
    own = cells[cells.status == "ok"].rename(columns={"subset_size": "k"})
    curve_points = (
        curves.groupby(keys, as_index=False).score.mean().astype({"k": float, "score": float})
    )
    points = pd.concat([own[[*keys, "score"]], curve_points]).drop_duplicates(keys)
    details = cells[["dataset", "method", "name", "kind", "n_features", "constant_loss"]]
    return points.merge(details).sort_values(keys)


def find_smallest_subsets(points: pd.DataFrame) -> pd.DataFrame:
    """By dataset: the score of all features, and the smallest of `points` within `MARGIN` of it."""
    full = points[points.name == ALL_FEATURES].groupby("dataset")
    table = full.agg(n_features=("n_features", "first"), all_score=("score", "first"))
    candidates = points[~points.name.isin(BASELINES) & (points.k < points.n_features)]
    loss = table.all_score.reindex(candidates.dataset).to_numpy() - candidates.score
    loss /= get_score_scales(points).reindex(candidates.dataset).to_numpy()
    within_margin = candidates[loss.round(DECIMALS) <= MARGIN]
    best = within_margin.sort_values(["k", "score", "method"], ascending=[True, False, True])
    # Methods that found the same subset have the same score.
    best["ties"] = best.groupby(["dataset", "k", "score"]).method.transform("size") - 1
    best = best.drop_duplicates("dataset").set_index("dataset")
    return table.join(best[["method", "ties", "k", "score"]])
