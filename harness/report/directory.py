"""Write a study's output directory: the CSV files, report.html and the figures."""

import hashlib
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from filelock import FileLock

from ..atomic_writes import write_atomically
from ..measure.comparison import compare_methods
from ..measure.study import Study
from . import text
from .archive import ArchivedReport, archive_report
from .figures.catalog import FILE_NAME, Chart, build_charts
from .page import render_html

_FRAMES = ("cells", "summary", "folds", "selections", "curves")
_FORMATS = ("svg", "pdf")


def write_report_directory(
    study: Study,
    directory: Path,
    *,
    against: str | None = None,
    by: str | None = None,
    archive: bool = False,
) -> ArchivedReport | None:
    """Write the study's files, and remove the figures of an earlier study. Other files stay.

    With `archive`, an earlier report with other results is copied first, and returned.
    """
    comparisons = compare_methods(study, against, by)
    figure_specs = [
        chart for protocol_charts in build_charts(comparisons).values() for chart in protocol_charts
    ]
    figure_directory = directory / "figures"
    figure_directory.mkdir(parents=True, exist_ok=True)
    # The lock serializes writers, so that all files in the directory belong to one study.
    with FileLock(directory / ".lock"):
        archived = _archive_previous_report(study, directory) if archive else None
        for name in _FRAMES:
            _write_file(directory / f"{name}.csv", text.to_csv(getattr(study, name)).encode())
        _write_charts(figure_specs, _hash_figure_inputs(study, against), figure_directory)
        _write_file(directory / "report.html", render_html(study, comparisons).encode())
    return archived


def _archive_previous_report(study: Study, directory: Path) -> ArchivedReport | None:
    files = [directory / "report.html", *(directory / f"{name}.csv" for name in _FRAMES)]
    files += [path for path in directory.glob("figures/*") if FILE_NAME.fullmatch(path.name)]
    return archive_report(directory, files, text.to_csv(study.cells))


def _write_charts(figure_specs: list[Chart], digest: bytes, figure_directory: Path) -> None:
    expected = {
        figure_directory / f"{chart.name}.{format}" for chart in figure_specs for format in _FORMATS
    }
    for path in set(figure_directory.iterdir()) - expected:
        if FILE_NAME.fullmatch(path.name):
            path.unlink()
    stamp = figure_directory.with_name(".figures")
    if all(
        path.exists() for path in (stamp, *expected)
    ) and stamp.read_bytes() == _hash_figure_files(digest, expected):
        return
    for chart in figure_specs:
        for format, content in chart.export(_FORMATS).items():
            _write_file(figure_directory / f"{chart.name}.{format}", content)
    _write_file(stamp, _hash_figure_files(digest, expected))


def _hash_figure_inputs(study: Study, against: str | None) -> bytes:
    """Hash the data of the figures and the code that draws them."""
    digest = hashlib.sha256(version("matplotlib").encode())
    for frame in (study.cells.drop(columns="run_id"), study.folds, study.curves):
        rows = pd.util.hash_pandas_object(frame, index=False)
        digest.update(rows.sort_values().to_numpy().tobytes())
    # Figures are numbered in the order of the protocols.
    digest.update(repr([*study.by_protocol, against]).encode())
    report = Path(__file__).parent
    for path in sorted([*report.rglob("*.py"), *report.with_name("measure").glob("*.py")]):
        digest.update(path.read_bytes())
    return digest.digest()


def _hash_figure_files(digest: bytes, files: set[Path]) -> bytes:
    """Hash `digest` with the content of `files`, so that partial or edited files are redrawn."""
    content = b"".join(path.read_bytes() for path in sorted(files))
    return hashlib.sha256(digest + content).hexdigest().encode()


def _write_file(path: Path, content: bytes) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)
