"""The same command computes only what is missing, and never shows what is stale."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib import metadata

import pytest
from studies import QUICK, assert_same_results, compute_study, write_files

from fsbench.harness.execute.selection import Select
from fsbench.harness.fingerprint import CodeFingerprinter

BASE = [*QUICK, "dataset=wine", "method=anova,mrmr"]


def list_executed_components(output, *overrides, **options):
    """The methods that select, and the evaluators that score, in a run."""
    log = []
    compute_study(output, *overrides, log=log, **options)
    return {task.component.config["_target_"].rpartition(".")[2] for task in log}


@pytest.mark.parametrize(
    ("change", "recomputed"),
    [
        ([], set()),
        (["engine.workers=1", "limits.seconds=99", "study=other", "method_seed=4"], set()),
        (["method=anova,mrmr,variance"], {"Variance", "Linear"}),
        (["method.bins=3"], {"MRMR", "Linear"}),
        (["evaluator=[linear,knn]"], {"KNN"}),
        (["stability.resamples=3"], {"ANOVA", "MRMR"}),
        (["seed=1"], {"ANOVA", "MRMR", "Linear"}),
    ],
)
def test_a_change_recomputes_exactly_what_it_touches(tmp_path, change, recomputed):
    compute_study(tmp_path, *BASE)
    assert list_executed_components(tmp_path, *BASE, *change) == recomputed


def test_a_subset_is_evaluated_once_whichever_methods_chose_it(tmp_path):
    log = []
    compute_study(tmp_path, *BASE, "method=anova,mrmr,all_features", "k=13", log=log)
    assert sum(not isinstance(task.step, Select) for task in log) == 3


def test_changed_data_under_the_same_name_is_recomputed(tmp_path):
    overrides = [*QUICK, "method=anova", "dataset=file", f"dataset.path={tmp_path}/t.csv"]
    kept = []
    for header in ("a,b", "b,a"):
        rows = "".join(f"{i % 2 + i / 100},{i * 7 % 11},{i % 2}\n" for i in range(40))
        (tmp_path / "t.csv").write_text(f"{header},y\n{rows}")
        kept += set(
            compute_study(tmp_path, *overrides, "dataset.target=y", "k=1").selections.feature
        )
    assert kept == ["a", "b"]


def test_an_edit_to_a_helper_that_a_method_imports_is_seen(tmp_path):
    files = {
        "method/edited.yaml": "_target_: edited_method.score",
        "edited_method.py": """
            def score(X, y):
                from edited_helper import SIGN
                return SIGN * X.var(axis=0)
        """,
    }
    kept = []
    for sign in ("1", "-1"):
        directory = write_files(tmp_path / "conf", files | {"edited_helper.py": f"SIGN = {sign}"})
        overrides = [*QUICK, "method=edited", "dataset=wine", "k=1", "engine.workers=1"]
        study = compute_study(tmp_path, *overrides, config_dir=directory, inline=False)
        kept += set(study.selections.feature)
    assert kept == ["proline", "nonflavanoid_phenols"]


def test_a_new_version_of_a_library_changes_the_fingerprint(tmp_path, monkeypatch):
    site = write_files(tmp_path / "site-packages", {"their_library.py": ""})
    write_files(tmp_path, {"uses_library.py": "import their_library"})
    monkeypatch.setattr(sys, "path", [str(tmp_path), str(site), *sys.path])
    found = []
    for version in ("1.0", "1.1"):
        metadata = f"Name: their_library\nVersion: {version}"
        write_files(site, {"their_library-0.dist-info/METADATA": metadata})
        found.append(CodeFingerprinter().fingerprint(["uses_library.score"]))
    assert [code.versions["their_library"] for code in found] == ["1.0", "1.1"]
    assert found[0].digest != found[1].digest


@pytest.mark.parametrize(("installer", "builds"), [("pip", 2), ("conda", 1)])
def test_a_helper_reinstalled_from_its_directory_is_seen(tmp_path, monkeypatch, installer, builds):
    site = write_files(tmp_path / "site-packages", {"own_library.py": ""})
    write_files(tmp_path, {"wraps_library.py": "import own_library"})
    monkeypatch.setattr(sys, "path", [str(tmp_path), str(site), *sys.path])
    found = set()
    for content, script in (("old", "here"), ("new", "here"), ("new", "elsewhere")):
        files = {
            "METADATA": "Name: own_library\nVersion: 1.0",
            "INSTALLER": installer,
            "direct_url.json": "{}",
            "RECORD": f"own_library.py,sha256={content},3\n../../bin/own,sha256={script},3",
        }
        write_files(site / "own_library-1.0.dist-info", files)
        found.add(CodeFingerprinter().fingerprint(["wraps_library.score"]).digest)
    assert len(found) == builds


def test_a_method_depends_on_the_libraries_that_it_uses_and_no_others():
    uses = {
        n: CodeFingerprinter().fingerprint([f"fsbench.methods.{n}"]).versions
        for n in ("SHAP", "MRMR")
    }
    assert {"shap", "numpy"} <= uses["SHAP"].keys()
    assert {"numba", "scikit-learn"} <= uses["MRMR"].keys()
    assert "shap" not in uses["MRMR"]


def test_no_result_depends_on_the_code_that_tracks_reports_or_downloads(tmp_path):
    versions = compute_study(tmp_path, *BASE).results[0].provenance.versions
    measuring = CodeFingerprinter().fingerprint(["fsbench.harness.execute.cell"]).versions
    assert not {"mlflow", "matplotlib", "openml", "distributed"} & {*versions, *measuring}


@pytest.mark.parametrize("damage", ["entries", "file", "truncated", "snapshot"])
def test_damage_to_the_cache_is_recomputed(tmp_path, damage):
    before = compute_study(tmp_path, *BASE)
    file = tmp_path / "cache" / "results.db"
    if damage == "entries":
        with closing(sqlite3.connect(file)) as database, database:
            for key, value in database.execute("SELECT key, value FROM entries").fetchall():
                flipped = value[:-1] + bytes([value[-1] ^ 1])
                database.execute("UPDATE entries SET value = ? WHERE key = ?", (flipped, key))
    elif damage == "snapshot":
        next((tmp_path / "cache" / "data").glob("[!.]*")).write_bytes(b"?")
        file.unlink()
    else:
        file.write_bytes(b"?" * 9000 if damage == "file" else file.read_bytes()[:5000])
    log = []
    assert_same_results(before, compute_study(tmp_path, *BASE, log=log))
    assert log and list_executed_components(tmp_path, *BASE) == set()


def test_a_cached_result_keeps_its_timing(tmp_path):
    first, second = (compute_study(tmp_path, *BASE).cells.runtime_s.tolist() for _ in range(2))
    assert first == second


def test_results_carry_the_commit_and_leave_the_repository_untouched(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"tracked": "1"}))
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "tracked"], ["commit", "-m", "first"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    index = (tmp_path / ".git" / "index").read_bytes()
    for content, dirty in (("1", False), ("22", True)):
        write_files(tmp_path, {"tracked": content})
        origin = compute_study(tmp_path / "out", *BASE).results[0].provenance
        assert (origin.commit, origin.dirty) == (head, dirty)
    assert origin.versions["fsbench"] == metadata.version("fsbench")
    assert (tmp_path / ".git" / "index").read_bytes() == index
    addable = subprocess.check_output([*git, "ls-files", "-o", "--exclude-standard"], text=True)
    assert addable.split() == ["out/cache/results.db"]
