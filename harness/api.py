"""The Python interface. Each function imports only what it needs, since the stack loads slowly."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console

    from ..methods.core.base import Selector
    from .fit.model import FittedModel
    from .measure.study import Study


def run_study(
    overrides: Sequence[str] = (),
    *,
    config_dir: str | Path | None = None,
    data: Any = None,
    quiet: bool = False,
) -> "Study":
    """Run a study as ``fsbench run`` does, and return its results.

    The cells are logged to MLflow, and the report is written to ``OUTPUT/STUDY``. Cells that an
    earlier call computed are read from the cache.

    Parameters
    ----------
    overrides : sequence of str, default=()
        Hydra overrides, as on the command line. With none, the default study runs.
    config_dir : str or Path, default=None
        A directory with your own method, dataset, evaluator and experiment configs.
    data : DataFrame, Dataset or list of Dataset, default=None
        Replaces the ``dataset`` group. A DataFrame needs ``dataset.target=COLUMN`` in `overrides`.
    quiet : bool, default=False
        Whether to suppress the progress messages on stderr.

    Returns
    -------
    Study
        The results. A cell that failed is a row with a status and a reason.

    Raises
    ------
    UsageError
        If an override, a config or the data is invalid.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from fsbench.harness import run_study
    >>> overrides = ["method=anova", "dataset=wine", "evaluator=knn", "engine.workers=1"]
    >>> with TemporaryDirectory() as output:
    ...     study = run_study([*overrides, f"output={output}"], quiet=True)
    >>> study.cells[["dataset", "method", "status"]]
      dataset method status
    0    wine  anova     ok
    """
    from .plan.plan import plan_study
    from .study_workflow import run_plan

    console = _make_console(quiet)
    return run_plan(plan_study(overrides, config_dir, data, console.print), console)


def fit_model(
    data: Any,
    overrides: Sequence[str] = (),
    *,
    model_dir: str | Path | None = None,
    config_dir: str | Path | None = None,
    quiet: bool = False,
) -> "FittedModel":
    """Select features and fit a model of them, as ``fsbench fit`` does.

    Inner cross-validation chooses the method, the subset size and the evaluator. Outer folds score
    that whole procedure, which then runs on all rows outside any test set. The model is logged to
    the study in MLflow.

    Parameters
    ----------
    data : DataFrame, Dataset or None
        The table. A DataFrame needs ``dataset.target=COLUMN``, and None needs ``dataset=NAME``.
    overrides : sequence of str, default=()
        As for `run_study`, but the defaults are ``method=auto`` and ``k=auto``. Several methods
        are candidates, and ``k=20`` fixes the subset size.
    model_dir : str or Path, default=None
        A new directory in which to save the MLflow model.
    config_dir : str or Path, default=None
        A directory with your own configs.
    quiet : bool, default=False
        Whether to suppress the progress messages on stderr.

    Returns
    -------
    FittedModel
        The features, the model and its score.

    Raises
    ------
    UsageError
        If an override or the data is invalid, `model_dir` has content, or a method fails.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.harness import fit_model
    >>> frame = load_iris(as_frame=True).frame
    >>> overrides = ["dataset.target=target", "method=anova", "k=1", "engine.workers=1"]
    >>> with TemporaryDirectory() as output:
    ...     model = fit_model(frame, [*overrides, f"output={output}"], quiet=True)
    >>> model.features_, model.predict(frame[:2])
    (['petal length (cm)'], array([0, 0]))
    """
    from .fit.procedure import plan_fit
    from .fit_workflow import run_fit
    from .track.model_files import check_model_directory

    directory = None if model_dir is None else Path(model_dir).expanduser().resolve()
    if directory:
        check_model_directory(directory)
    console = _make_console(quiet)
    return run_fit(plan_fit(overrides, config_dir, data, console.print), directory, console)


def load_study(
    output: str | Path = "results",
    study: str | None = None,
    *,
    tracking_uri: str | None = None,
    all: bool = False,
    metric: str | Sequence[str] | None = None,
    reference: bool = False,
) -> "Study":
    """Read a stored study from MLflow.

    Parameters
    ----------
    output : str or Path, default="results"
        The study's output directory, which contains the default SQLite store.
    study : str, default=None
        The name of the study. If None, the study that ran last.
    tracking_uri : str, default=None
        An MLflow store or server. If None, ``MLFLOW_TRACKING_URI``, or else the store in `output`.
    all : bool, default=False
        Whether to add the comparable cells of the study's earlier commands.
    metric : str or sequence of str, default=None
        A stored metric by which to rank, or one for each task. If None, the study's own.
    reference : bool, default=False
        Whether to add the methods of the shipped reference study, and to keep only the cells
        that are comparable with it. The study's ``notes`` name the others.

    Returns
    -------
    Study
        The cells of the study's latest command, and with `all` the earlier ones.

    Raises
    ------
    UsageError
        If the store cannot be read or does not contain the study.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from fsbench.harness import load_study, run_study
    >>> overrides = ["method=anova", "dataset=wine", "evaluator=knn", "engine.workers=1"]
    >>> with TemporaryDirectory() as output:
    ...     _ = run_study([*overrides, "study=demo", f"output={output}"], quiet=True)
    ...     load_study(output, "demo")
    Study('demo', 1 cells)
    """
    from .exchange.reference import add_reference
    from .store_location import Location
    from .track.reader import read_study

    location = Location(Path(output).expanduser().resolve(), tracking_uri)
    metrics = [metric] if isinstance(metric, str) else metric
    merge = add_reference if reference else None
    return read_study(location, study, everything=all, metrics=metrics, add_reference=merge)


def export_study(study: "Study", file: str | Path) -> None:
    """Write a study to one portable file, as ``fsbench export`` does.

    The file holds every fold's results and the provenance, and no data rows or credentials.

    Parameters
    ----------
    study : Study
        The result of `run_study` or `load_study`.
    file : str or Path
        The file to write. An existing file is replaced only if it is an export.

    Raises
    ------
    UsageError
        If `file` exists and is not an export.

    Examples
    --------
    >>> from pathlib import Path
    >>> from fsbench.harness import export_study, run_study
    >>> overrides = ["method=anova", "dataset=wine", "evaluator=knn", "engine.workers=1"]
    >>> export_study(run_study(overrides, quiet=True), "study.jsonl.xz")  # doctest: +SKIP
    >>> Path("study.jsonl.xz").is_file()  # doctest: +SKIP
    True
    """
    from .exchange.export_file import write_export

    write_export(study, Path(file).expanduser())


def import_study(
    file: str | Path,
    output: str | Path = "results",
    study: str | None = None,
    *,
    tracking_uri: str | None = None,
) -> "Study":
    """Add an exported study to a store and write its report, as ``fsbench import`` does.

    No code that the file names is run. A second import of the same file changes nothing.

    Parameters
    ----------
    file : str or Path
        A file that `export_study` or ``fsbench export`` wrote.
    output : str or Path, default="results"
        The output directory, for the report and the default SQLite store.
    study : str, default=None
        The name under which to store the study. If None, the name in the file.
    tracking_uri : str, default=None
        An MLflow store or server. If None, ``MLFLOW_TRACKING_URI``, or else the store in `output`.

    Returns
    -------
    Study
        The file's cells, with the ids of their MLflow runs.

    Raises
    ------
    UsageError
        If the file is invalid, or the store has other results under the study's name. The store
        is then unchanged.

    Examples
    --------
    >>> from fsbench.harness import import_study
    >>> import_study("study.jsonl.xz", "imported", "demo")  # doctest: +SKIP
    Study('demo', 1 cells)
    """
    from .exchange.importing import import_file
    from .store_location import Location

    location = Location(Path(output).expanduser().resolve(), tracking_uri)
    return import_file(Path(file).expanduser(), location, study).study


def make_method(
    name: str,
    k: int | float | str | None = None,
    random_state: int | None = None,
    *,
    task: str | None = None,
    config_dir: str | Path | None = None,
    **parameters: Any,
) -> "Selector":
    """Build the unfitted selector that a method's YAML describes.

    Parameters
    ----------
    name : str
        The name of the method, as ``fsbench list method`` shows it.
    k : int, float or str, default=None
        The subset size: a count, a fraction of the features, ``"sqrt"`` or ``"auto"``. Ignored
        by a method without this parameter, as are `random_state` and `task`.
    random_state : int, default=None
        The seed of a randomized method.
    task : {"classification", "regression"}, default=None
        The task. If None, it is inferred from the target.
    config_dir : str or Path, default=None
        A directory with your own method configs.
    **parameters : dict
        Values that replace those of the YAML.

    Returns
    -------
    Selector
        A scikit-learn transformer, with ``fit``, ``transform`` and ``get_support``.

    Raises
    ------
    UsageError
        If `name` or a key of `parameters` is unknown.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from fsbench.harness import make_method
    >>> X, y = load_iris(return_X_y=True)
    >>> make_method("anova", k=2).fit(X, y).get_support(indices=True)
    array([2, 3])
    """
    from .plan.methods import instantiate_method
    from .plan.repository import ConfigRepository
    from .plan.sweep import resolve_method_choices

    selector = instantiate_method(
        resolve_method_choices(ConfigRepository(config_dir), [name], parameters)[0]
    )
    return selector.clone_with(k=k, random_state=random_state, task=task)


def _make_console(quiet: bool) -> "Console":
    from rich.console import Console

    return Console(stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False)
