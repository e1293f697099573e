"""Typical faults of selectors, each injected in a subclass of a built-in method.

`FIRST` was written before the gate was first run, and `FRESH` after that.
No threshold was changed to catch a fault of either.
"""

import time
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import ClassVar

import numpy as np

from fsbench.methods import ANOVA, CMIM, JMI, MRMR, Boruta, Forest, Lasso, ReliefF
from fsbench.methods.core.base import NotApplicable
from fsbench.methods.core.ties import argsort_descending
from fsbench.methods.information.counting import discretise_problem
from fsbench.methods.information.greedy import rank_greedily


@dataclass(frozen=True)
class Fault:
    method: str
    description: str
    target: type | None = None
    parameters: dict = field(default_factory=dict)

    @property
    def config(self):
        """What replaces entries of the method's YAML."""
        named = {"_target_": f"{__name__}.{self.target.__name__}"} if self.target else {}
        return named | self.parameters


def count_columns(problem):
    return problem.table.shape[1]


class Reversed:
    def _rank(self, problem):
        return np.array(list(super()._rank(problem)))[::-1]


class OffByOne:
    def _rank(self, problem):
        return ((j + 1) % count_columns(problem) for j in super()._rank(problem))


class FifthRandom:
    def _rank(self, problem):
        order = np.array(list(super()._rank(problem)))
        rng = np.random.default_rng(np.random.randint(2**31))  # noqa: NPY002
        for position in np.flatnonzero(rng.random(self.k_) < 0.2):
            other = rng.integers(self.k_, len(order))
            order[[position, other]] = order[[other, position]]
        return order


class Thrice:
    def fit_ranking(self, X, *arguments):
        return [super(Thrice, self).fit_ranking(X, *arguments) for _ in range(3)][-1]


class ReversedANOVA(Reversed, ANOVA): ...


class ReversedForest(Reversed, Forest): ...


class OffByOneJMI(OffByOne, JMI): ...


class OffByOneRelief(OffByOne, ReliefF): ...


class FifthRandomMRMR(FifthRandom, MRMR): ...


class FifthRandomForest(FifthRandom, Forest): ...


class SlowMRMR(Thrice, MRMR): ...


class SlowForest(Thrice, Forest): ...


class NoRedundancy(MRMR):
    def _rank(self, problem):
        columns, y = discretise_problem(problem, self.bins)
        return argsort_descending(columns.compute_information(y))


class UnshuffledShadows(Boruta):
    def _build_importance(self, problem):
        importance = super()._build_importance(problem)
        # Only one extra column is shuffled, since the margins need at least one.
        return lambda columns, shadows, seed: importance(np.r_[columns[0], columns], 1, seed)[1:]


class TwiceTheLasso(Lasso):
    def _choose(self, problem):
        kept = super()._choose(problem)
        return np.r_[kept, np.setdiff1d(np.arange(count_columns(problem)), kept)[: len(kept)]]


class TwiceK(ANOVA):
    def _rank(self, problem):
        self.k_ = min(2 * self.k_, count_columns(problem))
        return super()._rank(problem)


class SkipsTheBest(CMIM):
    def _rank(self, problem):
        order = list(super()._rank(problem))
        return np.array(order[1:] + order[:1])


class SortedIndices(ANOVA):
    def _rank(self, problem):
        return np.argsort(np.argsort(-self._score(problem)))


class MisalignedTarget(ReliefF):
    def _score(self, problem):
        return super()._score(replace(problem, y=np.sort(problem.y)[::-1].copy()))


class TenthOfTheRows(JMI):
    def _rank(self, problem):
        return super()._rank(problem.select_rows(np.arange(0, len(problem.y), 10)))


class NoRegression(MRMR):
    def _rank(self, problem):
        return super()._rank(problem) if problem.n_classes else np.bincount(problem.y)


class MaximumForMinimum(CMIM):
    def _rank(self, problem):
        relevance, joint = self._build_terms(problem)
        return rank_greedily(
            relevance, lambda s, rest: joint(s, rest) - relevance[s], combine=np.maximum
        )


class WholeScores(Forest):
    def _score(self, problem):
        return np.floor(super()._score(problem))


