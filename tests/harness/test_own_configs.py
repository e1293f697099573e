"""A user's method, evaluator or dataset is one YAML file."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.feature_selection import RFE, SelectFromModel, SelectKBest, f_classif
from sklearn.tree import DecisionTreeClassifier
from studies import QUICK, compute_study, write_files

from fsbench.harness import UsageError, make_method

TREE = "{_target_: sklearn.tree.DecisionTreeClassifier}"
FILES = {
    "method/kbest.yaml": "_target_: sklearn.feature_selection.SelectKBest",
    "method/their_rfe.yaml": f"""
        _target_: sklearn.feature_selection.RFE
        estimator: {TREE}
        step: 3
    """,
    "method/from_model.yaml": f"""
        _target_: sklearn.feature_selection.SelectFromModel
        estimator: {TREE}
    """,
    "method/from_model_ranked.yaml": f"""
        _target_: sklearn.feature_selection.SelectFromModel
        kind: ranking
        estimator: {TREE}
    """,
    "method/their_forward.yaml": f"""
        _target_: sklearn.feature_selection.SequentialFeatureSelector
        estimator: {TREE}
        cv: 2
    """,
    "method/coefficients.yaml": """
        _target_: sklearn.linear_model.RidgeClassifier
        encoding: standardised
        class_weight: {0: 1, 1: 2}
    """,
    "method/function.yaml": "_target_: sklearn.feature_selection.f_classif",
    "method/spread.yaml": "_target_: own_scores.spread\npower: 1",
    "method/chooser.yaml": "_target_: own_scores.choose",
    "method/contrary.yaml": "_target_: own_scores.Contrary\nsize: count",
    "method/on_frame.yaml": "_target_: own_scores.on_frame\nencoding: frame",
    "method/boruta_py.yaml": """
        _target_: boruta.BorutaPy
        kind: self-sizing
        estimator: {_target_: sklearn.ensemble.RandomForestClassifier, max_depth: 3}
        n_estimators: 8
        max_iter: 12
    """,
    "method/rebate.yaml": "_target_: skrebate.ReliefF\nn_neighbors: 5",
    "method/mrmr_five.yaml": "defaults: [mrmr, _self_]\nbins: 5",
    "evaluator/bayes.yaml": "_target_: sklearn.naive_bayes.GaussianNB",
    "dataset/iris.yaml": "_target_: sklearn.datasets.load_iris",
    "dataset/blobs.yaml": "_target_: sklearn.datasets.make_classification\nrandom_state: 0",
    "own_scores.py": """
        import numpy as np

        def spread(X, y, power):
            return np.abs(X[y == 0].mean(0) - X[y == 1].mean(0)) ** power / X.std(0)

        def on_frame(X, y):
            return X.dtypes == "category"

        def choose(X, y, k):
            return np.argsort(-spread(X, y, 1))[:k]

        class Contrary:
            def __init__(self, count=1):
                self.count = count

            def fit(self, X, y):
                self.scores_ = -spread(X, y, 1)

            def get_support(self):
                return self.scores_ <= np.sort(self.scores_)[self.count - 1]
    """,
}
USER_METHODS = [name[7:-5] for name in FILES if name.startswith("method/")]


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("own configs é"), FILES)


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("kbest", SelectKBest(k=4)),
        ("function", SelectKBest(f_classif, k=4)),
        ("their_rfe", RFE(DecisionTreeClassifier(random_state=0), n_features_to_select=4, step=3)),
        ("from_model", SelectFromModel(DecisionTreeClassifier(random_state=0))),
    ],
)
def test_selects_what_it_selects_alone(own, name, reference):
    X, y = load_wine(return_X_y=True)
    ours = make_method(name, k=4, random_state=0, config_dir=own).fit(X, y)
    assert ours.get_support().tolist() == reference.fit(X, y).get_support().tolist()


def test_each_runs_on_missing_and_nominal_values_and_finds_the_signal(own, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(90, 3)), columns=list("abc")).mask(
        rng.random((90, 3)) < 0.1
    )
    frame["colour"] = rng.choice(["red", "green", "blue"], 90)
    frame["y"] = frame["colour"] == "green"
    overrides = [
        *QUICK,
        f"method={','.join(USER_METHODS)}",
        "dataset.target=y",
        "k=1",
        "curve=[1,2]",
    ]
    study = compute_study(tmp_path, *overrides, data=frame, config_dir=own)
    assert study.cells.status.tolist() == ["ok"] * len(USER_METHODS), study.cells.reason.tolist()
    assert study.cells.score.min() > 0.95
    sized = {r.method.name for r in study.results if r.method.kind == "self-sizing"}
    assert sized == {"from_model", "boruta_py"}
    assert set(study.cells.subset_size[~study.cells.method.isin(sized)]) == {1}


def test_a_classifier_is_skipped_on_regression(own, tmp_path):
    overrides = [*QUICK, "method=kbest,their_rfe,function", "dataset=diabetes"]
    cells = compute_study(tmp_path, *overrides, config_dir=own).cells
    assert set(cells.status) == {"skipped"}
    assert cells.reason.str.contains("classification only").all()


def test_own_evaluator_and_datasets(own, tmp_path):
    overrides = [*QUICK, "method=anova", "dataset=iris,blobs", "evaluator=[bayes,knn]"]
    study = compute_study(tmp_path, *overrides, config_dir=own)
    assert set(study.folds.evaluator) == {"bayes", "knn"}
    assert study.cells.n_features.tolist() == [4, 20]
    assert "petal width (cm)" in set(study.selections.feature)


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("method/mrmr.yaml", "_target_: os.getcwd", "name of a built-in method"),
        ("method/bad.yaml", "_target_: nowhere.Thing", "cannot import nowhere.Thing"),
        ("method/bad.yaml", "_target_: collections.Counter", "has no fit and is no function"),
        ("method/bad.yaml", "_target_: math.pi", "has no fit and is no function"),
        ("method/bad.yaml", "_target_: __main__.Mine", "Move it to a module"),
        ("method/bad.yaml", "_target_: selectors.Mine", "Python has its own selectors"),
        ("method/bad.yaml", "defaults: [mrmr, _self_]\nbins: -3", "bins must"),
        ("method/bad.yaml", "defaults: [mrmr, _self_]\ntasks: [regression]", "not fsbench's"),
        ("method/bad.yaml", "summary: nothing", "needs a _target_"),
        ("method/bad.yaml", "_target_: [unclosed", "configuration is wrong"),
        ("method/bad.yaml", "_target_: sklearn.svm.SVC\nkind: best", "kind must be ranking"),
        ("method/bad.yaml", "_target_: sklearn.svm.SVC\nwidth: 3", "unexpected keyword.*width"),
    ],
)
def test_a_bad_config_is_refused_before_any_work(tmp_path, file, text, message):
    directory = write_files(tmp_path / "conf", {file: text})
    with pytest.raises(UsageError, match=message):
        compute_study(tmp_path / "out", "method=bad", "dataset=wine", config_dir=directory)
    assert not (tmp_path / "out").exists()


def test_a_module_of_an_earlier_config_directory_is_forgotten(tmp_path):
    X, y = load_wine(return_X_y=True)
    best = []
    for name, sign in (("up", 1), ("down", -1)):
        score = f"def score(X, y): return {sign} * X.var(0)"
        files = {"method/mine.yaml": "_target_: same_name.score", "same_name.py": score}
        best += [
            make_method("mine", config_dir=write_files(tmp_path / name, files)).fit(X, y).order_[0]
        ]
    assert best == [12, 7]


def test_a_selector_keeps_its_own_choice_whatever_its_scores_say(own):
    X, y = load_wine(return_X_y=True)
    contrary, chooser = (
        make_method(n, k=4, config_dir=own).fit(X, y) for n in ("contrary", "chooser")
    )
    assert contrary.get_support().tolist() == chooser.get_support().tolist()


def test_a_columns_unit_does_not_decide_its_rank_by_coefficient(tmp_path):
    files = {"method/least_squares.yaml": "_target_: sklearn.linear_model.LinearRegression"}
    X = np.random.default_rng(0).normal(size=(50, 3))
    ranker = make_method("least_squares", config_dir=write_files(tmp_path, files))
    assert ranker.fit(X * [1000, 1, 1], X @ [3, 2, 1]).order_.tolist() == [0, 1, 2]


@pytest.mark.parametrize("first", [0, 1])
def test_class_1_is_the_later_label_whichever_comes_first(tmp_path, first):
    score = "def score(X, y): return X[y == 1].mean(0) - X[y == 0].mean(0)"
    write_files(
        tmp_path, {"method/raised.yaml": "_target_: one_sided.score", "one_sided.py": score}
    )
    y = (np.arange(40) + first) % 2
    frame = pd.DataFrame({"up": y, "down": 1 - y, "y": np.array(["2", "10"])[y]})
    overrides = [*QUICK, "method=raised", "k=1", "dataset.target=y"]
    study = compute_study(tmp_path / "out", *overrides, data=frame, config_dir=tmp_path)
    assert set(study.selections.feature) == {"up"}


def test_a_misspelt_setting_in_an_experiment_is_refused(tmp_path):
    write_files(tmp_path, {"experiment/typo.yaml": "# @package _global_\nprotocol: {fold: 10}"})
    with pytest.raises(UsageError, match=r"nearest is 'protocol.folds'"):
        compute_study(tmp_path / "out", "experiment=typo", config_dir=tmp_path)


ANSWERS = """
    import numpy as np
    import pandas as pd

    def spread(X):
        return pd.DataFrame(X).var().sort_values(ascending=False)

    def names(X, y, k): return list(spread(X).index[:k])
    def whole_ranking(X, y, k): return spread(X).index.to_numpy()
    def as_set(X, y, k): return set(spread(X).index[:k])
    def sorted_scores(X, y): return spread(X)
    def best_scores(X, y): return spread(X)[:5]
    def sorted_mask(X, y, k): return spread(X).rank(ascending=False) <= k

    def too_few(X, y, k): return [12]
    def scores_for_indices(X, y, k): return X.var(axis=0)
    def from_one(X, y, k): return [13, 5, 4]
    def undefined(X, y): return np.full(X.shape[1], np.nan)
