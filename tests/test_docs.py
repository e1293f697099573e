"""The manual's examples run, and its links resolve."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import yaml
from studies import QUICK, InlineEngine, compute_study, write_files

from fsbench.harness.cli.main import _parse_arguments, dispatch_command
from fsbench.harness.errors import UsageError
from fsbench.harness.execute import runner
from fsbench.harness.plan.repository import ConfigRepository
from fsbench.harness.plan.sweep import expand_sweep

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *DOCS.rglob("*.md")]
MAX_GUIDE_WORDS = 10_000


def read_section(page, heading=None):
    text = page.read_text()
    return (
        re.search(rf"^#+ {heading}\n(.*?)(?=^##+ |\Z)", text, re.S | re.M)[1] if heading else text
    )


def list_code_blocks(page, language, heading=None):
    found = re.findall(rf"^ *```{language}\n(.*?)^ *```", read_section(page, heading), re.S | re.M)
    return [textwrap.dedent(block) for block in found]


def list_commands(page, heading=None):
    lines = "".join(list_code_blocks(page, "(?:ba)?sh", heading)).replace("\\\n", " ").splitlines()
    return [line for line in lines if line.strip()]


DOCUMENTED_COMMANDS = sorted(
    {line for page in PAGES for line in list_commands(page) if line.startswith("fsbench ")}
)


def split_command(line):
    """Return the arguments of an fsbench command, and the target of its output redirection."""
    command, _, file = line.partition(" > ")
    return shlex.split(command, comments=True)[1:], file.partition("#")[0].strip()


def write_own_files(directory):
    files = (
        block.split("\n", 1)
        for page in ("own-methods.md", "overrides.md")
        for block in list_code_blocks(DOCS / page, "(?:yaml|python)")
    )
    write_files(directory, {head[2:]: text for head, text in files if head.startswith("# mine/")})


@pytest.fixture
def run_section(tmp_path, monkeypatch, capsys):
    """Run a section's commands in order, fsbench's in this process. Returns what they printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(runner, "open_engine", lambda _, directory, __: InlineEngine(directory, []))

    def run_commands(page, heading):
        printed = ""
        for line in list_commands(DOCS / page, heading):
            if not line.startswith("fsbench "):
                subprocess.run(line, shell=True, check=True, capture_output=True)
                continue
            words, file = split_command(line)
            quick = {"run": QUICK, "check": ["--tolerance", "runtime=inf"]}.get(words[0], [])
            assert dispatch_command([*words, *quick]) == 0, line
            printed += (out := capsys.readouterr().out)
            if file:
                Path(file).write_text(out)
        return " ".join(printed.split())

    # Drawing is most of a small study's time, and only the paper needs a figure.
    with mock.patch("fsbench.harness.study_workflow.write_report_directory"):
        yield run_commands


def validate_command(line):
    """Parse an fsbench command, and compose the configs that its overrides select."""
    options = _parse_arguments(split_command(line)[0])
    if options.verb in ("run", "select", "fit", "fetch"):
        expand_sweep(ConfigRepository(options.config_dir), options.overrides)


