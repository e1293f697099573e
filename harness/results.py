"""The stored result of each cell, from which all metrics, tables and figures are derived."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

from ..core.metrics import Metric, resolve_metric
from ..core.user_metrics import make_metric
from .hashing import compute_digest

FORMAT_VERSION = 2
"""The version of these records, and of the runs that hold them in MLflow.

Format 2 only adds fields, whose defaults describe a record of format 1. A reader of format 1
must refuse it, since it would take every `score` for balanced accuracy or R².
"""
PROTOCOL_VERSION = 1
"""Raise it when the same data, protocol and subset get another score: cells of two versions are
never merged. tests/harness/test_protocol_version.py holds the golden scores of each version."""

REPEATABLE_SPLITS = ("shuffled", "grouped", "")
"""The kinds of split to which `Protocol.repeats` applies."""

Status = Literal["ok", "skipped", "timeout", "memory", "error"]
Features = tuple[str, ...]

_FORMAT_1_SETTINGS = frozenset(
    ("seed", "k", "curve", "folds", "repeats", "resamples", "scheme", "noise", "evaluators")
)


@dataclass(frozen=True)
class Protocol:
    """How cells are measured. Results under two protocols are never compared."""

    seed: int = 0
    k: int | float | str = "sqrt"
    curve: tuple[int, ...] | str = "auto"
    folds: int = 5
    repeats: int = 1
    resamples: int = 10
    scheme: str = "distinct"
    noise: float = 0.0
    evaluators: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Each evaluator's name and resolved config."""
    metric: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The metrics that replace a task's default, by name: an empty config for a built-in one,
    and for a user's the config that instantiates it through `make_metric`."""
    noise_kind: str = "shuffled"
    """The kind of decoy that `noise` adds. Without noise, it is the default."""

    def get_metric(self, task: str) -> Metric:
        """Return the metric of `score` for `task`. A user's is only described, never imported."""
        described = [
            make_metric(name, None, c["prediction"], c["greater_is_better"], c["has_units"])
            if c
            else name
            for name, c in self.metric.items()
        ]
        return resolve_metric(described, task)

    @property
    def scoring(self) -> list[str | dict[str, Any]]:
        """The config that instantiates to a `scoring` argument with `metric`."""
        return [config or name for name, config in self.metric.items()]

    @property
    def settings(self) -> dict[str, Any]:
        """The fields, without those added since format 1 that are at their default.

        So a new field's default must mean the behaviour from before the field existed.
        """
        defaults = asdict(type(self)())
        return {
            name: value
            for name, value in asdict(self).items()
            if name in _FORMAT_1_SETTINGS or compute_digest(value) != compute_digest(defaults[name])
        }

    @property
    def key(self) -> str:
        """A digest for equality tests: `==` would equate k=1 (one feature) and k=1.0 (all)."""
        return compute_digest(self.settings)


@dataclass(frozen=True)
class DatasetInfo:
    name: str
    """Unique within a study."""
    task: str = ""
    """classification or regression; empty, like all below, if the data could not be fetched."""
    n_rows: int = 0
    n_features: int = 0
    """Added noise columns included."""
    n_noise: int = 0
    n_classes: int = 0
    checksum: str = ""
    source: str = ""
    id: str = ""
    version: str = ""
    relevant: Features | None = None
    official_splits: bool = False
    """Whether the dataset brought its own folds, which replace the protocol's."""
    split: str = ""
    """The kind of split. Empty in a record of 0.3.0, which did not store it."""
    split_summary: str = ""
    """One line with the kind, its evidence and the override that changes it."""
    roles: dict[str, str] = field(default_factory=dict)
    """The role and evidence of each column that is not plainly a feature."""
    leak_suspects: Features = ()
    """The features that determine the target or nearly copy it."""
    constant_losses: dict[str, float] = field(default_factory=dict)
    """For each metric with units, the loss of always predicting the target's mean."""
    n_nominal: int | None = None
    """The nominal features, without added noise. None in a record of 0.3.0."""
    content_digest: str = ""
    """Unlike `checksum`, independent of the split and the file format. Empty up to 0.3.0."""
    folds_digest: str = ""
    """Of the training and test rows of every outer fold. Empty up to 0.3.0."""


@dataclass(frozen=True)
class MethodInfo:
    label: str
    """The YAML's name with its overridden parameters, such as `mrmr(bins=5)`."""
    name: str
    """The YAML's name. `all_features` and `random` are the baselines."""
    family: str
    kind: str
    """ranking or self-sizing."""
    config: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    seeded: bool = False
    """Whether the method takes a `random_state`."""
    tune: int = 0
    """The number of candidates that nested tuning may try."""


