"""Which cells of earlier commands may share a table with those of the latest one.

Their data, protocol and protocol version must be equal, and their evaluators must agree: fsbench's
own in their parameters; scikit-learn's and XGBoost's also in the library's major and minor version;
and any other also in its code, its libraries and the inputs that it reads.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable

from ..instantiation import iter_targets
from ..measure.seeds import strip_method_seed
from ..results import CellResult
from ..tuned_labels import add_tune_label

_LOG = logging.getLogger(__name__)
_UNVERSIONED_RELEASES = ("0.1.", "0.2.")
"""They scored some data otherwise than protocol version 1, which is that of 0.3.0."""
_SCORING_LIBRARIES = {
    "sklearn.": ("scikit-learn",),
    "fsbench.methods.models.boosting.": ("xgboost", "xgboost-cpu"),
}
"""The prefix of an evaluator's target, and the distributions that may compute its predictions."""


def select_comparable(
    current: list[CellResult], newest_first: Iterable[CellResult]
) -> list[CellResult]:
    """The newest result of each other cell that was measured as the `current` ones were.

    A cell gets the newest result of each `method_seed` under which the same code ran.
    """
    scorings: dict[str, object] = {}
    candidates: set[tuple[str, str]] = set()
    conditions: dict[tuple[str, ...], object] = {}
    seen: dict[tuple[str, str, str], list[CellResult]] = defaultdict(list)

    def register_result(result: CellResult, any_protocol: bool) -> bool:
        name = result.dataset.name
        protocol, scoring = result.protocol.key, _identify_scoring(result)
        label = strip_method_seed(add_tune_label(result.method))
        candidates.add((name, label))
        if any_protocol:
            scorings.setdefault(protocol, scoring)
        if scorings.get(protocol) != scoring:
            return False
        own_conditions = _list_conditions(result)
        if any(conditions.get(key, value) != value for key, value in own_conditions.items()):
            return False
        conditions.update(own_conditions)
        repetitions = seen[name, label, protocol]
        if is_new := all(_is_repetition(result, other) for other in repetitions):
            repetitions.append(result)
        return is_new

    for result in current:
        register_result(result, any_protocol=True)
    added = [result for result in newest_first if register_result(result, any_protocol=not current)]
    if excluded_count := len(candidates - {cell[:2] for cell in seen}):
        _LOG.warning(
            "%d earlier cells are left out: their data, protocol or evaluators differ.",
            excluded_count,
        )
    return added


def _is_repetition(result: CellResult, other: CellResult) -> bool:
    """Whether two results of one cell are of the same method and code under different seeds."""
    if result.method.seed == other.method.seed:
        return False
    origin, other_origin = result.provenance, other.provenance
    if origin.method_digest or other_origin.method_digest:
        return origin.method_digest == other_origin.method_digest
    # A record of 0.3.0 has no digest, so only the seeds of a sweep at one commit are pooled.
    is_swept = all(strip_method_seed(r.method) != r.method.label for r in (result, other))
    return is_swept and (result.method.config, origin.versions, origin.commit) == (
        other.method.config,
        other_origin.versions,
        other_origin.commit,
    )


def _list_conditions(result: CellResult) -> dict[tuple[str, ...], object]:
    """Values on which merged cells must agree. A cell that lacks a key contradicts no other."""
    origin, name, protocol = result.provenance, result.dataset.name, result.protocol.key
    conditions: dict[tuple[str, ...], object] = {
        ("input", protocol, key): state for key, state in origin.evaluator_inputs.items()
    }
    if result.dataset.checksum:
        conditions["checksum", protocol, name] = result.dataset.checksum
    if result.status == "ok":
        conditions["is_pooled", protocol, name] = origin.is_pooled
    return conditions


def _identify_scoring(result: CellResult) -> object:
    """The protocol version, and the evaluators' code that this version does not cover."""
    origin, protocol = result.provenance, result.protocol
    paths = list(iter_targets([protocol.evaluators, protocol.metric]))
    is_own_code = not all(path.startswith(("fsbench.", *_SCORING_LIBRARIES)) for path in paths)
    if is_own_code or origin.versions.get("fsbench", "").startswith(_UNVERSIONED_RELEASES):
        return origin.protocol_version, origin.measuring
    releases = {
        (prefix, *origin.versions[name].split(".")[:2])
        for prefix, names in _SCORING_LIBRARIES.items()
        if any(path.startswith(prefix) for path in paths)
        for name in names
        if name in origin.versions
    }
    return origin.protocol_version, releases
