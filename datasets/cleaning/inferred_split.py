"""Run the inference of roles and of the split on a table's columns, and store its outcome."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ...core.splitters import Splitter
from ..dataset import SHUFFLED, DataError, Dataset, Rows, SplitChoice
from ..dependence.inference import SplitInference
from ..dependence.names import is_person_name
from ..dependence.ranks import Values
from ..limits import MAX_LEVELS
from ..parameters import format_items, is_false
from ..roles import ColumnRoles
from .cells import Options
from .declared_split import check_no_missing, normalise_identifier
from .rewriting import Request, apply_rewriters
from .types import build_categorical

_MIN_NORMALISED_LEVELS = 6
_MERGED = "Merged identifiers that differ only in case, spaces or leading zeros"


def infer_split(dataset: Dataset, split: str = "auto") -> Dataset:
    """Choose the split of a Dataset that was built directly.

    A study calls this itself. `from_frame` and `from_file` return a Dataset that has its split.

    Parameters
    ----------
    dataset : Dataset
        The table to examine.
    split : {"auto", "shuffled", "blocked", "grouped"}, default="auto"
        As `dataset.split`.

    Returns
    -------
    Dataset
        A copy with `split` set, and without a column that became the groups or the time.

    Notes
    -----
    The evidence is the similarity of related rows: 1 minus the ratio of their mean squared distance
    to that of unrelated rows of the same class, on ranked features. It is 0 for independent rows,
    and excludes what sorting by a column or a smooth trend explains. A name such as ``patient_id``
    decides only if the values fit both readings. A dropped column and a DataFrame's index count as
    evidence too.

    - Identifiers that differ only in letter case, spaces, leading zeros or a final full stop are
      one group. Replicates without an identifier or an order can be missed if they overlap.
    - A time is a date, a regular index, a label such as ``2020Q1``, or columns for year, month and
      day. With both a time and groups, the test rows are other groups in a later period.
    - A blocked split does not train on similar rows next to the test block, up to a tenth of the
      class on either side.
    - Stability resamples and ``fsbench select`` do not see a holdout set.
    - Two plausible splits are an error if the scores of 15 extra trees under them differ by over
      0.1. ``split="grouped"`` accepts clusters that no column names.
    - A column of few levels that shifts the target and most features is reported as a possible
      cohort.

    Examples
    --------
    >>> from fsbench.datasets import from_sklearn, infer_split
    >>> infer_split(from_sklearn("wine")).splitter.kind
    'shuffled'
    """

    def build_dataset(request: Request) -> Dataset:
        if request.options != Options(split=request.options.split) or not (
            request.groups is None or is_false(request.groups)
        ):
            raise DataError(
                f"{dataset.name} is a Dataset that was built directly, so of the dataset.* options "
                "only split and groups=false apply. Build it with from_frame to use the others."
            )
        choice = SplitChoice()
        if dataset.splits is not None:
            choice = SplitChoice(Splitter(official=dataset.splits), "the dataset brings them", "")
        elif dataset.groups is not None:
            choice = SplitChoice(dataset.splitter, f"the groups are {dataset.groups.name!r}", "")
        elif request.options.split == "shuffled":
            choice = SHUFFLED
        if (
            choice.splitter.kind != "shuffled" and request.options.split != "blocked"
        ) or choice is SHUFFLED:
            return replace(dataset, split=choice)
        roles = ColumnRoles()
        inferred = apply_inference(
            replace(dataset, split=choice, roles=roles), request, is_curated=True
        )
        unused = [*roles.list_columns("group"), *roles.list_columns("time")]
        notes = (*inferred.notes, *roles.describe_inferences())
        return replace(inferred, frame=dataset.frame.drop(columns=unused), notes=notes)

    request = Request(dataset.name, None, None, None, Options(split=split), build_dataset)
    return build_dataset(apply_rewriters(request))


def apply_inference(
    dataset: Dataset,
    request: Request,
    *,
    unused: Mapping[str, Values] | None = None,
    keep: Collection[str] = (),
    nominal: Collection[str] = (),
    dates: Collection[str] = (),
    rows: Rows | None = None,
    is_curated: bool,
) -> Dataset:
    """The dataset with its split and groups. `unused` are the columns that are not in its frame."""
    roles, options = dataset.roles or ColumnRoles(), request.options
    written = {
        name: column.array if column.dtype == "category" else column.to_numpy(np.float64)
        for name, column in dataset.frame.items()
    } | dict(unused or {})
    inference = SplitInference(
        {name: _merge_identifiers(name, values) for name, values in written.items()},
        dataset.target,
        roles,
        dataset.split or SplitChoice(),
        mode=options.split,
        infers_groups=not is_false(request.groups),
        infers_time=not is_false(options.time),
        protected={*keep, *roles.list_columns("covariate")},
        nominal=nominal,
        dates=dates,
        is_curated=is_curated,
        stated_kind=options.stated_kind,
    )
    split = inference.choose_split()
    groups, sources = dataset.groups, inference.grouping.sources
    for source in sources:
        if is_person_name(source.name) and not source.example and source.is_label:
            numbers = np.arange(len(dataset.target)) + 1 if rows is None else rows
            check_no_missing(source.name, source.codes < 0, numbers, "groups")
    notes = list(dataset.notes)
    if groups is None and (codes := split.splitter.groups) is not None:
        groups = pd.Series(pd.Categorical(codes), name="group")
        for source in sources:
            if source.is_label and not source.example and source.codes.max() == codes.max():
                values = inference.columns[source.name]
                groups = _build_groups(source.name, values) if source.codes.min() >= 0 else groups
                if values is not written[source.name]:
                    notes.append(f"{_MERGED}: {source.name!r}.")
                break
    dataset = replace(dataset, split=split, groups=groups)
    return replace(dataset, notes=(*notes, *_check_classes(dataset)))


def _build_groups(name: str, values: Values) -> pd.Series:
    if not isinstance(values, pd.Categorical):
        codes, numbers = pd.factorize(values, sort=True)
        values = pd.Categorical.from_codes(codes, [str(int(number)) for number in numbers])
    return pd.Series(values, name=name)


def _merge_identifiers(name: str, values: Values) -> Values:
    """With one level for identifiers that are only typed differently."""
    if not isinstance(values, pd.Categorical) or len(values.categories) < _MIN_NORMALISED_LEVELS:
        return values
    if len(values.categories) > MAX_LEVELS and not is_person_name(name):
        return values  # Nobody typed so many.
    variants: dict[str, str] = {}
    labels: list[str | None] = [
        variants.setdefault(normalise_identifier(level), level)
        for level in map(str, values.categories)
    ]
    return (
        build_categorical(np.asarray(values.codes), labels)
        if len(variants) < len(labels)
        else values
    )


def _check_classes(dataset: Dataset) -> list[str]:
    """A class within one group or cohort is never both trained on and tested."""
    splitter, y = dataset.splitter, dataset.target
    if dataset.task != "classification" or splitter.kind not in ("grouped", "cohort", "holdout"):
        return []
    if splitter.is_test is not None:
        absent = sorted(set(y[splitter.is_test]) - set(y[~splitter.is_test]))
        problem = f"Only the test rows have the classes {format_items(absent)}"
    else:
        units, unit = (
            (splitter.groups, "group") if splitter.cohorts is None else (splitter.cohorts, "cohort")
        )
        counts = pd.Series(units).groupby(y.to_numpy()).nunique()
        absent = list(counts.index[counts == 1])
        problem = f"Each of the classes {format_items(absent)} lies in a single {unit}"
    if absent and y.nunique() == 2:
        split = dataset.split or SplitChoice()
        raise DataError(
            f"{problem}, so no model can learn it and be tested on it. The split is "
            f"{split.describe()} Add independent rows of that class, or choose another split."
        )
    return [f"{problem}, so no model can predict them."] if absent else []
