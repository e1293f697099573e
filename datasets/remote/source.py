"""OpenML datasets, tasks and suites as sources.

`parameters` holds the fields of `Remote`, which locate the server and the snapshots, and those of
`Options`, which describe the table.
"""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..cleaning.cells import Bools, Options, fold_case
from ..cleaning.table import clean_table
from ..dataset import DataError, Dataset, Member, Unavailable
from ..files.source import read_typed
from ..parameters import (
    as_list,
    check_choice,
    check_integer,
    check_number,
    format_items,
    is_false,
    suggest_name,
)
from .snapshots import Facts, Snapshots
from .splits import read_splits

if TYPE_CHECKING:
    from .client import Client


@dataclass(frozen=True)
class Remote:
    snapshots: str | os.PathLike[str] = "results/snapshots"
    server: str | None = None
    cache: str | None = None
    timeout: float = 20

    def __post_init__(self) -> None:
        check_number("timeout", self.timeout, 0.1)
        if self.server is not None and not re.match(r"https?://[^/]", str(self.server)):
            raise DataError(f"openml.server must start with http:// or https://: {self.server!r}.")

    def get(self, what: str, action: Callable[["Client", Path], Facts]) -> tuple[Facts, Path]:
        server = self.server
        if server is None:  # The client's setting can change, so snapshots go by the address.
            from .client import get_default_server

            server = get_default_server()
        server = server.rstrip("/")

        def download(into: Path) -> Facts:
            from .client import Client  # Takes a second, and creates directories.

            client = Client(server, self.cache, self.timeout)
            return client.call(what, lambda: action(client, into))

        return Snapshots(Path(self.snapshots).expanduser(), server).get(
            what.replace(" ", "-"), download
        )


def from_openml(
    id: int | str,
    *,
    version: int | None = None,
    target: Any = None,
    groups: Any = None,
    inferred_splits: Mapping[Any, str] | None = None,
    **parameters: Any,
) -> Dataset:
    """Load an OpenML dataset, and infer its split.

    Parameters
    ----------
    id : int or str
        The id or the name.
    version : int, optional
        With a name, the version. By default, the oldest active one.
    target : str, optional
        The column to predict. By default, the dataset's own.
    groups : str or False, optional
        The column whose rows stay on one side of every split. By default it is inferred.
    inferred_splits : mapping of int to str, optional
        For a preset, the kind of split that inference finds for each id.
    **parameters : dict
        `server`, `cache`, `snapshots` and `timeout`, and the `dataset.*` overrides that
        describe the table.

    Returns
    -------
    Dataset
        The table, with its target and its split.

    Notes
    -----
    The columns that OpenML marks as row ids or as ignored are dropped. Other apparent identifiers
    are kept and reported. Since the data cannot be corrected, a mixed column is nominal, and an
    infinite value or an invalid date is missing.

    A private dataset needs ``apikey`` in the client's config file, or ``openml.config.apikey``. The
    key is sent only to the server's own host and port, and appears in no message or snapshot.

    The ARFF file is checked against its published MD5. Parquet has no checksum, so it is used only
    if that download fails, and never with ``OPENML_SKIP_PARQUET=true``. A damaged snapshot is
    downloaded again; delete a snapshot to see a change on the server.

    OpenML's error 107 and HTTP 408, 429 and 5xx are retried five times, for at most 120 s in all. A
    failed connection, a truncated response and a wrong checksum are retried twice. A request fails
    after `timeout` seconds of silence. An unknown id, a wrong API key and a task whose training and
    test sets overlap are usage errors.

    Examples
    --------
    >>> from fsbench.datasets import from_openml
    >>> from_openml(31).frame.shape  # doctest: +SKIP
    (1000, 20)
    """
    (where, options), key = _parse_parameters(parameters), _parse_id(id)
    version = None if version is None else check_integer("version", version, 1)
    if isinstance(key, str):
        what = f"dataset {key!r}" + (f" of version {version}" if version else "")
        facts, _ = where.get(what, lambda client, _: client.find_dataset_id(str(id), version))
        key = int(facts["id"])
    if options.split == "auto" and target is None and groups is None and options.time is None:
        stated = {str(id): kind for id, kind in (inferred_splits or {}).items()}
        options = replace(options, stated_kind=stated.get(str(key), ""))
    dataset, _ = _load_dataset(where, key, target, groups, options)
    if version is not None and dataset.version != str(version):
        raise DataError(
            f"OpenML dataset {key} is version {dataset.version} of {dataset.name}. "
            f"For version {version}, set dataset.id={dataset.name}."
        )
    return dataset


