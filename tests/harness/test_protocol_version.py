"""Which cells compare: the protocol's key, its version, and the evaluators' code."""

from dataclasses import dataclass, replace

import pytest
from records import PROTOCOL, make_cell
from studies import compute_study

from fsbench.harness.gate.replay import extract_gate_settings
from fsbench.harness.results import PROTOCOL_VERSION, Protocol, Provenance
from fsbench.harness.track.comparability import select_comparable

STUDY = ["method=anova", "dataset=wine,diabetes,monk1", "k=3", "noise=0.2", "curve=[1]"]
STUDY += ["protocol.folds=3", "protocol.repeats=2", "stability.resamples=3"]
STUDY += ["evaluator=[linear,knn,forest,tree]"]
COLUMNS = ["score.linear", "score.knn", "score.forest", "score.tree", "lift", "stability"]
# Never edit a version's scores. If they change, raise PROTOCOL_VERSION and add its entry.
GOLDEN_SCORES = {
    1: {
        "wine": [0.936433, 0.934944, 0.938386, 0.866017, 0.136278, 1.0],
        "diabetes": [0.454031, 0.34004, 0.376987, -0.098686, 0.238525, 0.703704],
        "monk1": [0.75, 0.777778, 0.766204, 0.777778, 0.183449, 0.644444],
    },  # From release 0.3.0.
}


def test_scores_are_those_of_the_protocol_version(tmp_path):
    study = compute_study(tmp_path, *STUDY)
    assert {result.provenance.protocol_version for result in study.results} == {PROTOCOL_VERSION}
    for dataset, expected in GOLDEN_SCORES[PROTOCOL_VERSION].items():
        actual = study.cells.set_index("dataset").loc[dataset, COLUMNS].tolist()
        assert actual == pytest.approx(expected, abs=1e-5), dataset


def test_new_field_counts_only_when_it_is_not_at_its_default():
    @dataclass(frozen=True)
    class ExtendedProtocol(Protocol):
        new_field: int = 0

    default = ExtendedProtocol(**vars(PROTOCOL))
    assert (default.key, extract_gate_settings(default)) == (
        PROTOCOL.key,
        extract_gate_settings(PROTOCOL),
    )
    changed = replace(default, new_field=1)
    assert changed.key != PROTOCOL.key
    assert extract_gate_settings(changed) == extract_gate_settings(PROTOCOL) | {"new_field": "1"}


@pytest.mark.parametrize(
    ("target", "change", "is_merged"),
    [
        ("fsbench.methods.models.knn.KNN", {"measuring": "edited"}, True),
        ("fsbench.methods.models.knn.KNN", {"versions": {"scikit-learn": "1.8.0"}}, True),
        ("fsbench.methods.models.knn.KNN", {"protocol_version": 2}, False),
        ("fsbench.methods.models.knn.KNN", {"versions": {"fsbench": "0.2.0"}}, False),
        ("sklearn.svm.SVC", {"measuring": "edited", "versions": {"scikit-learn": "1.9.2"}}, True),
        ("sklearn.svm.SVC", {"versions": {"scikit-learn": "1.8.0"}}, False),
        ("mine.Model", {}, True),
        ("mine.Model", {"measuring": "edited"}, False),
    ],
)
def test_earlier_cell_is_merged_only_if_it_was_scored_alike(target, change, is_merged):
    protocol = replace(PROTOCOL, evaluators={"model": {"_target_": target}})
    origin = Provenance({"scikit-learn": "1.9.1"}, measuring="original")
    current = replace(make_cell("a", "mrmr", 0.9), protocol=protocol, provenance=origin)
    earlier = replace(
        make_cell("a", "anova", 0.8), protocol=protocol, provenance=replace(origin, **change)
    )
    assert select_comparable([current], [earlier]) == [earlier] * is_merged


def test_pooled_cell_is_not_merged_with_unpooled_cells_of_its_dataset(tmp_path):
    settings = ["method=anova", "dataset=diabetes", "k=1", "curve=[]", "evaluator=linear"]
    settings += ["protocol.folds=150", "protocol.repeats=1", "stability.resamples=2"]
    (pooled,) = compute_study(tmp_path, *settings).results
    earlier = replace(pooled, method=replace(pooled.method, label="other"))
    unpooled = replace(earlier, provenance=replace(earlier.provenance, is_pooled=False))
    assert select_comparable([pooled], [earlier]) == [earlier]
    assert select_comparable([pooled], [unpooled]) == []


def test_cells_are_not_merged_after_an_evaluators_file_has_changed(tmp_path):
    path = tmp_path / "alpha.txt"
    (tmp_path / "evaluator").mkdir()
    (tmp_path / "evaluator" / "filed.yaml").write_text("_target_: filed_ridge.FiledRidge")
    (tmp_path / "filed_ridge.py").write_text(
        "from pathlib import Path\n"
        "from sklearn.linear_model import Ridge\n"
        "class FiledRidge(Ridge):\n"
        "    def fit(self, X, y):\n"
        f"        self.alpha = float(Path({str(path)!r}).read_text())\n"
        "        return super().fit(X, y)\n"
    )

    def compute_cells(method):
        settings = [f"method={method}", "dataset=diabetes", "evaluator=filed", "curve=[]"]
        settings += ["protocol.folds=2", "protocol.repeats=1", "stability.resamples=2"]
        return list(compute_study(tmp_path, *settings, config_dir=tmp_path, inline=False).results)

    path.write_text("1")
    earlier = compute_cells("anova")
    assert select_comparable(compute_cells("random"), earlier) == earlier
    path.write_text("1000")
    assert select_comparable(compute_cells("random"), earlier) == []
