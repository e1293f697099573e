"""The ranking groups of one protocol, each with its tests against its best method."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import pandas as pd

from ..results import CellResult
from .elo import compute_elo_ratings
from .fold_means import compute_fold_score
from .friedman import FriedmanResult, run_friedman_test
from .pivot import BASELINES, KINDS, get_score_scales, pivot_for_ranking
from .significance import PairedSamples, TestFamily, compare_with_best

LIFT = "lift"


@dataclass(frozen=True)
class RankingGroup:
    """Methods that are ranked together: those of one kind by score, or all of them by lift."""

    name: str
    values: pd.DataFrame
    """Datasets by methods, from `pivot_for_ranking`."""
    mean_ranks: pd.Series
    """Best first."""
    leaders: list[str]
    """The best non-baseline method, and those with the same mean rank."""
    tests_against_best: TestFamily | None

    @cached_property
    def friedman(self) -> FriedmanResult | None:
        return run_friedman_test(self.values)

    @cached_property
    def elo(self) -> pd.DataFrame:
        return compute_elo_ratings(self.values)


@dataclass(frozen=True, eq=False)
class Rankings:
    results: Sequence[CellResult]
    """With pooled seeds."""
    cells: pd.DataFrame
    means: pd.DataFrame
    """From `summarize_methods`."""
    pairs_folds: bool
    """Whether the tests pair the folds of the only dataset, instead of datasets."""

    @cached_property
    def candidates(self) -> list[str]:
        """The non-baseline methods with at least one `ok` cell, ordered by lift rank."""
        names = self.cells.method[(self.cells.status == "ok") & ~self.cells.name.isin(BASELINES)]
        means = self.means.sort_values(["lift_rank", "method"])
        return list(means.method[means.method.isin(names)])

    @cached_property
    def kinds(self) -> list[RankingGroup]:
        """The groups that are ranked by score, where there is a method to rank."""
        means = self.means.set_index("method")
        ranks = {kind: means.mean_rank[means.kind == kind].dropna() for kind in KINDS}
        return [self._build_group(kind, entry) for kind, entry in ranks.items() if len(entry)]

    @cached_property
    def by_lift(self) -> RankingGroup | None:
        ranks = self.means.set_index("method").lift_rank.dropna()
        return self._build_group(LIFT, ranks) if len(ranks) else None

    @cached_property
    def scores(self) -> PairedSamples:
        return self._build_samples("score")

    @cached_property
    def dataset_scores(self) -> PairedSamples:
        """A row for each dataset, even if the tests pair folds."""
        return PairedSamples(pivot_for_ranking(self.cells, "score"))

    @cached_property
    def lifts(self) -> PairedSamples:
        return self._build_samples(LIFT)

    def _build_samples(self, column: str) -> PairedSamples:
        values = pivot_for_ranking(self.cells, column)
        if not self.pairs_folds or values.empty:
            return PairedSamples(values)
        folds = {r.method.label: r.folds for r in self.results if r.status == "ok"}
        by_fold = {
            label: pd.Series(
                [compute_fold_score(f) - (f.random_score if column == LIFT else 0) for f in entry]
            )
            for label, entry in folds.items()
        }
        test_train_ratio = fmean(
            fold.n_test / fold.n_train for entry in folds.values() for fold in entry
        )
        scaled = pd.DataFrame(by_fold) / get_score_scales(self.cells)[values.index[0]]
        return PairedSamples(scaled.reindex(columns=values.columns), test_train_ratio)

    def _build_group(self, name: str, mean_ranks: pd.Series) -> RankingGroup:
        mean_ranks = mean_ranks.sort_index().sort_values(kind="stable")
        order = list(mean_ranks.index)
        values = pivot_for_ranking(self.cells, LIFT if name == LIFT else "score")[order]
        samples = self.lifts if name == LIFT else self.scores
        methods = [method for method in order if method in self.candidates]
        # A method cannot win by skipping the datasets on which it would have lost.
        dataset_counts = values[methods].count()
        eligible = mean_ranks[dataset_counts.index[dataset_counts == dataset_counts.max()]]
        leaders = list(eligible.index[eligible == eligible.min()])
        to_best = (
            compare_with_best(samples, methods, leaders[0], order) if len(methods) > 1 else None
        )
        return RankingGroup(name, values, mean_ranks, leaders, to_best)


def tabulate_tests_against_best(groups: Sequence[RankingGroup]) -> pd.DataFrame:
    """By method: its test against the best of its group, as `tabulate_tests` gives it."""
    tested = [(g.tests_against_best, g.leaders) for g in groups if g.tests_against_best]
    leaders = {name: "best" for _, names in tested for name in names}
    return tabulate_tests([family for family, _ in tested], leaders)


def tabulate_tests(families: Sequence[TestFamily], verdicts: dict[str, str]) -> pd.DataFrame:
    """By method: the reference, verdict, p, wins, ties and losses. `verdicts` take precedence."""
    rows: dict[str, dict[str, object]] = {}
    for family in families:
        for method, row in family.table.to_dict("index").items():
            rows[method] = row | {"reference": family.reference}
            if family.is_underpowered:
                rows[method]["verdict"] = "too few"
    for method, verdict in verdicts.items():
        rows.setdefault(method, {})["verdict"] = verdict
    columns = ["reference", "verdict", "p", "wins", "ties", "losses"]
    table = pd.DataFrame(list(rows.values()), index=list(rows), columns=columns)
    return table.astype({"p": float} | dict.fromkeys(columns[3:], "Int64"))