def from_openml_task(
    id: int | str,
    *,
    official_splits: bool = True,
    groups: Any = None,
    **parameters: Any,
) -> Dataset:
    """Load an OpenML task's dataset and target, on its published splits.

    Parameters
    ----------
    id : int or str
        The task's id.
    official_splits : bool, default=True
        Whether to use the published splits. Otherwise the split is inferred.
    groups : False, optional
        Turns off the inference of groups.
    **parameters : dict
        `server`, `cache`, `snapshots` and `timeout`, and the `dataset.*` overrides that
        describe the table.

    Returns
    -------
    Dataset
        The table, with its target and its split.

    Examples
    --------
    >>> from fsbench.datasets import from_openml_task
    >>> len(from_openml_task(3).splits)  # doctest: +SKIP
    10
    """
    where, options = _parse_parameters(parameters)
    groups = _check_task_groups(official_splits, groups, options)
    return _load_task(where, id, official_splits, groups, options)


def from_openml_suite(
    id: int | str,
    *,
    official_splits: bool = True,
    groups: Any = None,
    **parameters: Any,
) -> list[Member]:
    """List the tasks of an OpenML suite.

    Parameters
    ----------
    id : int or str
        The suite's id or alias.
    official_splits : bool, default=True
        Whether to use the published splits. Otherwise the split is inferred.
    groups : False, optional
        Turns off the inference of groups.
    **parameters : dict
        `server`, `cache`, `snapshots` and `timeout`, and the `dataset.*` overrides that
        describe the table.

    Returns
    -------
    list of Member
        The tasks, each downloaded when it is loaded.

    Examples
    --------
    >>> from fsbench.datasets import from_openml_suite
    >>> len(from_openml_suite(99))  # doctest: +SKIP
    72
    """
    key = _parse_id(id)
    where, _ = _parse_parameters(parameters)
    facts, _ = where.get(f"suite {key}", lambda client, _: client.fetch_suite(key))
    tasks = {f"task {task}": task for task in facts["tasks"]}
    return from_openml_tasks(tasks, official_splits=official_splits, groups=groups, **parameters)


def from_openml_tasks(
    tasks: Mapping[str, int],
    *,
    only: Any = None,
    official_splits: bool = True,
    groups: Any = None,
    **parameters: Any,
) -> list[Member]:
    """List a fixed set of OpenML tasks. Each keeps those columns of `keep` that it has.

    Parameters
    ----------
    tasks : mapping of str to int
        The name and the id of each task.
    only : list of str, optional
        The names to include. By default, all.
    official_splits : bool, default=True
        Whether to use the published splits. Otherwise the split is inferred.
    groups : False, optional
        Turns off the inference of groups.
    **parameters : dict
        `server`, `cache`, `snapshots` and `timeout`, and the `dataset.*` overrides that
        describe the table.

    Returns
    -------
    list of Member
        The tasks, each downloaded when it is loaded.

    Examples
    --------
    >>> from fsbench.datasets import from_openml_tasks
    >>> [member.name for member in from_openml_tasks({"kr-vs-kp": 3})]
    ['kr-vs-kp']
    """
    where, options = _parse_parameters(parameters)
    groups = _check_task_groups(official_splits, groups, options)
    names = [str(name) for name in as_list(only)] or list(tasks)
    for name in names:
        if name not in tasks:
            raise DataError(f"dataset.only: the suite has no {name!r}. {suggest_name(name, tasks)}")
    if not names:
        raise DataError("The suite has no tasks. Check dataset.id.")

    def load(id: int) -> Dataset:
        try:
            return _load_task(where, id, official_splits, groups, options, member=True)
        except DataError as error:  # The user did not name this task, so it is no wrong input.
            raise Unavailable(str(error).removesuffix(" Check dataset.id.")) from None

    return [Member(name, partial(load, tasks[name])) for name in names]


