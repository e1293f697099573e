"""The workflows of `run`: every cell of a plan, through the cache and with its provenance."""

import re
import subprocess
from contextlib import suppress
from dataclasses import replace
from importlib import metadata

from rich.console import Console

from ..plan.plan import Plan
from ..results import CellResult
from .association_workflow import AssociationWorkflow, fingerprint_workflow_code
from .runner import ResultCallback, Runner


def compute_cells(
    plan: Plan, console: Console, on_result: ResultCallback = lambda result: None
) -> list[CellResult]:
    """Return a result for each cell of `plan`, in its order."""
    code = fingerprint_workflow_code()
    commit, dirty = get_git_state()
    # Not in any key: fsbench's code is keyed by its content, so a release leaves the rest cached.
    release = {"fsbench": metadata.version("fsbench")}

    def add_provenance(result: CellResult) -> CellResult:
        versions = release | result.provenance.versions
        provenance = replace(result.provenance, commit=commit, dirty=dirty, versions=versions)
        return replace(result, provenance=provenance)

    with Runner(plan, console, use_cache=True) as runner:
        results = runner.run(
            [AssociationWorkflow(cell, code) for cell in plan.cells],
            lambda result: on_result(result and add_provenance(result)),
        )
    return list(map(add_provenance, results))


def get_git_state() -> tuple[str, bool]:
    """The commit of the working directory's repository, and whether tracked files differ."""
    with suppress(OSError):
        # Without the first option git would write to the index, and a kill would leave it locked.
        command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno"]
        state = subprocess.run(command, capture_output=True).stdout
        if head := re.search(rb"^# branch.oid (\w+)$", state, re.MULTILINE):
            return head[1].decode(), any(not line.startswith(b"#") for line in state.splitlines())
    return "", False
