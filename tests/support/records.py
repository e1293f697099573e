"""Seeded, plausible `CellResult`s, for tests of everything that reads results."""

import math
from dataclasses import replace

import numpy as np

from fsbench.harness.results import CellResult, DatasetInfo, Fold, MethodInfo, Protocol, Provenance

AWKWARD = (
    "mass[kg]",
    "age<30",
    "=1+1",
    "<b>",
    "a_b%",
    "o'brien",
    "größe",
    "[red]x[/]",
    r"$\frac{$ & #~^",
    "a|b *c* `d`",
    "</script><img src=x onerror=alert(1)>",
    '@two\nlines, "quoted"',
    ":smile: 基因 Δ",
)
_FAMILIES = {
    "filter": "anova mrmr correlation_pruning* chi2 variance pearson spearman mutual_info "
    "mutual_info_knn mutual_info_kde gain_ratio symmetric_uncertainty laplacian jmi cmim cfs* "
    "fcbf* markov_blanket* relieff",
    "relevance": "relevance* relevance_exact* relevance_mdl*",
    "wrapper": "boruta* forward backward genetic* rfe rfe_forest rfecv* loco boruta_shap*",
    "embedded": "lasso* elastic_net* logistic_l1* stability_selection* cart forest xgboost "
    "permutation shap",
    "hybrid": "two_stage",
}
_METHODS = {"all_features": ("baseline", "self-sizing"), "random": ("baseline", "ranking")} | {
    name.rstrip("*"): (family, "self-sizing" if name.endswith("*") else "ranking")
    for family, names in _FAMILIES.items()
    for name in names.split()
}
PROTOCOL = Protocol(evaluators={name: {"_target_": name} for name in ("linear", "knn", "forest")})
PROVENANCE = Provenance({"fsbench": "0.1.0", "numpy": "2.0.0"}, ("laptop",), "0123abc")


def make_method_info(label, kind=None):
    name = label.partition("(")[0]
    family, usual = _METHODS.get(name, ("filter", "ranking"))
    return MethodInfo(label, name, family, kind or usual, {"_target_": name})


def make_cell(
    dataset, method, compute_scores, *, task="classification", kind=None, chance=0.5, **fold
):
    """A cell with just these fold scores. One number stands for five folds; text is a status."""
    info = DatasetInfo(dataset, task, 100, 10, n_classes=2 * (task == "classification"))
    result = CellResult(f"{dataset}/{method}", info, make_method_info(method, kind), PROTOCOL, "ok")
    if isinstance(compute_scores, str):
        return replace(result, status=compute_scores, reason=f"the reason for {compute_scores}")
    features = tuple(f"x{i}" for i in range(10 if method == "all_features" else 3))
    fold = {"features": features, "runtime_s": 0.01, "n_train": 80, "n_test": 20} | fold
    folds = tuple(
        Fold(scores={"linear": _make_metrics(task, float(score))}, random_score=chance, **fold)
        for score in ([compute_scores] * 5 if np.isscalar(compute_scores) else compute_scores)
    )
    return replace(result, folds=folds, draws=(fold["features"],) * 3, provenance=PROVENANCE)


def make_records(methods=6, datasets=4, *, seed=0, failures=0.0, awkward=False, protocol=PROTOCOL):
    """Every method on every dataset. Each is a count (up to 43 methods) or a list of names.

    The first two methods of a count are the baselines. Every fourth dataset is a regression, on
    which logistic_l1 is skipped, and every second one has a known truth. `failures` is the share
    of cells that do not finish; `awkward` puts markup into every kind of name.
    """
    rng = np.random.default_rng(seed)
    if isinstance(methods, int):
        methods = list(_METHODS)[:methods]
    if isinstance(datasets, int):
        datasets = [f"data{i}" + "_of_long_name" * (i % 7 == 5) for i in range(datasets)]
    if awkward:
        methods, datasets = [*methods, *AWKWARD], [*datasets, *AWKWARD]
    habits = {name: (rng.uniform(0.3, 6), 10 ** rng.uniform(-3.5, 0.5)) for name in methods}
    results = []
    for i, name in enumerate(datasets):
        p = int(10 ** rng.uniform(1.2, 2.3))
        names = (*AWKWARD[: p * awkward], *(f"feature {j}" for j in range(p)))[:p]
        task, classes = ("regression", 0) if i % 4 == 3 else ("classification", 2)
        relevant = names[:4] if i % 2 else None
        n = int(rng.integers(20, 400)) * 5
        info = DatasetInfo(name, task, n, p, 0, classes, f"{i:064x}", "made up", relevant=relevant)
        top = rng.uniform(0.65, 0.95)
        for label in methods:
            method = make_method_info(label)
            key = f"{seed}-{len(results)}"
            result = CellResult(key, info, method, protocol, "ok", provenance=PROVENANCE)
            if label == "logistic_l1" and task == "regression":
                result = replace(result, status="skipped", reason="needs classes")
            elif rng.random() < failures:
                status = str(rng.choice(["timeout", "memory", "error"]))
                reason = " ".join(AWKWARD) if awkward else f"a made-up {status}"
                result = replace(result, status=status, reason=reason, traceback=reason)
            else:
                result = _simulate_result(result, names, top, *habits[label], rng)
            results.append(result)
    return tuple(results)


def _simulate_result(result, names, top, skill, seconds, rng):
    """Simulate a method that sees the worth of each feature through noise."""
    dataset, method, protocol = result.dataset, result.method, result.protocol
    p = len(names)
    worth = 0.6 ** np.arange(p) * 0.4
    floor = 0.5 if dataset.task == "classification" else 0.0
    skill = 0 if method.name == "random" else skill * rng.uniform(0.6, 1.4)
    k = protocol.k if isinstance(protocol.k, int) else math.ceil(math.sqrt(p))
    sizes = [size for size in (1, 2, 4, 8, 16, 32, 64) if size < p] * (method.kind == "ranking")

    def select_features():
        order = np.argsort(-(skill * np.sqrt(worth) * 3 + rng.normal(size=p)))
        if method.name == "all_features":
            return order, p
        return order, k if method.kind == "ranking" else min(p, rng.poisson(skill + k / 2))

    def compute_scores(fraction):
        level = floor + (top - floor) * math.sqrt(fraction)
        return {name: min(1.0, level + rng.normal(0, 0.015)) for name in protocol.evaluators}

    folds = []
    for _ in range(protocol.folds * protocol.repeats):
        order, size = select_features()
        hits = float(np.mean(order[:4] < 4)) if dataset.relevant else None
        folds.append(
            Fold(
                tuple(names[j] for j in order[:size]),
                seconds * p / 30 * rng.uniform(0.9, 1.1),
                dataset.n_rows * 4 // 5,
                dataset.n_rows // 5,
                {
                    n: _make_metrics(dataset.task, s)
                    for n, s in compute_scores(worth[order[:size]].sum()).items()
                },
                floor + (top - floor) * (size / p) ** 0.65,
                {size: compute_scores(worth[order[:size]].sum()) for size in sizes},
                hits,
                hits,
            )
        )
    draws = [select_features() for _ in range(protocol.resamples)]
    draws = tuple(tuple(names[j] for j in order[:size]) for order, size in draws)
    return replace(result, folds=tuple(folds), draws=draws)


def _make_metrics(task, score):
    if task == "regression":
        return {"score": score, "r2": score, "rmse": 10 * math.sqrt(abs(1 - score))}
    better = score + (1 - score) / 10
    return {"score": score, "accuracy": better, "balanced_accuracy": score, "roc_auc": better}
