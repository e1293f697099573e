"""A result of a user's code is reused only if all that the code read is unchanged."""

import os
import random
import sys

import pandas as pd
import pytest
from sklearn.datasets import load_wine
from studies import QUICK, assert_same_results, compute_study, write_files

from fsbench.harness import UsageError, make_method
from fsbench.harness.execute.runner import Runner
from fsbench.harness.execute.selection import Select
from fsbench.harness.fingerprint import CodeFingerprinter
from fsbench.harness.user_modules import isolate_user_modules

SMALL = [*QUICK, "dataset=wine", "k=1", "engine.workers=1"]
COLUMNS = load_wine().feature_names
HEADER = """
import ctypes, functools, glob, importlib, os, pathlib, sqlite3, subprocess, sys
import numpy as np, pandas as pd
HERE = pathlib.Path(__file__).parent
FILE = str(HERE / "column.txt")
"""
SCORE = """
def score(X, y):
    return 1.0 * (np.isclose(X.mean(0), MEANS[int({expression})], rtol=0.2))
"""
TRACEABLE = {
    "open": "open(FILE).read()",
    "relative_path": "open('conf/column.txt').read()",
    "numpy": "np.loadtxt(FILE)",
    "pandas": "pd.read_csv(FILE, header=None).iloc[0, 0]",
    "pandas_strings": "pd.Series([open(FILE).read()]).str.upper().astype(str)[0]",
    "variable": "os.environ['COLUMN']",
    "environment_copy": "dict(os.environ)['COLUMN']",
    "unset_variable": "4 if os.getenv('FLAG') else 12",
    "exists": "4 if os.path.exists(HERE / 'flags' / '4') else 12",
    "listing": "os.listdir(HERE / 'flags')[0]",
    "computed_import": "importlib.import_module('col' + 'umn_module').COLUMN",
    "file_at_import": "importlib.import_module('file_module').COLUMN",
}
UNTRACEABLE = {
    "pyarrow": "importlib.import_module('pyarrow').OSFile(FILE).read()",
    "parquet": "pd.read_parquet(HERE / 'parts').iloc[0, 0]",
    "subprocess": "subprocess.check_output(['cat', FILE])",
    "shell": "os.popen('echo $COLUMN').read()",
    "ctypes": "ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_char_p)(('getenv', ctypes.CDLL(None)))"
    "(b'COLUMN')",
}


@pytest.fixture(autouse=True)
def restore_import_path(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)


def run_inline(output, *overrides, config_dir, log=None):
    """The worker imports the user's modules anew, as a real one does."""
    original = Runner._iter_results

    def get_results(*arguments):
        with isolate_user_modules():
            yield from original(*arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Runner, "_iter_results", get_results)
        return compute_study(output, *overrides, config_dir=config_dir, log=log)


def write_readers(directory, expressions):
    """Each method selects the column of wine whose index its expression reads."""
    means = load_wine().data.mean(axis=0).tolist()
    for name, expression in expressions.items():
        source = f"{HEADER}MEANS = {means}{SCORE.format(expression=expression)}"
        config = f"_target_: reads_{name}.score"
        write_files(directory, {f"reads_{name}.py": source, f"method/{name}.yaml": config})
    return directory


def set_column(directory, index, monkeypatch):
    for flag in directory.glob("flags/*"):
        flag.unlink()
    files = {
        "column.txt": str(index),
        f"flags/{index}": "",
        "column_module.py": f"COLUMN = {index:2}",
        "file_module.py": f"COLUMN = open({str(directory / 'column.txt')!r}).read()",
    }
    write_files(directory, files)
    (directory / "parts").mkdir(exist_ok=True)
    pd.DataFrame({"column": [index]}).to_parquet(directory / "parts" / "0.parquet")
    monkeypatch.setenv("COLUMN", str(index))
    if index == 4:
        monkeypatch.setenv("FLAG", "1")


def get_selected(study):
    assert set(study.cells.status) == {"ok"}, study.cells.reason.tolist()
    return study.selections.groupby("method").feature.agg(set).to_dict()


def get_selecting_targets(log):
    return {task.component.config["_target_"] for task in log if isinstance(task.step, Select)}


@pytest.mark.parametrize("engine", ["local", "dask"])
def test_each_way_to_read_an_input_gives_a_current_result(tmp_path, monkeypatch, engine):
    expressions = TRACEABLE | UNTRACEABLE
    directory = write_readers(tmp_path / "conf", expressions)
    overrides = [*SMALL, f"method={','.join(expressions)}", f"engine={engine}"]
    for index in (12, 4):
        set_column(directory, index, monkeypatch)
        study = compute_study(tmp_path / "out", *overrides, config_dir=directory, inline=False)
        assert get_selected(study) == {name: {COLUMNS[index]} for name in expressions}


