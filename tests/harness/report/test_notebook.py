"""What a notebook shows for a study and for a fitted selector."""

import re
from base64 import b64decode
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from records import AWKWARD, make_cell, make_records
from sklearn.feature_selection import f_classif

from fsbench.core.metrics import METRICS
from fsbench.harness import FittedModel
from fsbench.harness.measure.study import Study
from fsbench.methods import ANOVA, FCBF, MRMR


def read_rows(html):
    rows = re.findall("(?s)<tr.*?</tr>", html[html.rindex("<table") :])
    cells = (re.findall("(?s)<td>(.*?)</td>", row) for row in rows)
    return [[unescape(cell) for cell in row] for row in cells if row]


def read_figure_texts(html):
    (svg,) = re.findall(r'<img [^>]*src="data:image/svg\+xml;base64,([^"]*)"', html)
    return set(ElementTree.fromstring(b64decode(svg)).itertext())


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 6)), columns=list(AWKWARD[5:11]))
    return X, X.iloc[:, 5] + 0.6 * X.iloc[:, 3] > 0


def test_a_study_shows_its_verdict_its_leaderboard_and_a_figure():
    study = Study("<s>", make_records(["anova", "<b>", "$x$"], 3))
    html = study._repr_html_()
    assert [row[0] for row in read_rows(html)] == list(study.summary.method)
    assert set(study.summary.method) <= read_figure_texts(html)
    assert f"Use {study.summary.method[0]}" in unescape(html) and "<s>" not in html
    assert "No cell finished" in Study("s", (make_cell("d", "a", "error"),))._repr_html_()


def test_a_selector_shows_its_features_best_first_with_their_scores(table):
    html = ANOVA(k=2).fit(*table)._repr_mimebundle_()["text/html"]
    scores = pd.Series(f_classif(*table)[0], table[0].columns).nlargest(2)
    assert [(row[1], float(row[3])) for row in read_rows(html)] == [
        (name, pytest.approx(score, rel=1e-3)) for name, score in scores.items()
    ]
    assert set(table[0].columns) <= read_figure_texts(html)
    assert "kept 2 of 6 features" in html and "<img src=x" not in html


@pytest.mark.parametrize("selector", [MRMR(k=2), FCBF()])
def test_a_selector_without_scores_shows_its_columns_once_fitted(selector, table):
    assert "kept" not in selector._repr_html_()
    html = selector.fit(table[0].to_numpy(), table[1])._repr_html_()
    assert {row[-2] for row in read_rows(html)} == set(selector.get_feature_names_out())
    assert "Column index" in read_figure_texts(html)


@pytest.mark.parametrize("names", [["<b>", "$x$"], []])
def test_a_fitted_model_shows_its_score_and_each_features_frequency(names):
    frequencies, copies = dict.fromkeys(names, 0.7), {name: ["<i>"] for name in names}
    scores = -2.0, (-3.0, -1.5), 1.0, (0.5, 1.5)
    model = FittedModel(
        None, METRICS["rmse"], "anova", "knn", names, frequencies, copies, *scores, "shuffled", []
    )
    html = model._repr_html_()
    assert "rmse: 2.000 (95% interval 1.500 to 3.000)" in html and "<i>" not in html
    assert read_rows(html) == [[name, "0.7", "<i>"] for name in names]
    assert set(names) <= read_figure_texts(html) if names else "<img" not in html
