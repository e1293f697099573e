"""A paragraph that states a study's protocol, for the methods section of a paper."""

from collections import defaultdict

from ...core.metrics import SMOOTHING_MASS
from ..measure.comparison import Comparison
from ..measure.elo import BOOTSTRAP_COUNT, MIN_BOOTSTRAP_DATASETS
from ..measure.paired import ALPHA
from ..measure.pivot import BASELINES, FAILURES
from ..measure.seeds import list_repetitions
from ..measure.study import Study
from ..results import DatasetInfo
from . import metric_notes, notes
from .text import escape_unprintable, format_count, format_list

_SOURCES = {"scikit-learn": "bundled with scikit-learn", "generated": "synthetic"}
_CHECKSUM_LENGTH = 8
_UNSTATED_PARAMETERS = ("_target_", "summary")
_MODEL_NAMES = {
    "fsbench.methods.models.linear.Linear": "L2-penalised logistic or ridge regression",
    "fsbench.methods.models.knn.KNN": "k-nearest neighbours",
    "fsbench.methods.models.forest.RandomForest": "random forest",
}
_MACRO_AVERAGED_METRICS = ("roc_auc", "average_precision", "f1")


def write_protocol_paragraph(comparison: Comparison) -> str:
    """Return the paragraph. It states only what the results have recorded."""
    study = comparison.study
    sentences = [_describe_scope(study), "No cell finished."]
    if comparison.datasets:
        sentences[1:] = [
            *study.notes,
            _describe_selection(study),
            _describe_roles(study),
            _describe_tuning(study),
            _describe_evaluation(study),
            *metric_notes.describe_rescoring(study),
            _describe_seeds(study),
            notes.describe_stability(study.results[0].protocol),
            _describe_statistics(comparison),
            _describe_unfinished(comparison),
        ]
    sentences.append(_describe_software(study))
    return escape_unprintable(" ".join(filter(None, sentences)))


def _describe_scope(study: Study) -> str:
    cells = study.cells
    baselines = sorted(cells.method[cells.name.isin(BASELINES)].unique())
    methods = format_count(cells.method.nunique() - len(baselines), "feature selection method")
    if baselines:
        methods += f" and the baseline{'s' * (len(baselines) > 1)} {format_list(baselines)}"
    datasets = dict(sorted({r.dataset.name: r.dataset for r in study.results}.items()))
    listed = format_list([_describe_dataset(info) for info in datasets.values()])
    return f"We evaluated {methods} on {format_count(len(datasets), 'dataset')}: {listed}."


def _describe_dataset(info: DatasetInfo) -> str:
    if not info.task:
        return f"{info.name} (could not be loaded)"
    # The id of a file is a path on one machine, which identifies nothing to a reader.
    origin = _SOURCES.get(info.source, f"checksum {info.checksum[:_CHECKSUM_LENGTH]}")
    if info.source == "openml":
        origin = f"OpenML id {info.id}, version {info.version}"
    rows = format_count(info.n_rows, "row")
    features = format_count(info.n_features - info.n_noise, "feature")
    target = f"{info.n_classes} classes" if info.task == "classification" else info.task
    return f"{info.name} ({origin}; {rows}, {features}, {target})"


def _describe_selection(study: Study) -> str:
    protocol, cells = study.results[0].protocol, study.cells
    text = (
        f"Features were selected {notes.describe_folds(study)}, on the training rows only, "
        f"and all methods shared the splits (seed {protocol.seed})."
    )
    if protocol.noise:
        text += (
            f" Decoy features of the kind '{protocol.noise_kind}' were added to each dataset, "
            f"{protocol.noise:g} for each original feature."
        )
    if (cells.kind == "ranking").any():
        text += f" Ranking methods kept {_describe_size(protocol.k)}"
        has_own_k = cells.method[cells.kind == "ranking"].str.contains(r"[(,]k=").any()
        text += ", unless their name states another k." if has_own_k else "."
    if ((cells.kind == "self-sizing") & ~cells.name.isin(BASELINES)).any():
        text += " Self-sizing methods chose their own number of features."
    return text


def _describe_roles(study: Study) -> str:
    """Name the columns that decide the splits, and those that every model got."""
    sentences = []
    for name, info in sorted({r.dataset.name: r.dataset for r in study.results}.items()):
        columns: dict[str, list[str]] = defaultdict(list)
        for column, description in sorted(info.roles.items()):
            columns[description.partition(":")[0]].append(column)
        if keys := [*columns["cohort"], *columns["group"], *columns["time"]]:
            sentences.append(f"The splits of {name} followed {format_list(keys)}.")
        if covariates := columns["covariate"]:
            sentences.append(
                f"On {name}, every model also got {format_list(covariates)}, "
                "which no method could select or drop."
            )
    return " ".join(sentences)


def _describe_size(k: int | float | str) -> str:
    if isinstance(k, int):
        return format_count(k, "feature")
    if isinstance(k, float):
        return f"{100 * k:g}% of the features"
    if k == "auto":
        return (
            "the fewest features that scored within one standard error of the best in inner "
            "cross-validation"
        )
    return "as many features as the square root of their number, rounded up"


