"""The forest kernel and the methods built on trees, against their peers."""

from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits, make_classification, make_friedman1
from sklearn.feature_selection import RFE
from sklearn.inspection import permutation_importance
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fsbench import methods
from fsbench.methods.core.problem import as_problem
from fsbench.methods.models.boosting import compute_min_child_weight
from fsbench.methods.models.forest import RandomForest
from fsbench.methods.trees.boruta import TALL_DEPTH, TALL_ROWS
from fsbench.methods.trees.permutation import compute_score_decrease

from ..timing import Case, Peer, ReferenceMethod, load_real_dataset


@cache
def load_madelon():
    X, y = load_real_dataset("madelon")
    return X.to_numpy(float), pd.factorize(y, sort=True)[0], True


def load_wdbc():
    return *load_breast_cancer(return_X_y=True), True


def load_digit_images():
    return *load_digits(return_X_y=True), True


def make_ten_classes():
    return *make_classification(2000, 100, n_informative=20, n_classes=10, random_state=0), True


def make_friedman():
    return *make_friedman1(2000, 50, noise=1, random_state=0), False


def make_forest(classes, seed=0, package="sklearn", **settings: Any):
    ensemble = import_module(f"{package}.ensemble")
    if classes:
        return ensemble.RandomForestClassifier(n_jobs=1, random_state=seed, **settings)
    return ensemble.RandomForestRegressor(
        max_features=1 / 3, n_jobs=1, random_state=seed, **settings
    )


def compute_impurity(X, y, classes, seed=0, package="sklearn", trees=100):
    return make_forest(classes, seed, package, n_estimators=trees).fit(X, y).feature_importances_


def fit_intel_forest(X, y, classes):
    """The fit alone: asking it for importances is not timed."""
    return make_forest(classes, package="sklearnex").fit(X, y)


def permute_with_sklearn(
    train, held_out, y_train, y_held_out, classes, seed=0, repeats=1, trees=100
):
    model = make_forest(classes, seed, n_estimators=trees).fit(train, y_train)
    scoring = "neg_brier_score" if classes else "r2"
    return permutation_importance(
        model, held_out, y_held_out, scoring=scoring, n_repeats=repeats, random_state=seed
    ).importances_mean


def split_quarter(data):
    X, y, classes = data()
    return *train_test_split(X, y, test_size=0.25, random_state=0), classes


def permute_with_fsbench(train, held_out, y_train, y_held_out, classes):
    task = "classification" if classes else "regression"
    donors = np.random.default_rng(0).permutation(len(held_out))[None]
    problems = as_problem(train, y_train, task), as_problem(held_out, y_held_out, task)
    return compute_score_decrease(RandomForest(), *problems, donors, "brier", 0)