@dataclass(frozen=True)
class Fold:
    """One selection on the training rows of an outer fold, scored on its test rows."""

    features: Features
    """Best first for a ranking method."""
    runtime_s: float
    n_train: int
    n_test: int
    scores: dict[str, dict[str, float]]
    """Evaluator to metric to value. `score` is always there; the others where they are defined."""
    random_score: float
    """The mean score of random subsets of the same size."""
    curve: dict[int, dict[str, float]] = field(default_factory=dict)
    """Size to evaluator to score. Empty for a self-sizing method."""
    recall: float | None = None
    precision: float | None = None
    false_picks: float | None = None
    tied_fraction: float | None = None
    tied_features: Features = ()
    """Those of `features` that the tie rule chose, not the method."""
    cohort: str = ""
    """The name of the test set, in a cohort or holdout split."""
    cohort_scores: dict[str, float] = field(default_factory=dict)
    """Each metric that is defined on that test set alone, averaged over the evaluators."""
    random_scores: dict[str, float] = field(default_factory=dict)
    """The mean of each metric for random subsets of the same size."""
    curve_metrics: dict[int, dict[str, dict[str, float]]] = field(default_factory=dict)
    """Size to evaluator to metric to value."""
    deviations: dict[str, float] = field(default_factory=dict)
    """For each metric of pooled predictions, and `score` if it is one: this fold's jackknife
    pseudo-value minus the pooled value. Tests add it, since every fold holds the same value."""
    parameters: dict[str, Any] = field(default_factory=dict)
    """The values that tuning chose."""
    inner_score: float | None = None
    """Their score in the inner CV, which is optimistic."""
    curve_features: dict[int, Features] | None = None
    """The subset at each size of `curve` at which it is not a prefix of `features`.

    None in a record of 0.3.0, which did not store them.
    """
    redundancy: float | None = None
    """The mean association between pairs of `features`. None in a record of 0.3.0."""

    def apply_metric(self, metric: Metric) -> Self:
        """Return the fold with all its scores taken from the stored values of `metric`."""
        name, sign = metric.name, metric.sign

        def set_score(values: dict[str, float]) -> dict[str, float]:
            others = {key: value for key, value in values.items() if key != "score"}
            return {"score": sign * values[name]} | others if name in values else others

        return replace(
            self,
            scores={evaluator: set_score(values) for evaluator, values in self.scores.items()},
            random_score=sign * self.random_scores.get(name, math.nan),
            curve={
                size: {evaluator: sign * values[name] for evaluator, values in by_evaluator.items()}
                for size, by_evaluator in self.curve_metrics.items()
                if all(name in values for values in by_evaluator.values())
            },
            cohort_scores=set_score(self.cohort_scores),
            deviations=set_score(self.deviations),
        )


@dataclass(frozen=True)
class Provenance:
    versions: dict[str, str] = field(default_factory=dict)
    machines: tuple[str, ...] = ()
    """Where the selections were timed. Runtimes from different machines do not compare."""
    commit: str = ""
    """Of the repository in which the command ran, if any."""
    dirty: bool = False
    measuring: str = ""
    """A hash of the evaluators' code. It decides comparability only for users' own evaluators."""
    protocol_version: int = 1
    """`PROTOCOL_VERSION` at the time. The default is that of records without this field."""
    is_pooled: bool = False
    """Whether the metrics were computed on the pooled predictions of each repeat."""
    evaluator_inputs: dict[str, str] = field(default_factory=dict)
    """The state of each file and variable that an evaluator read. Keys and values are hashes."""
    is_imported: bool = False
    """Whether the record came from an export, whose command must never be run unasked."""
    method_digest: str = ""
    """A hash of the method's parameters and code, without its seed. Empty in a record of 0.3.0."""


@dataclass(frozen=True)
class CellResult:
    """One method on one dataset. Unless the status is `ok`, it has no folds and no draws."""

    key: str
    """A hash of all that can change the result."""
    dataset: DatasetInfo
    method: MethodInfo
    protocol: Protocol
    status: Status
    reason: str = ""
    """Why the cell is not `ok`; in an `ok` cell, any bound that the search reached."""
    traceback: str = ""
    folds: tuple[Fold, ...] = ()
    draws: tuple[Features, ...] = ()
    """The subset selected on each stability resample."""
    provenance: Provenance = field(default_factory=Provenance)
    run_id: str = ""
    inner_metric: str = ""
    """The metric that the inner CVs used, if `score` has since been replaced by another."""
    adjusted_stability: float | None = None
    """The stability of `draws`, with near-copies as agreement. None in a record of 0.3.0."""

    @property
    def metric(self) -> Metric | None:
        """The metric of `score`; None if the dataset could not be loaded."""
        return self.protocol.get_metric(self.dataset.task) if self.dataset.task else None

    @property
    def metric_name(self) -> str:
        return metric.name if (metric := self.metric) else ""