def _describe_tuning(study: Study) -> str:
    methods: dict[int, set[str]] = defaultdict(set)
    for result in study.results:
        if any(fold.parameters for fold in result.folds):
            methods[result.method.tune].add(result.method.label)
    if not methods:
        return "No hyperparameter search was added to any method."
    searches = "; ".join(
        f"at most {count} candidates for {format_list(sorted(labels))}"
        for count, labels in sorted(methods.items())
    )
    cells = study.cells[(study.cells.status == "ok") & ~study.cells.name.isin(BASELINES)]
    untuned = sorted(set(cells.method).difference(*methods.values()))
    return (
        "Hyperparameters were tuned by inner cross-validation within each training set, with the "
        f"defaults among the candidates ({searches})."
        + f" No search was added to {format_list(untuned)}."
        * bool(untuned)
    )


def _describe_evaluation(study: Study) -> str:
    evaluators = []
    for name, config in study.results[0].protocol.evaluators.items():
        parameters = ", ".join(
            f"{key}={value}"
            for key, value in config.items()
            if key not in _UNSTATED_PARAMETERS and isinstance(value, str | int | float)
        )
        target = config.get("_target_", name)
        model = _MODEL_NAMES.get(target, "" if target.startswith(("fsbench.", name)) else target)
        details = "; ".join(filter(None, (model, parameters)))
        evaluators.append(f"{name} ({details})" if details else name)
    text = (
        f"Each subset was used to fit the evaluator{'s' * (len(evaluators) > 1)} "
        f"{format_list(evaluators)}, and scored on the test rows by "
        f"{metric_notes.format_metric_titles(study.metrics)}, averaged over folds"
        f"{' and evaluators' * (len(evaluators) > 1)}."
    )
    multiclass = {r.metric_name for r in study.results if r.dataset.n_classes > 2}
    if not multiclass.isdisjoint(_MACRO_AVERAGED_METRICS):
        text += (
            " With more than two classes, the metric is the macro average, one against the rest."
        )
    if any(metric.name == "log_loss" for metric in study.metrics):
        text += (
            f" For log loss, probabilities were raised to at least {SMOOTHING_MASS:g} divided by "
            "the number of classes, and normalised."
        )
    if pooling := metric_notes.describe_pooling(study):
        text += f" {pooling}"
    if scaled := [metric_notes.get_metric_title(m) for m in study.metrics if m.has_units]:
        text += (
            f" Across datasets and in tests, {format_list(scaled)} was divided by that of the "
            "constant predictor."
        )
    return text


def _describe_seeds(study: Study) -> str:
    if not (count := metric_notes.format_seed_count(study)):
        return ""
    seeds = {r.method.seed for p in study.results for r in list_repetitions(p) if r.method.seeded}
    return (
        f"Randomized methods were run with {count} ({', '.join(map(str, sorted(seeds)))}), whose "
        "results were averaged before any rank or test. A method that failed on a dataset with "
        "one seed counted as failed there."
    )


def _describe_statistics(comparison: Comparison) -> str:
    tested = [group for group in comparison.kinds if group.tests_against_best]
    if not tested and not comparison.tests_against_reference:
        return ""
    reference = comparison.against or "the best of its kind"
    text = "Ranking and self-sizing methods were ranked separately. " * (len(tested) > 1)
    text += f"Each method was compared with {reference} at the {ALPHA:.0%} level by "
    if comparison.is_single_dataset:
        return (
            f"{text}the corrected resampled t-test (Nadeau and Bengio, 2003) over the folds, with "
            f"Holm's correction{'' if comparison.against else ' over all pairs'}."
        )
    text += "the two-sided Wilcoxon signed-rank test over the datasets, with Holm's correction"
    if not comparison.against and any(len(group.mean_ranks) > 2 for group in tested):
        text += "; a step-down Friedman test also had to reject"
    text += ". Elo ratings are from a Bradley-Terry fit to all pairs of methods of a kind"
    if len(comparison.datasets) >= MIN_BOOTSTRAP_DATASETS:
        text += f", with 95% intervals from {BOOTSTRAP_COUNT} bootstrap samples of the datasets"
    return f"{text}."


def _describe_unfinished(comparison: Comparison) -> str:
    cells = comparison.study.cells
    status = cells.status[cells.dataset.isin(comparison.datasets)]
    failed, skipped = status.isin(FAILURES).sum(), (status == "skipped").sum()
    unused = sorted(set(cells.dataset) - set(comparison.datasets))
    sentences = {
        f"Of {len(status):,} runs of a method on a dataset, {failed:,} failed and ranked last.": (
            failed
        ),
        f"A method has no rank where it was skipped ({format_count(skipped, 'run')}).": skipped,
        f"No method finished on {format_list(unused)}, which entered no rank or test.": len(unused),
    }
    return " ".join(sentence for sentence, count in sentences.items() if count)


def _describe_software(study: Study) -> str:
    versions: dict[str, set[str]] = defaultdict(set)
    for result in study.results:
        for repetition in list_repetitions(result):
            for package, version in repetition.provenance.versions.items():
                versions[package].add(version)
    packages = sorted(versions, key=lambda package: (package != "fsbench", package.lower()))
    listed = [f"{package} {'/'.join(sorted(versions[package]))}" for package in packages]
    return f"The results were computed with {format_list(listed)}." if listed else ""