def permute_with_pyfru(train, held_out, y_train, y_held_out, classes):
    """The same training rows. It tests each tree on its out-of-bag rows, about as many."""
    import pyfru

    kind = pyfru.RandomForestClassifier if classes else pyfru.RandomForestRegressor
    tries = None if classes else -(-train.shape[1] // 3)
    model = kind(100, tries, save_forest=False, calculate_importance=True, seed=0, threads=1)
    target = pd.Series(y_train.astype(str), dtype="category") if classes else pd.Series(y_train)
    model.fit(pd.DataFrame(train).add_prefix("x"), target)
    # A column that no tree used gets NaN.
    return np.nan_to_num(np.asarray(model.importance(), float))


def run_boruta_py(X, y, classes, seed=0, depth=5, rounds=50, alpha=0.05, trees=100):
    from boruta import BorutaPy

    model = make_forest(classes, seed, max_depth=depth)
    # BorutaPy stops one round short of max_iter.
    settings = {"alpha": alpha, "two_step": False, "max_iter": rounds + 1, "random_state": seed}
    return np.flatnonzero(BorutaPy(model, n_estimators=trees, **settings).fit(X, y).support_)


def run_bankai(X, y, classes):
    import bankai_random_forest as trees
    from bankai_boruta import BankaiBoruta

    model = trees.BankaiRandomForestClassifier(max_depth=5, n_jobs=1)
    selector = BankaiBoruta(model, 100, two_step=False, max_iter=51, random_state=0)
    return np.flatnonzero(selector.fit(X, y).support_)


def fit_booster(X, y, classes, trees=50, bins=64):
    import xgboost

    kind = xgboost.XGBClassifier if classes else xgboost.XGBRegressor
    model = kind(n_estimators=trees, max_depth=4, max_bin=bins, n_jobs=1)
    if classes:
        _, y, counts = np.unique(y, return_inverse=True, return_counts=True)
        model.set_params(min_child_weight=compute_min_child_weight(counts))
    return model.set_params(importance_type="total_gain").fit(X, y)


def compute_gain(X, y, classes):
    return fit_booster(X, y, classes).feature_importances_


def compute_mean_shap(X, y, classes, seed=0, rows=256, **settings):
    import shap

    sample = X[np.random.default_rng(seed).permutation(len(X))[:rows]]
    values = shap.TreeExplainer(fit_booster(X, y, classes, **settings)).shap_values(sample)
    return np.abs(np.atleast_3d(values)).mean(axis=(0, 2))


def build_score_function(name, **settings):
    return lambda X, y, classes: getattr(methods, name)(**settings).fit(X, y).scores_


def compare_scores(ours, reference):
    reference = getattr(reference, "feature_importances_", reference)
    shared = np.intersect1d(np.argsort(-ours)[:5], np.argsort(-reference)[:5])
    return (
        f"correlation {np.corrcoef(ours, reference)[0, 1]:.3f}; {len(shared)} of the top 5 shared"
    )


def compare_subsets(ours, peer):
    return f"{len(ours)} and {len(peer)} confirmed, {len(np.intersect1d(ours, peer))} by both"


def make_forest_case(name, data, usual=8, fastest=2):
    peers = (
        Peer("scikit-learn", compute_impurity, usual),
        Peer("scikit-learn-intelex", fit_intel_forest, fastest),
    )
    return Case(
        f"Forest of 100 full trees, {name}",
        data,
        build_score_function("Forest", trees=100),
        peers,
        compare_scores,
    )


def make_permutation_case(name, data):
    peers = Peer("scikit-learn", permute_with_sklearn, 5), Peer("pyfru", permute_with_pyfru, 5)
    title = f"Forest and permutation importance, {name}"
    return Case(title, partial(split_quarter, data), permute_with_fsbench, peers, compare_scores)


def make_boruta_case(name, data, n_peers=2):
    def run_fsbench(X, y, classes):
        selector = methods.Boruta(trees=100, depth=5, rounds=50, alpha=0.05)
        return selector.fit(X, y).get_support(indices=True)

    peers = Peer("BorutaPy", run_boruta_py, 10), Peer("bankai-boruta", run_bankai, 10)
    title = f"Boruta, 100 trees of depth 5, 50 rounds, {name}"
    return Case(title, data, run_fsbench, peers[:n_peers], compare_subsets)


def make_library_cases(name, data):
    yield Case(
        f"XGBoost, {name}",
        data,
        build_score_function("XGBoost"),
        (Peer("XGBoost", compute_gain, 0.9),),
        compare_scores,
    )
    yield Case(
        f"SHAP, {name}",
        data,
        build_score_function("SHAP"),
        (Peer("shap", compute_mean_shap, 0.9),),
        compare_scores,
    )


CASES = [
    make_forest_case("Madelon", load_madelon),
    make_forest_case("wdbc", load_wdbc, 15, 4),
    make_forest_case("digits", load_digit_images),
    make_forest_case("10 classes, 2000 x 100", make_ten_classes),
    make_forest_case("regression, 2000 x 50", make_friedman),
    make_permutation_case("Madelon", load_madelon),
    make_permutation_case("digits", load_digit_images),
    make_permutation_case("regression, 2000 x 50", make_friedman),
    make_boruta_case("Madelon", load_madelon),
    make_boruta_case("digits", load_digit_images),
    # bankai-boruta takes classes only.
    make_boruta_case(
        "regression, 500 x 20", lambda: (*make_friedman1(500, 20, random_state=0), False), 1
    ),
    *make_library_cases("Madelon", load_madelon),
    *make_library_cases("digits", load_digit_images),
    *make_library_cases("regression, 2000 x 50", make_friedman),
]


def rank_by_score(measure) -> ReferenceMethod:
    return lambda X, y, classes, k, seed: np.argsort(-measure(X, y, classes, seed), kind="stable")


def compute_cart_scores(X, y, classes, seed):
    tree = DecisionTreeClassifier if classes else DecisionTreeRegressor
    return tree(random_state=seed).fit(X, y).feature_importances_


def compute_cv_decrease(X, y, classes, seed):
    ours = methods.Permutation()
    folds = (StratifiedKFold if classes else KFold)(ours.folds, shuffle=True, random_state=seed)
    losses = [
        permute_with_sklearn(X[a], X[b], y[a], y[b], classes, seed, ours.repeats, ours.trees)
        for a, b in folds.split(X, y)
    ]
    return np.mean(losses, axis=0)


def run_rfe_forest(X, y, classes, k, seed):
    """Our schedule: a fifth of the columns a round while many are left, then one at a time."""
    ours = methods.RFEForest()
    kept, dropped, fine = np.arange(X.shape[1]), [], ours.coarse_above
    while len(kept) > fine:
        importances = compute_impurity(X[:, kept], y, classes, seed, trees=ours.trees)
        order = kept[np.argsort(importances, kind="stable")]
        count = max(1, min(len(kept) // 5, len(kept) - fine))
        dropped.extend(order[:count])
        kept = np.sort(order[count:])
    model = make_forest(classes, seed, n_estimators=ours.trees)
    ranks = RFE(model, n_features_to_select=1).fit(X[:, kept], y).ranking_
    return np.r_[kept[np.argsort(ranks)], dropped[::-1]].astype(np.int64)


def run_boruta(X, y, classes, k, seed):
    ours = methods.Boruta()
    depth = TALL_DEPTH if len(y) > TALL_ROWS else None
    return run_boruta_py(X, y, classes, seed, depth, ours.rounds, ours.alpha, ours.trees)


REFERENCES: dict[str, ReferenceMethod] = {
    "cart": rank_by_score(compute_cart_scores),
    "forest": rank_by_score(partial(compute_impurity, trees=methods.Forest().trees)),
    "permutation": rank_by_score(compute_cv_decrease),
    "rfe_forest": run_rfe_forest,
    "xgboost": rank_by_score(lambda X, y, classes, seed: compute_gain(X, y, classes)),
    "shap": rank_by_score(compute_mean_shap),
    "boruta": run_boruta,
}