def _parse_parameters(parameters: Mapping[str, Any]) -> tuple[Remote, Options]:
    names = {field.name for field in fields(Remote)}
    remote = {key: value for key, value in parameters.items() if key in names}
    return Remote(**remote), Options(**{k: v for k, v in parameters.items() if k not in names})


def _parse_id(id: Any) -> int | str:
    if isinstance(id, str) and re.fullmatch(r"[\w.()-]+", id) and not id.lstrip("-").isdecimal():
        return id
    return check_integer("id", id, 1)


def _check_task_groups(official_splits: bool, groups: Any, options: Options) -> bool | None:
    """False for no groups, which published splits pay no heed to, and None to look for them."""
    check_choice("official_splits", official_splits, (True, False))
    if groups is not None and not is_false(groups):
        raise DataError("Tasks take only dataset.groups=false. dataset=openml takes a column.")
    if official_splits and (
        options.split != "auto" or not (options.time is None or is_false(options.time))
    ):
        raise DataError("dataset.split and dataset.time need dataset.official_splits=false.")
    return False if official_splits or groups is not None else None


def _load_task(
    where: Remote,
    id: int | str,
    official_splits: bool,
    groups: bool | None,
    options: Options,
    *,
    member: bool = False,
) -> Dataset:
    key = check_integer("id", id, 1)
    facts, path = where.get(f"task {key}", lambda client, _: client.fetch_task(key))
    # A snapshot written by 0.3.0 has the splits in the task's own file.
    if official_splits and not path.exists():
        _, path = where.get(
            f"splits of task {key}", lambda client, into: client.download_splits(key, into)
        )
    options = replace(options, task=facts["task"], has_official_splits=official_splits)
    dataset, kept = _load_dataset(
        where, facts["dataset"], facts["target"], groups, options, member=member
    )
    if official_splits:
        try:
            dataset = replace(dataset, splits=read_splits(path, facts["splits"], kept))
        except DataError as error:
            raise DataError(
                f"OpenML task {key}: {error} "
                "Set dataset.official_splits=false to use the protocol's folds."
            ) from None
    note = f"OpenML task {key}."
    if any("dataset." in text for text in dataset.notes):
        note += f" For options that it lacks, use dataset=openml dataset.id={dataset.id}."
    return replace(dataset, notes=(note, *dataset.notes))


def _load_dataset(
    where: Remote, id: int, target: Any, groups: Any, options: Options, *, member: bool = False
) -> tuple[Dataset, Bools]:
    facts, path = where.get(f"dataset {id}", lambda client, into: client.download_dataset(id, into))
    try:
        cells = read_typed(path)
        defaults = _parse_column_names(as_list(facts["target"]), set(cells.names))
        if target is None and len(defaults) != 1:
            raise DataError(
                f"It has {'several default targets' if defaults else 'no default target'}. "
                f"Set dataset.target to one of {format_items(defaults or cells.names[::-1])}."
            )
        target = defaults[0] if target is None else target
        keep = as_list(options.keep)
        if member:  # The other names are meant for other members of the suite.
            present = set(map(fold_case, cells.names))
            keep = [name for name in keep if fold_case(str(name)) in present]
        requested = {
            fold_case(str(name)) for name in (target, groups, *keep, *as_list(options.covariates))
        }
        # The other outputs of a dataset with several are not features either.
        unusable = _parse_column_names(facts["flagged"], set(cells.names)) + defaults * (
            len(defaults) > 1
        )
        flagged = [name for name in unusable if fold_case(name) not in requested]
        options = replace(options, drop=[*as_list(options.drop), *flagged], keep=keep)
        dataset, kept = clean_table(facts["name"], cells, target, groups, options, lenient=True)
    except DataError as error:
        raise DataError(f"OpenML dataset {id} ({facts['name']}): {error}") from None
    notes = (
        [f"Left out, since OpenML marks it as no feature: {format_items(flagged)}."]
        if flagged
        else []
    )
    about: Facts = {"source": "openml", "id": str(id), "version": str(facts["version"])}
    return replace(dataset, notes=(*notes, *dataset.notes), **about), kept


def _parse_column_names(listed: list[str], names: set[str]) -> list[str]:
    """OpenML sometimes joins several names with commas, and sometimes quotes them."""
    parts = [part for item in listed for part in ([item] if item in names else item.split(","))]
    return [name for part in parts if (name := part.strip(" '\"")) in names]