"""


def write_answer_config(directory, function, encoding="numbers"):
    config = f"_target_: own_answers.{function}\nencoding: {encoding}"
    write_files(directory, {"method/mine.yaml": config, "own_answers.py": ANSWERS})
    return make_method("mine", k=3, config_dir=directory).fit(*load_wine(return_X_y=True))


@pytest.mark.parametrize("encoding", ["numbers", "frame"])
@pytest.mark.parametrize(
    "form", ["names", "whole_ranking", "as_set", "sorted_scores", "best_scores", "sorted_mask"]
)
def test_each_form_of_an_answer_keeps_the_columns_that_it_means(tmp_path, form, encoding):
    order = write_answer_config(tmp_path, form, encoding).order_[:3].tolist()
    assert sorted(order) == [3, 4, 12]
    assert order == [12, 4, 3] or form in ("as_set", "sorted_mask")


@pytest.mark.parametrize(
    ("form", "message"),
    [("scores_for_indices", "none of the 13"), ("from_one", "kept 13"), ("undefined", "NaN")],
)
def test_an_answer_that_names_no_column_is_refused(tmp_path, form, message):
    with pytest.raises(ValueError, match=message):
        write_answer_config(tmp_path, form)


def test_a_selection_that_had_to_be_filled_up_says_so(tmp_path):
    assert write_answer_config(tmp_path, "too_few").note_ == "k: asked for 3 features, it kept 1"


def test_an_evaluator_that_draws_from_the_global_generator_is_reproducible(tmp_path):
    guesser = """
        import numpy as np

        class Guesser:
            def fit(self, X, y): return self
            def predict(self, X): return np.random.normal(150, 50, len(X))
    """
    write_files(
        tmp_path, {"evaluator/guess.yaml": "_target_: guesser.Guesser", "guesser.py": guesser}
    )
    overrides = [*QUICK, "dataset=diabetes", "evaluator=guess"]
    scores = [
        compute_study(tmp_path / methods[-3:], *overrides, f"method={methods}", config_dir=tmp_path)
        .cells.set_index("method")
        .score["anova"]
        for methods in ("anova", "anova,variance")
    ]
    assert scores[0] == scores[1]
