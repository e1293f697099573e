"""A study's results, and the tables that are derived from them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module

import pandas as pd

from ...core.metrics import METRICS, Metric
from ..errors import UsageError
from ..name_filter import filter_names
from ..results import CellResult
from . import frames
from .protocol_labels import label_protocols
from .rankings import Rankings, tabulate_tests_against_best
from .rescoring import rescore_results
from .seeds import pool_seeds, strip_method_seed
from .summary import summarize_methods

_SUMMARY_TEST_COLUMNS = {"reference": "best_method", "verdict": "verdict_vs_best", "p": "p_vs_best"}


@dataclass(frozen=True, repr=False)
class Study:
    """The results of a study, with the tables derived from them as DataFrames.

    `run_study` and `load_study` return one. If the study has several protocols, each table
    starts with a ``protocol`` column. ``study.only(methods, datasets)`` restricts a study, and
    ``study.rescore(metric)`` ranks it by another stored metric, or by one for each task.

    Parameters
    ----------
    name : str
        The name of the study, which is also that of its MLflow experiment.
    results : tuple of CellResult
        One record for each cell: a method on a dataset under one protocol and `method_seed`.
    command : str, default=""
        The shell commands that reproduce the study; Python code if it ran on data in memory.
    notes : tuple of str, default=()
        Statements that every report shows, such as which cells are from the reference study.

    Attributes
    ----------
    cells : DataFrame
        One row for each dataset and method, with its status and metrics. The values of a sweep
        over `method_seed` are averaged, and ``score_std`` is their standard deviation.
    summary : DataFrame
        One row for each method, with its mean ranks, its means over datasets, and its test
        against the best method of its kind.
    folds : DataFrame
        One row for each dataset, method, seed, fold and evaluator, with every metric.
    selections : DataFrame
        One row for each feature selected in each fold.
    curves : DataFrame
        One row for each dataset, method, subset size and evaluator, with the mean score.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from fsbench.harness import run_study
    >>> overrides = ["method=anova,random", "dataset=wine", "evaluator=knn", "engine.workers=1"]
    >>> with TemporaryDirectory() as output:
    ...     study = run_study([*overrides, "k=3", f"output={output}"], quiet=True)
    >>> study.summary[["method", "mean_rank", "subset_size"]]
       method  mean_rank  subset_size
    0   anova        1.0          3.0
    1  random        2.0          3.0
    """

    name: str
    results: tuple[CellResult, ...]
    command: str = ""
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"Study({self.name!r}, {len(self.results)} cells)"

    def _repr_html_(self) -> str | None:
        """Return the verdict, the leaderboard and a figure, for a notebook."""
        # Imported by name: `report` depends on this module, and only a notebook calls this hook.
        notebook = import_module("..report.notebook", __package__)
        return str(notebook.render_notebook_html(self)) if self.results else None

    @cached_property
    def cells(self) -> pd.DataFrame:
        """One row for each dataset and method."""
        return self._build_table("cells", lambda: frames.build_cells_table(self.results))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row for each method: mean ranks, and means over the datasets that it finished."""
        return self._build_table("summary", self._build_summary)

    @cached_property
    def folds(self) -> pd.DataFrame:
        """One row for each evaluation."""
        return self._build_table("folds", lambda: frames.build_folds_table(self.results))

    @cached_property
    def selections(self) -> pd.DataFrame:
        """One row for each feature chosen in each fold, best first for a ranking method."""
        return self._build_table("selections", lambda: frames.build_selections_table(self.results))

    @cached_property
    def curves(self) -> pd.DataFrame:
        """One row for each size and evaluator: the mean score over folds."""
        return self._build_table("curves", lambda: frames.build_curves_table(self.results))

    @property
    def by_protocol(self) -> dict[str, "Study"]:
        """The study of each protocol, under a label of what differs: '' if there is only one."""
        return self._parts or {"": self}

    def only(
        self, methods: Iterable[str] | None = None, datasets: Iterable[str] | None = None
    ) -> "Study":
        """Return the study restricted to `methods` and `datasets`.

        The name `mrmr` also matches variants such as `mrmr(bins=5)`.
        """
        labels = [strip_method_seed(result.method) for result in self.results]
        methods = filter_names("method", methods, set(labels))
        datasets = filter_names("dataset", datasets, {r.dataset.name for r in self.results})
        kept = tuple(
            result
            for result, label in zip(self.results, labels, strict=True)
            if result.dataset.name in datasets and label in methods
        )
        if not kept:
            raise UsageError(f"Study '{self.name}' ran none of these methods on these datasets.")
        return replace(self, results=kept)

    def rescore(self, metric: str | Iterable[str]) -> "Study":
        """Return the study ranked by another stored metric, or by one for each task.

        Nothing runs again, so the inner CVs keep their metric: see ``inner_metric`` in `cells`.
        """
        return replace(self, results=rescore_results(self.results, metric))

    @cached_property
    def pooled(self) -> "Study":
        """The study with one result for each row of `cells`."""
        results = tuple(r for part in self.by_protocol.values() for r in pool_seeds(part.results))
        is_same = set(map(id, results)) == set(map(id, self.results))
        return self if is_same else replace(self, results=results)

    # The next two properties are for a study of one protocol.

    @cached_property
    def metrics(self) -> list[Metric]:
        """The metric of `score` for each task that the datasets have, classification first."""
        by_task = {result.dataset.task: result for result in self.results}
        return [metric for task in sorted(by_task) if (metric := by_task[task].metric)]

    @cached_property
    def rankings(self) -> Rankings:
        """The methods' ranks and their tests against the best."""
        cells = self.cells
        is_single_dataset = cells.dataset[cells.status == "ok"].nunique() == 1
        means = summarize_methods(cells, self.metrics)
        return Rankings(self.pooled.results, cells, means, pairs_folds=is_single_dataset)

    @cached_property
    def _parts(self) -> dict[str, "Study"]:
        groups: dict[str, list[CellResult]] = defaultdict(list)
        for result in self.results:
            groups[result.protocol.key].append(result)
        if len(groups) < 2:
            return {}
        labels = label_protocols([results[0].protocol for results in groups.values()])
        return {
            label: replace(self, results=tuple(results))
            for label, results in zip(labels, groups.values(), strict=True)
        }

    def _build_summary(self) -> pd.DataFrame:
        tests = tabulate_tests_against_best(self.rankings.kinds)[list(_SUMMARY_TEST_COLUMNS)]
        tests = tests.replace(
            {"verdict": {"open": "not significant", "too few": "too few to test"}}
        )
        summary = self.rankings.means.set_index("method")
        return summary.join(tests.rename(columns=_SUMMARY_TEST_COLUMNS)).reset_index(names="method")

    def _build_table(self, name: str, build: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """Return the table `name`, which `build` makes from one protocol with pooled seeds."""
        if not self._parts:
            return build() if self.pooled is self else getattr(self.pooled, name)
        tables = {label: getattr(part, name) for label, part in self._parts.items()}
        stacked = pd.concat(tables, names=["protocol"]).reset_index(level=0).reset_index(drop=True)
        return stacked.infer_objects()  # The columns of a protocol without rows have no types.


def validate_metric_names(names: Iterable[str]) -> None:
    """Raise `UsageError` if a user's metric would share its column with another quantity."""
    for name in sorted(set(names) - set(METRICS)):
        empty = Study("", ())
        if name in (*empty.cells, *empty.summary, *empty.folds):
            raise UsageError(
                f"metric/{name}.yaml has the name of another column of the results. "
                f"Rename it, for example to model_{name}.yaml."
            )
