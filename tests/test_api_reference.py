"""Public docstrings are valid numpydoc, their examples run, and generated pages are current."""

import doctest
import runpy
from pathlib import Path

import pytest
from numpydoc.validate import validate

DOCS = Path(__file__).parent.parent / "docs"
GENERATOR = runpy.run_path(str(DOCS / "generate.py"))
EXPORTS = {
    f"{package}.{name}": export
    for package in GENERATOR["PACKAGES"]
    for name, export in GENERATOR["list_exports"](package).items()
}
# An extended summary and "See Also" are optional, and the summary follows the opening quotes.
IGNORED_CHECKS = {"ES01", "SA01", "GL01"}


@pytest.mark.parametrize("name", EXPORTS)
def test_a_docstring_passes_numpydoc_validation(name):
    assert [error for error in validate(name)["errors"] if error[0] not in IGNORED_CHECKS] == []


@pytest.mark.parametrize("name", EXPORTS)
def test_the_examples_of_a_docstring_pass(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    # With empty globals, an example must import every name that it uses.
    for test in doctest.DocTestFinder().find(EXPORTS[name], name, globs={}):
        runner.run(test)
    assert runner.failures == 0


@pytest.mark.parametrize("file_name", GENERATOR["RENDERERS"])
def test_a_generated_page_is_current(file_name):
    is_current = (DOCS / file_name).read_text("utf-8") == GENERATOR["RENDERERS"][file_name]()
    assert is_current, f"docs/{file_name} is stale: run `make docs`"
