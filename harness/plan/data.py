"""Load each dataset of a study once, and give it the name under which results show it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count
from typing import Any

import pandas as pd

from ... import datasets
from ...datasets.cleaning.rewriting import Rewriter, rewrite_requests
from ...datasets.dataset import DataError, Dataset, Member, Unavailable
from ..components import call_source
from ..config_keys import Config, is_built_in
from ..errors import UsageError
from ..user_modules import isolate_user_modules, reload_edited_modules
from .choices import Choice, format_label
from .table_options import separate_table_options


@dataclass(frozen=True)
class LoadedDataset:
    name: str
    dataset: Dataset | None
    failure: str = ""
    """Why there is no dataset."""


def load_given(data: Any, choices: list[Choice]) -> Iterator[LoadedDataset]:
    if isinstance(data, pd.DataFrame):
        return load_all(choices, lambda config: call_source(config, data))
    given = data if isinstance(data, list) else [data]
    if not all(isinstance(item, Dataset) for item in given):
        raise UsageError("data must be a DataFrame, a Dataset or a list of Datasets.")
    if any(choice.overridden for choice in choices) and any(item.split for item in given):
        raise UsageError(
            "A Dataset from from_frame or from_file is split already. Pass the dataset.* options "
            "to that function, or pass the DataFrame as data."
        )
    return load_all(choices, lambda config: given)


def load_all(
    choices: list[Choice], call: Callable[[Config], Any] = call_source
) -> Iterator[LoadedDataset]:
    """One at a time, so that a study of large datasets never holds them all."""
    used_names: set[str] = set()
    for choice in choices:
        config, rewriter = separate_table_options(choice)
        for loaded in _load_source(choice, partial(call, config), choice.label, rewriter):
            name = loaded.name
            if choice.required and loaded.dataset is not None:
                name = format_label(
                    loaded.dataset.name, _find_distinguishing_parameters(choice, choices)
                )
            numbered = (f"{name} ({number})" for number in count(2))
            unique_name = next(one for one in chain([name], numbered) if one not in used_names)
            used_names.add(unique_name)
            yield replace(loaded, name=unique_name)


def _load_source(
    choice: Choice, source: Callable[[], Any], name: str, rewriter: Rewriter
) -> Iterator[LoadedDataset]:
    try:
        with (
            redirect_stdout(sys.stderr),
            _import_current_code(choice.config),
            rewrite_requests(rewriter),
        ):
            returned = source()
            if isinstance(returned, list):
                members = [
                    one if isinstance(one, Member) else _as_dataset(one, name) for one in returned
                ]
            else:
                members, dataset = None, _as_dataset(returned, choice.name)
    except Unavailable as error:
        yield LoadedDataset(name, None, str(error))
        return
    except DataError as error:
        raise UsageError(str(error)) from error
    except Exception as error:
        if is_built_in(choice.config) and not isinstance(error, TypeError):
            raise
        raise UsageError(f"dataset={name} failed: {type(error).__name__}: {error}") from error
    if members is None:
        yield LoadedDataset(name, dataset)
    for member in members or ():
        if isinstance(member, Member):
            yield from _load_source(choice, member.load, member.name, rewriter)
        else:
            yield LoadedDataset(member.name, member)


@contextmanager
def _import_current_code(config: Config) -> Iterator[None]:
    with ExitStack() as stack:
        if not is_built_in(config):
            stack.enter_context(reload_edited_modules([config["_target_"]]))
            stack.enter_context(isolate_user_modules())
        yield


def _as_dataset(returned: Any, name: str) -> Dataset:
    """A user's loader may return (X, y), or a scikit-learn Bunch."""
    if isinstance(returned, Dataset):
        return returned if returned.split else datasets.infer_split(returned)
    if isinstance(returned, dict) and {"data", "target"} <= returned.keys():
        returned = (
            pd.DataFrame(returned["data"], columns=returned.get("feature_names")),
            returned["target"],
        )
    if not (isinstance(returned, tuple) and len(returned) == 2):
        raise DataError(
            f"dataset={name} gave a {type(returned).__name__}, not (X, y) or a Dataset."
        )
    return datasets.from_frame(*returned, name=name)


def _find_distinguishing_parameters(choice: Choice, choices: list[Choice]) -> dict[str, Any]:
    """Swept parameters that a source's own name for the data does not show."""
    siblings = [other for other in choices if other.name == choice.name]
    return {
        key: value
        for key, value in choice.overridden.items()
        if key not in ("id", "name", "path")
        and any(other.overridden.get(key) != value for other in siblings)
    }