class HalfTheColumns(Boruta):
    def _choose(self, problem):
        kept = super()._choose(problem)
        return kept[kept < count_columns(problem) // 2]


FIRST = [
    Fault("anova", "reversed ranking", ReversedANOVA),
    Fault("forest", "reversed ranking", ReversedForest),
    Fault("mrmr", "no redundancy term", NoRedundancy),
    Fault("jmi", "column indices off by one", OffByOneJMI),
    Fault("relieff", "column indices off by one", OffByOneRelief),
    Fault("boruta", "unshuffled shadows", UnshuffledShadows),
    Fault("lasso", "a subset twice as large", TwiceTheLasso),
    Fault("anova", "a subset twice as large", TwiceK),
    Fault("mrmr", "a fifth of the picks random", FifthRandomMRMR),
    Fault("forest", "a fifth of the picks random", FifthRandomForest),
    Fault("mrmr", "three times slower", SlowMRMR),
    Fault("forest", "three times slower", SlowForest),
    Fault("cmim", "the best column skipped", SkipsTheBest),
    Fault("anova", "ranks returned for the order", SortedIndices),
    Fault("relieff", "target out of step with the rows", MisalignedTarget),
    Fault("jmi", "a tenth of the rows used", TenthOfTheRows),
    Fault("mrmr", "a crash on regression", NoRegression),
    Fault("cmim", "maximum for minimum", MaximumForMinimum),
    Fault("forest", "scores cut to whole numbers", WholeScores),
    Fault("boruta", "the second half of the columns lost", HalfTheColumns),
    Fault("forest", "one tree", parameters={"trees": 1}),
    Fault("jmi", "50 bins for 5", parameters={"bins": 50}),
]


class SignedCorrelation(ANOVA):
    def _score(self, problem):
        values = problem.table.values
        return (values - values.mean(axis=0)).T @ problem.y / values.std(axis=0)


class Unscaled(ANOVA):
    def _score(self, problem):
        return super()._score(problem) * problem.table.values.var(axis=0)


class FirstClassOnly(ANOVA):
    def _score(self, problem):
        if problem.n_classes:
            problem = replace(problem, y=np.minimum(problem.y, 1), n_classes=2)
        return super()._score(problem)


class OneShort(JMI):
    def _rank(self, problem):
        self.k_ -= 1
        return super()._rank(problem)


class LastColumnsLost(CMIM):
    def _rank(self, problem):
        p = count_columns(problem)
        seen = p - p % 8 or p
        return chain(super()._rank(problem.select_columns(np.arange(seen))), range(seen, p))


class WrongCriterion(MRMR):
    def _rank(self, problem):
        columns, y = discretise_problem(problem, self.bins)
        return rank_greedily(
            columns.compute_information(y),
            lambda s, rest: columns.compute_information(columns[s])[rest],
            self.compute_criterion,
        )


class RedundancyRewarded(WrongCriterion):
    def compute_criterion(self, relevance, redundancy, count):
        return relevance + redundancy / count


class RedundancySummed(WrongCriterion):
    def compute_criterion(self, relevance, redundancy, count):
        return relevance - redundancy


class LastPairOnly(JMI):
    def _rank(self, problem):
        return rank_greedily(*self._build_terms(problem), combine=lambda earlier, latest: latest)


class RowMajor(Forest):
    def _score(self, problem):
        values = problem.table.values
        mixed = np.asfortranarray(values.ravel("F").reshape(values.shape))
        table = replace(problem.table, values=mixed, levels=problem.table.levels * 0)
        return super()._score(replace(problem, table=table))


class FirstRowsOnly(Forest):
    def _score(self, problem):
        return super()._score(problem.select_rows(np.arange(len(problem.y) // 3)))


class StaleCache(ReliefF):
    seen: ClassVar[dict] = {}

    def _score(self, problem):
        return self.seen.setdefault(count_columns(problem), super()._score(problem))


class CutToIntegers(ReliefF):
    def _score(self, problem):
        table = replace(problem.table, values=np.trunc(problem.table.values))
        return super()._score(replace(problem, table=table))


class RejectedKept(Boruta):
    def _choose(self, problem):
        return np.setdiff1d(np.arange(count_columns(problem)), super()._choose(problem))


class TentativeKept(Boruta):
    def _choose(self, problem):
        super()._choose(problem)
        return np.flatnonzero(~self.rejected_[self._active_columns])


class SometimesEmpty(Lasso):
    def _choose(self, problem):
        kept = super()._choose(problem)
        return kept[:0] if self._get_seed() % 5 == 0 else kept


class SometimesCrashes(Forest):
    def _score(self, problem):
        if self._get_seed() % 20 == 0:
            raise IndexError("An empty node.")
        return super()._score(problem)


class TwoClassesOnly(Lasso):
    def _choose(self, problem):
        if problem.n_classes > 2:
            raise NotApplicable("More than two classes.")
        return super()._choose(problem)


class Sleeps(Lasso):
    def _choose(self, problem):
        start = time.process_time()
        kept = super()._choose(problem)
        time.sleep(2 * (time.process_time() - start))
        return kept


class SlowRelief(Thrice, ReliefF): ...


FRESH = [
    Fault("anova", "a covariance's sign kept", SignedCorrelation),
    Fault("anova", "columns not standardised", Unscaled),
    Fault("anova", "classes after the first merged", FirstClassOnly),
    Fault("jmi", "one column short", OneShort),
    Fault("cmim", "the last, partial block of columns lost", LastColumnsLost),
    Fault("mrmr", "redundancy added", RedundancyRewarded),
    Fault("mrmr", "redundancy summed, not averaged", RedundancySummed),
    Fault("jmi", "only the latest pick considered", LastPairOnly),
    Fault("forest", "columns read as rows", RowMajor),
    Fault("forest", "the first third of the rows used", FirstRowsOnly),
    Fault("relieff", "a cache keyed by the width alone", StaleCache),
    Fault("relieff", "values cut to integers", CutToIntegers),
    Fault("boruta", "the mask inverted", RejectedKept),
    Fault("boruta", "undecided columns kept", TentativeKept),
    Fault("lasso", "nothing kept in one fit of five", SometimesEmpty),
    Fault("forest", "a crash in one fit of twenty", SometimesCrashes),
    Fault("lasso", "many classes refused", TwoClassesOnly),
    Fault("lasso", "three times slower, by waiting", Sleeps),
    Fault("relieff", "three times slower", SlowRelief),
    Fault("relieff", "one neighbour for ten", parameters={"neighbours": 1}),
    Fault("forest", "stumps for trees", parameters={"depth": 1}),
    Fault("mrmr", "2 bins for 5", parameters={"bins": 2}),
]
