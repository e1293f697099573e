import numpy as np
import pytest
from sklearn.linear_model import Ridge, RidgeClassifier
from wrapper_data import make_mixed_data

from fsbench.methods.core.folds import make_folds
from fsbench.methods.core.problem import as_problem
from fsbench.methods.core.scoring import compute_score, predict_or_use_prior
from fsbench.methods.models.estimator import as_model
from fsbench.methods.models.knn import KNN
from fsbench.methods.wrappers import scorer as module
from fsbench.methods.wrappers.scorer import SubsetScorer


def make_scorer(problem, model):
    return SubsetScorer(problem, model, neighbours=5, folds=3, seed=0)


def score_by_refitting(problem, model, kept):
    subset = problem.select_columns(kept)
    parts = [map(subset.select_rows, rows) for rows in make_folds(problem, 3, 0)]
    return np.mean(
        [compute_score(a, b.y, predict_or_use_prior(model, a, b.table, 0)) for a, b in parts]
    )


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("name", ["knn", "linear", "estimator"])
@pytest.mark.parametrize(("n", "kept"), [(100, [0, 1, 4, 6]), (100, [2]), (24, [0, *range(2, 18)])])
def test_every_path_scores_as_a_plain_loop_does(classes, name, n, kept, monkeypatch):
    monkeypatch.setattr(module, "BATCH_CELLS", 300)
    kept, p = np.array(kept), max(8, kept[-1] + 3)
    problem = as_problem(*make_mixed_data(n, p, classes))
    ridge = RidgeClassifier(class_weight="balanced") if classes else Ridge()
    scorer = make_scorer(problem, ridge if name == "estimator" else name)
    model = KNN() if name == "knn" else as_model(ridge)
    others = np.setdiff1d(np.arange(p), kept)
    assert scorer.score(kept) == pytest.approx(score_by_refitting(problem, model, kept))
    expected = [
        score_by_refitting(problem, model, np.setxor1d(kept, [c])) for c in (*kept, *others)
    ]
    assert [*scorer.score_removals(kept), *scorer.score_additions(kept, others)] == pytest.approx(
        expected
    )


@pytest.mark.parametrize("model", ["knn", "linear"])
def test_a_group_stays_on_one_side_so_that_recognising_it_adds_no_score(model):
    rng, groups = np.random.default_rng(0), np.arange(60).repeat(8)
    X, y, everything = rng.normal(size=(60, 80))[groups], groups % 2, np.arange(80)
    assert make_scorer(as_problem(X, y), model).score(everything) > 0.9
    assert make_scorer(as_problem(X, y, groups=groups), model).score(everything) < 0.7
