"""Ranks and significance tests for the results of one protocol."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from ..errors import UsageError, make_unknown_name_error
from .pivot import ALL_FEATURES, BASELINES, FAILURES, KINDS, MARGIN, pivot_for_ranking, rank_methods
from .rankings import LIFT, RankingGroup, Rankings
from .seeds import strip_method_seed
from .significance import PairedSamples, TestFamily, compare_with_reference, run_one_sided_tests
from .study import Study
from .tradeoffs import COSTS, find_pareto_front, find_smallest_subsets, tabulate_scores_by_size


@dataclass(frozen=True)
class Comparison:
    study: Study
    """The results of one protocol. Its seeds are pooled on construction."""
    against: str | None = None
    """The method to test against, besides the best. It may have run under other protocols only."""
    by: str | None = None
    """The key of `breakdown.GROUPINGS` by which the datasets are also grouped."""
    is_subgroup: bool = False
    """Whether it is one of those groups, whose tests count datasets even if it has only one."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "study", self.study.pooled)

    @cached_property
    def datasets(self) -> list[str]:
        """Those on which some method finished."""
        return sorted(self._finished.dataset.unique())

    @property
    def is_single_dataset(self) -> bool:
        """Whether the tests pair the folds of a single dataset."""
        return self.rankings.pairs_folds

    @cached_property
    def rankings(self) -> Rankings:
        rankings = self.study.rankings
        return replace(rankings, pairs_folds=False) if self.is_subgroup else rankings

    @property
    def candidates(self) -> list[str]:
        """The non-baseline methods with at least one `ok` cell, ordered by lift rank."""
        return self.rankings.candidates

    @cached_property
    def incomplete(self) -> list[str]:
        """The methods that finished some of `datasets`, but not all."""
        counts = self._finished.groupby("method").size()
        return list(counts.index[counts < len(self.datasets)])

    @cached_property
    def failures(self) -> dict[str, int]:
        """On how many of `datasets` each method failed, most first, for those that did."""
        cells = self.study.cells
        failed = cells[cells.status.isin(FAILURES) & cells.dataset.isin(self.datasets)]
        return dict(Counter(sorted(failed.method)).most_common())

    @cached_property
    def machines(self) -> list[str]:
        """Those on which the selections were timed."""
        return sorted({name for r in self.study.results for name in r.provenance.machines})

    @cached_property
    def ranking_groups(self) -> dict[str, RankingGroup]:
        """Under `ranking`, `self-sizing` and `lift`, where there is a method to rank."""
        groups = [*self.kinds, self.rankings.by_lift]
        return {group.name: group for group in groups if group}

    @property
    def kinds(self) -> list[RankingGroup]:
        """The ranking groups that are ranked by score."""
        return self.rankings.kinds

    @cached_property
    def tests_against_reference(self) -> dict[str, TestFamily]:
        """The tests against `against`: one family for each kind, and one for each baseline.

        A baseline in the competitors' family would raise their adjusted p values, which would then
        depend on whether the baseline was run.
        """
        return self._test_against_reference(self.rankings.scores) if self.datasets else {}

    @cached_property
    def lift_tests_against_reference(self) -> dict[str, TestFamily]:
        """The same tests on lift, from which `all_features` is excluded."""
        ranked = (
            LIFT in self.ranking_groups and self.against in self.ranking_groups[LIFT].mean_ranks
        )
        return self._test_against_reference(self.rankings.lifts) if ranked and self.datasets else {}

    def _test_against_reference(self, samples: PairedSamples) -> dict[str, TestFamily]:
        if self.against is None or self.against not in samples.values:
            return {}
        cells, summary = self.study.cells, self.study.summary
        baselines = sorted(cells.method[cells.name.isin(BASELINES)].unique())
        competitors = summary[~summary.method.isin(baselines)]
        families = {
            f"{kind} methods": list(competitors.method[competitors.kind == kind]) for kind in KINDS
        }
        families |= {baseline: [baseline] for baseline in baselines}
        tests = {
            n: compare_with_reference(samples, entry, self.against) for n, entry in families.items()
        }
        return {name: entry for name, entry in tests.items() if len(entry.table)}

    @cached_property
    def tests_against_random(self) -> TestFamily:
        """Which methods beat random subsets of their own size."""
        lifts = self.rankings.lifts
        return run_one_sided_tests(lifts, lifts.values[self.candidates], "random subsets")

    @cached_property
    def tests_against_all_features(self) -> TestFamily | None:
        """Which methods lose less than `MARGIN` to all features, if those were scored."""
        baseline = self._finished[self._finished.name == ALL_FEATURES]
        if baseline.empty:
            return None
        label, samples = baseline.method.min(), self.rankings.scores
        scored = replace(samples, values=samples.values[samples.values[label] > -float("inf")])
        return run_one_sided_tests(
            scored, scored.subtract_reference(self.candidates, label) + MARGIN, label
        )

    @cached_property
    def rank_table(self) -> pd.DataFrame:
        """The summary by method, with `score_rank`: the mean rank among both kinds together."""
        score_rank = rank_methods(pivot_for_ranking(self.study.cells, "score")).mean()
        return self.study.summary.set_index("method").assign(score_rank=score_rank)

    @property
    def costs(self) -> dict[str, str]:
        """`COSTS`, without the runtime if the methods were timed on different machines."""
        return {k: v for k, v in COSTS.items() if k != "runtime_s" or len(self.machines) < 2}

    def find_pareto_front(self, costs: Iterable[str] = ()) -> list[str]:
        """The Pareto front of score and `costs`, among the methods that finished every dataset."""
        complete = [method for method in self.candidates if method not in self.incomplete]
        return find_pareto_front(
            self.rank_table.loc[complete, ["score_rank", *(costs or self.costs)]]
        )

    @cached_property
    def smallest_subsets(self) -> pd.DataFrame:
        """By dataset: the smallest subset within `MARGIN` of the score of all features."""
        return find_smallest_subsets(tabulate_scores_by_size(self.study.cells, self.study.curves))

    @cached_property
    def _finished(self) -> pd.DataFrame:
        return self.study.cells[self.study.cells.status == "ok"]


def compare_methods(
    study: Study, against: str | None = None, by: str | None = None
) -> dict[str, Comparison]:
    """A comparison for each of the study's protocols, under its label."""
    if not study.results:
        raise UsageError(f"Study '{study.name}' has no results. Run it first.")
    labels = sorted({strip_method_seed(result.method) for result in study.results})
    if against is not None and against not in labels:
        variants = [label for label in labels if label.startswith(f"{against}(")]
        if len(variants) != 1:
            raise make_unknown_name_error("method", against, labels)
        (against,) = variants  # Such as `mine(tune=10)`, whose label the user did not choose.
    return {label: Comparison(part, against, by) for label, part in study.by_protocol.items()}
