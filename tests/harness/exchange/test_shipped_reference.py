"""The shipped reference file is current. If a test here fails, regenerate it:

python -m fsbench.harness.exchange.regenerate
"""

import lzma
import re
from dataclasses import replace

import pandas as pd
import pytest
from records import make_cell
from studies import METHODS, compute_study

from fsbench.datasets import from_file
from fsbench.harness import UsageError
from fsbench.harness.exchange.matching import list_differences
from fsbench.harness.exchange.reference import REFERENCE_FILE, identify_method, read_reference
from fsbench.harness.exchange.regenerate import REFERENCE_MACHINE, build_reference
from fsbench.harness.plan.plan import plan_study
from fsbench.harness.plan.repository import ConfigRepository
from fsbench.harness.plan.sweep import expand_sweep
from fsbench.harness.results import PROTOCOL_VERSION


@pytest.fixture(scope="module")
def reference():
    return read_reference()


@pytest.fixture(scope="module")
def planned_cells(tmp_path_factory):
    """Every built-in method under the preset's protocol, on a dataset that needs no download."""
    output = tmp_path_factory.mktemp("plan")
    return plan_study(["experiment=reference", "dataset=wine", f"output={output}"]).cells


def test_file_has_every_built_in_method_on_every_dataset(reference):
    (point,) = expand_sweep(ConfigRepository(), ["experiment=reference"])
    ids = [str(choice.config["id"]) for choice in point.datasets]
    assert len(ids) >= 10
    assert {result.dataset.task for result in reference.results} == {"classification", "regression"}
    assert {result.method.label for result in reference.results} == set(METHODS)
    actual = [(result.method.label, result.dataset.id) for result in reference.results]
    assert sorted(actual) == sorted((method, id) for method in METHODS for id in ids)


def test_file_has_the_current_protocol_and_method_defaults(reference, planned_cells):
    identities = {cell.method.label: identify_method(cell.method) for cell in planned_cells}
    for result in reference.results:
        assert result.protocol.settings == planned_cells[0].protocol.settings
        assert result.provenance.protocol_version == PROTOCOL_VERSION
        assert identify_method(result.method) == identities[result.method.label]


def test_current_code_reproduces_a_reference_cell(reference, tmp_path):
    """scikit-learn's wdbc differs from OpenML's in six last digits, which reseeds a forest."""
    (expected,) = reference.only(["all_features"], ["wdbc"]).results
    overrides = ["method=all_features", "dataset=wdbc", "evaluator=[linear,knn]"]
    (actual,) = compute_study(tmp_path, *overrides).results
    assert actual.dataset.folds_digest == expected.dataset.folds_digest
    for actual_fold, fold in zip(actual.folds, expected.folds, strict=True):
        for evaluator, metrics in actual_fold.scores.items():
            assert metrics == pytest.approx(fold.scores[evaluator], abs=1e-5), evaluator


def test_real_datasets_match_the_file_from_arff_and_parquet(reference, data_dir, tmp_path):
    """Each file is read as a user's own, so this also covers the inference of its split."""
    catalog = pd.read_csv(data_dir / "catalog.csv", dtype=str, index_col="openml_id")
    pairs = [
        (expected, from_file(path, target=row["target"]))
        for expected in reference.only(["anova"]).results
        for row in [catalog.loc[expected.dataset.id]]
        for path in (data_dir / row["file"], *data_dir.glob(f"openml/datasets/{row.name}/*.pq"))
    ]
    plan = plan_study(["method=anova", f"output={tmp_path}"], data=[data for _, data in pairs])
    assert len(plan.cells) > len({result.dataset.id for result in reference.results})
    for (expected, _), cell in zip(pairs, plan.cells, strict=True):
        assert list_differences(replace(expected, dataset=cell.data.info), expected) == []


def test_file_is_small_and_names_no_machine(reference):
    assert REFERENCE_FILE.stat().st_size < 5_000_000
    assert {name for r in reference.results for name in r.provenance.machines} == {
        REFERENCE_MACHINE
    }
    text = lzma.decompress(REFERENCE_FILE.read_bytes()).decode()
    assert re.findall(r"""://|localhost|\b127\.0\.0\.1\b|["' =]/\w+/""", text) == []


def test_failed_cell_is_never_shipped():
    with pytest.raises(UsageError, match=r"anova on data \(timeout"):
        build_reference([make_cell("data", "anova", "timeout")])