@pytest.mark.parametrize("line", DOCUMENTED_COMMANDS)
def test_a_documented_command_is_valid_and_its_misspelling_is_not(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_own_files(tmp_path)
    write_files(
        tmp_path, {"bench/method/mine.yaml": "_target_: sklearn.feature_selection.SelectKBest"}
    )
    validate_command(line)
    misspelled, replacement_count = re.subn(
        r" (method=|dataset=|experiment=|--)", r" \1x", line, count=1
    )
    if replacement_count:
        with pytest.raises((UsageError, SystemExit)):
            validate_command(misspelled)


@pytest.mark.parametrize("name", ["overrides.md", "own-methods.md"])
def test_studies_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_own_files(tmp_path)
    runs = [
        _parse_arguments(split_command(line)[0])
        for line in list_commands(DOCS / name)
        if " run " in line
    ]
    assert runs
    for run in runs:
        cells = compute_study("out", *QUICK, *run.overrides, config_dir=run.config_dir).cells
        assert set(cells.status) == {"ok"}, run.overrides


def test_an_author_gets_a_paper(run_section, tmp_path):
    write_own_files(tmp_path)
    run_section("own-methods.md", "From a selector to a paper")
    assert r"\textbf{median\_gap} &" in Path("tables.tex").read_text()
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    Path("main.tex").write_text(*list_code_blocks(DOCS / "own-methods.md", "latex"))
    for _ in range(2):
        subprocess.run(["pdflatex", "-halt-on-error", "main.tex"], check=True, capture_output=True)
    assert "undefined" not in Path("main.log").read_text(errors="replace")


def test_an_analyst_gets_a_score_and_a_list(run_section):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, 30))).add_prefix("gene")
    table = table.assign(outcome=np.where(table.gene7 > 0, "sick", "well"), site="Leeds")
    table = table.assign(patient=[f"P{i // 2}" for i in range(60)])
    table.to_excel("trial.xlsx", index=False)
    printed = run_section("data.md", "From a spreadsheet to a list of features")
    assert "Score to expect after choosing" in printed
    features = Path("features.txt").read_text().splitlines()
    assert len(features) == 20 and features[0] == "gene7"
    (example,) = list_code_blocks(DOCS / "data.md", "python")
    exec(example, names := {"table": table})
    assert names["data"].frame.shape == (60, 30)


def test_a_maintainer_gets_a_gate(run_section, tmp_path, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "t")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "t@example.org")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    subprocess.run(["git", "init"], check=True, capture_output=True)
    config, workflow = list_code_blocks(DOCS / "gate.md", "yaml")
    package = "from sklearn.feature_selection import SelectKBest as MySelector"
    write_files(tmp_path, {"bench/method/mine.yaml": config, "mypackage.py": package})
    assert "Passed: no regression in 4 cells" in run_section("gate.md", "Set up the gate")
    history = run_section("gate.md", "`fsbench history`")
    assert "mine: balanced accuracy" in history and "means over 3 datasets" in history
    steps = [step.get("run", "") for step in yaml.safe_load(workflow)]
    (check,) = (
        _parse_arguments(split_command(step)[0]) for step in steps if step.startswith("fsbench")
    )
    assert check.file.is_file()


def test_the_exports_run(run_section):
    run_section("reading-results.md", "Exports")
    assert "anova" not in Path("table.tex").read_text() and "<svg" in Path("two.html").read_text()


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (example,) = list_code_blocks(DOCS / "overrides.md", "python")
    exec(example, {})
    assert "flavanoids" in capsys.readouterr().out


def test_the_example_of_a_new_method_works():
    (example,) = list_code_blocks(DOCS / "contributing.md", "python")
    names = {"__package__": "fsbench.methods.filters", "__name__": "spread"}
    exec(example, names)
    assert names["Spread"](k=1).fit([[0, 0], [1, 0], [0, 1], [1, 1]], [0, 0, 1, 1]).order_[0] == 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_python_example_of_the_methods_runs(capsys):
    exec(list_code_blocks(DOCS / "methods.md", "python")[0], {})
    assert "flavanoids" in capsys.readouterr().out


def test_the_documented_experiment_sweeps_its_methods_and_parameters(tmp_path):
    write_own_files(tmp_path)
    overrides = ["experiment=paper", *QUICK]
    cells = compute_study(tmp_path / "out", *overrides, config_dir=tmp_path / "mine").cells
    assert set(cells.method) == {"anova", "mrmr(bins=3)", "mrmr(bins=5)"}
    assert set(cells.dataset) == {"wine", "wdbc"}


@pytest.mark.parametrize("name", ["architecture.md", "contributing.md"])
def test_documented_source_paths_exist(name):
    paths = re.findall(
        r"`((?:core|datasets|harness|methods|tests)/[\w/.]*)`", (DOCS / name).read_text()
    )
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_guides_are_within_the_word_limit():
    generated_pages = runpy.run_path(str(DOCS / "generate.py"))["RENDERERS"]
    word_counts = {
        page.relative_to(DOCS).as_posix(): len(page.read_text("utf-8").split())
        for page in DOCS.rglob("*.md")
        if page.relative_to(DOCS).as_posix() not in generated_pages
    }
    assert sum(word_counts.values()) <= MAX_GUIDE_WORDS, word_counts