def test_only_untraceable_methods_are_recomputed_when_nothing_changed(tmp_path, monkeypatch):
    expressions = TRACEABLE | UNTRACEABLE | {"constant": "12"}
    directory = write_readers(tmp_path / "conf", expressions)
    write_files(directory, {"method/kbest.yaml": "_target_: sklearn.feature_selection.SelectKBest"})
    set_column(directory, 12, monkeypatch)
    methods = f"method=anova,kbest,{','.join(expressions)}"
    overrides = [*SMALL, methods, "evaluator=[linear,svm]"]
    compute_study(tmp_path / "out", *overrides, config_dir=directory, inline=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    log = []
    run_inline(tmp_path / "out", *overrides, config_dir=directory, log=log)
    recomputed = {task.component.config["_target_"] for task in log}
    assert recomputed == {f"reads_{name}.score" for name in UNTRACEABLE}


def test_a_value_that_a_shared_helper_keeps_counts_for_every_method(tmp_path, monkeypatch):
    expression = "__import__('memo').read_column()"
    directory = write_readers(tmp_path / "conf", {"first": expression, "second": expression})
    write_readers(directory, {"constant": "12"})
    memo = "import functools\n@functools.cache\ndef read_column(): return open({!r}).read()"
    write_files(directory, {"memo.py": memo.format(str(directory / "column.txt"))})
    overrides = [*SMALL, "method=first,second,constant"]
    for index in (12, 4):
        set_column(directory, index, monkeypatch)
        study = run_inline(tmp_path / "out", *overrides, config_dir=directory, log=(log := []))
        assert get_selected(study)["second"] == {COLUMNS[index]}
    assert get_selecting_targets(log) == {"reads_first.score", "reads_second.score"}


def test_a_copy_of_the_code_beside_another_file_is_recomputed(tmp_path, monkeypatch):
    for index in (12, 4):
        directory = write_readers(tmp_path / f"conf{index}", {"open": TRACEABLE["open"]})
        set_column(directory, index, monkeypatch)
        study = run_inline(tmp_path / "out", *SMALL, "method=open", config_dir=directory)
        assert get_selected(study) == {"open": {COLUMNS[index]}}


def test_a_result_that_read_a_file_is_not_reused_with_remote_workers(tmp_path, monkeypatch):
    directory = write_readers(tmp_path / "conf", {"open": TRACEABLE["open"], "constant": "12"})
    set_column(directory, 12, monkeypatch)
    overrides = [*SMALL, "method=open,constant,anova", "engine=slurm"]
    for _ in range(2):
        run_inline(tmp_path / "out", *overrides, config_dir=directory, log=(log := []))
    assert get_selecting_targets(log) == {"reads_open.score"}


def test_a_users_estimator_is_traced_as_an_evaluator_and_inside_a_built_in(tmp_path, monkeypatch):
    source = """
        import os
        from sklearn.linear_model import LogisticRegression

        class Model(LogisticRegression):
            def fit(self, X, y):
                self.C = float(os.environ["STRENGTH"])
                return super().fit(X, y)
    """
    files = {
        "variable_model.py": source,
        "evaluator/own.yaml": "_target_: variable_model.Model",
        "method/own_rfe.yaml": "defaults: [rfe, _self_]\nmodel: {_target_: variable_model.Model}",
    }
    directory = write_files(tmp_path / "conf", files)
    overrides = [*SMALL, "k=3", "method=own_rfe,anova", "evaluator=own"]
    scores = []
    for strength in ("1e-4", "1e4"):
        monkeypatch.setenv("STRENGTH", strength)
        cached = run_inline(tmp_path / "out", *overrides, config_dir=directory, log=(log := []))
        uncached = run_inline(tmp_path / strength, *overrides, config_dir=directory)
        assert_same_results(cached, uncached)
        scores.append(cached.cells.score)
    assert (scores[0] != scores[1]).all()
    assert get_selecting_targets(log) == {"fsbench.methods.RFE"}


def test_the_cache_holds_no_value_of_a_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "twelve-chars")
    directory = write_readers(tmp_path / "conf", {"token": "len(os.environ['TOKEN'])"})
    run_inline(tmp_path, *SMALL, "method=token", config_dir=directory)
    content = (tmp_path / "cache" / "results.db").read_bytes()
    assert b"TOKEN" in content and b"twelve-chars" not in content


EDITABLE_FILES = {
    "random_method.py": """
        import os, pathlib
        import numpy as np
        import random_helper

        AT_IMPORT = int(pathlib.Path(__file__).with_name("at_import.txt").read_text())

        def score(X, y):
            in_file = int(pathlib.Path(__file__).with_name("in_call.txt").read_text())
            seed = [VALUE, random_helper.SEED, AT_IMPORT, in_file, int(os.environ["SEED"])]
            return np.random.default_rng(seed).random(X.shape[1])
    """,
    "random_helper.py": "SEED = VALUE",
    "at_import.txt": "VALUE",
    "in_call.txt": "VALUE",
    "random_loader.py": """
        import pathlib
        import numpy as np
        from loader_helper import SEED

        IN_FILE = int(pathlib.Path(__file__).with_name("loader.txt").read_text())

        def load():
            X = np.random.default_rng([VALUE, SEED, IN_FILE]).normal(size=(40, 12))
            return X, X.sum(axis=1) > 0
    """,
    "loader_helper.py": "SEED = VALUE",
    "loader.txt": "VALUE",
}


def test_every_cached_run_equals_an_uncached_one_after_random_edits(tmp_path, monkeypatch):
    rng = random.Random(0)
    values = dict.fromkeys([*EDITABLE_FILES, "SEED"], 0)
    overrides = [*QUICK, "method=own", "dataset=own", "k=4", "protocol.folds=2"]

    def write_project(directory, prefix, names):
        for name in names:
            if name == "SEED":
                monkeypatch.setenv("SEED", str(values[name]))
                continue
            text = EDITABLE_FILES[name].replace("VALUE", str(values[name]))
            for module in ("random_helper", "loader_helper"):
                text = text.replace(module, prefix + module)
            file = directory / (prefix * name.endswith(".py") + name)
            write_files(directory, {file.name: text})
            # With an unchanged size and time, neither bytecode nor a status reveals the edit.
            os.utime(file, (1e9, 1e9))
        configs = {
            "method/own.yaml": f"_target_: {prefix}random_method.score",
            "dataset/own.yaml": f"_target_: {prefix}random_loader.load",
        }
        return write_files(directory, configs)

    directory = write_project(tmp_path / "conf", "", values)
    edits = [*rng.sample(list(values), len(values)), *rng.choices(list(values), k=3)]
    history = []
    run_inline(tmp_path / "out", *overrides, config_dir=directory)
    for name in edits:
        values[name] = (values[name] + rng.randint(1, 2)) % 3
        write_project(directory, "", [name])
        history.append(
            (dict(values), run_inline(tmp_path / "out", *overrides, config_dir=directory))
        )
    run_inline(tmp_path / "out", *overrides, config_dir=directory, log=(log := []))
    assert not log
    for step, (state, cached) in enumerate(history):
        # Under new module names and in a new directory, nothing can be left from an earlier run.
        values.update(state)
        fresh = write_project(tmp_path / f"conf{step}", f"fresh{step}_", values)
        assert_same_results(cached, compute_study(fresh / "out", *overrides, config_dir=fresh))


def test_make_method_uses_edited_code_and_keeps_unedited_modules(tmp_path):
    files = {
        "method/signed.yaml": "_target_: signed_method.score",
        "signed_method.py": "from sign import SIGN\ndef score(X, y): return SIGN * X.var(0)",
    }
    directory, (X, y) = write_files(tmp_path / "conf", files), load_wine(return_X_y=True)
    for sign, expected in (("+1", 12), ("-1", 7)):
        write_files(directory, {"sign.py": f"SIGN = {sign}"})
        assert make_method("signed", config_dir=directory).fit(X, y).order_[0] == expected
    module = sys.modules["signed_method"]
    make_method("signed", config_dir=directory)
    assert sys.modules["signed_method"] is module
    write_files(directory, {"sign.py": "SIGN ="})
    with pytest.raises(UsageError, match=r"sign\.py"):
        make_method("signed", config_dir=directory)
    write_files(directory, {"sign.py": "SIGN = -1"})
    make_method("signed", config_dir=directory)
    write_files(directory, {"sign/__init__.py": "SIGN = 1"}).joinpath("sign.py").unlink()
    assert make_method("signed", config_dir=directory).fit(X, y).order_[0] == 12


@pytest.mark.parametrize(
    "root", ["fsbench.harness.execute.moved", "fsbench.moved.selection", "no_such_package.score"]
)
def test_a_missing_fingerprint_root_is_an_error(root):
    with pytest.raises(ImportError, match=f"Cannot fingerprint {root}"):
        CodeFingerprinter().fingerprint([root])


def test_a_forked_child_cannot_answer_for_the_worker(tmp_path):
    source = """
        import os, sys

        def score_in_parent(X, y):
            return X[y == 0].mean(axis=0) / X.std(axis=0) % 0.1

        def score(X, y, ending):
            if (pid := os.fork()) == 0:
                if ending == "exit":
                    sys.exit(7)
                if ending == "raise":
                    raise ValueError("in the child")
                if ending == "write":
                    os.write(int(sys.argv[1]), b"not a message")
                return -X.var(axis=0)
            exit_code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            assert exit_code == {"exit": 7, "return": 0}.get(ending, 1)
            return score_in_parent(X, y)
    """
    files = {
        "forking.py": source,
        "method/forks.yaml": "_target_: forking.score\nending: exit",
        "method/plain.yaml": "_target_: forking.score_in_parent",
    }
    overrides = [*SMALL, "k=3", "method=forks,plain", "method.ending=exit,raise,write,return"]
    study = compute_study(
        tmp_path, *overrides, config_dir=write_files(tmp_path / "conf", files), inline=False
    )
    assert study.cells.status.tolist() == ["ok"] * 5, study.cells.reason.tolist()
    selections = {tuple(fold.features for fold in result.folds) for result in study.results}
    assert len(selections) == 1 and len(set(*selections)) > 1
