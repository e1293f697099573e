"""Methods and evaluators as a plan holds them: built once to check them, then fingerprinted."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from omegaconf import OmegaConf

from ...methods.adapters.introspection import get_parameters
from ...methods.core.base import NotApplicable, Ranker, Selector
from ...methods.core.problem import as_problem
from ..components import METRICS_KEY, VALIDATION_KEY, ComponentSpec, build_evaluator, build_method
from ..config_keys import BUILT_IN, METADATA_KEYS, SEARCH_KEY, Config, is_built_in
from ..errors import UsageError, wrap_usage_errors
from ..fingerprint import CodeFingerprinter
from ..instantiation import iter_targets
from ..results import MethodInfo
from ..tuned_labels import add_tune_label
from ..tuned_method import build_candidate
from ..unavailable_libraries import LibraryUnavailable, detect_unavailable_library
from ..user_modules import reload_edited_modules
from .choices import Choice, format_label
from .repository import to_plain_config
from .search import (
    Space,
    check_constraints,
    is_search_override,
    list_candidates,
    remove_fixed,
    split_search,
)
from .settings import Settings, validate_size

_SELECTION_ROOTS = ["fsbench.harness.execute.selection", "fsbench.harness.components"]
_EVALUATION_ROOTS = [
    "fsbench.harness.execute.evaluation",
    "fsbench.harness.instantiation",
    "fsbench.methods.models.estimator",
]
_TRIAL_PROBLEM = as_problem(np.random.default_rng(0).normal(size=(24, 3)), np.arange(24) % 2)


@dataclass(frozen=True)
class Method:
    info: MethodInfo
    component: ComponentSpec
    k: int | float | str


@dataclass(frozen=True)
class MethodContext:
    """What the methods of one point of the sweep share."""

    settings: Settings
    scoring: list[str | Config]
    evaluators: dict[str, ComponentSpec]
    swept: Collection[str]
    """Those of `method_seed` and `tune` that labels show."""


def plan_method(choice: Choice, context: MethodContext, fingerprinter: CodeFingerprinter) -> Method:
    with _suppress_unavailable_library():
        return _plan_available_method(choice, context, fingerprinter)
    # The worker meets the same error when it builds the method, and skips the cell.
    info = MethodInfo(
        label=format_label(choice.name, choice.overridden),
        name=choice.name,
        family=str(choice.config.get("family", "user")),
        kind=choice.config.get("kind", "ranking"),
        config={key: value for key, value in choice.config.items() if key != SEARCH_KEY},
        tune=context.settings.tune,
    )
    code = fingerprinter.fingerprint(_SELECTION_ROOTS)
    return Method(info, ComponentSpec(choice.config, code), context.settings.k)


def _plan_available_method(
    choice: Choice, context: MethodContext, fingerprinter: CodeFingerprinter
) -> Method:
    settings, is_builtin = context.settings, is_built_in(choice.config)
    with _wrap_build_errors(choice, "method"):
        whole, space = split_search(choice.config)
    # A method's own k stands in for the study's. In a third party's YAML it is their parameter.
    own = {key: value for key, value in whole.items() if is_builtin or key in choice.overridden}
    k = own.get("k", settings.k)
    validate_size(k)
    config = {key: value for key, value in whole.items() if key != "k" or key not in own}
    selector = instantiate_method(replace(choice, config=config))
    has_own_k = (
        not is_builtin
        and selector.kind != "ranking"
        and "k" in get_parameters(getattr(selector, "method", selector))
    )
    if has_own_k and "k" in own:
        config, selector = whole, instantiate_method(choice)
    if _needs_trial(choice, "method"):
        with wrap_usage_errors(f"method={choice.label}"), _allow_skipping():
            selector.fit(_TRIAL_PROBLEM.table, _TRIAL_PROBLEM.y)
    space = remove_fixed(space, choice) if settings.tune else {}
    search = _plan_search(choice, config, selector, space, settings.tune) if space else {}
    ranking, seeded = (
        selector.kind == "ranking",
        bool(search) or "random_state" in selector.get_params(),
    )
    shown = {
        key: value
        for key, value in choice.overridden.items()
        if (key != "k" or ranking or has_own_k) and (search or not is_search_override(key, whole))
    }
    if "method_seed" in context.swept and seeded:
        shown["method_seed"] = settings.method_seed
    info = MethodInfo(
        label=format_label(choice.name, shown),
        name=choice.name,
        family=str(config.get("family", "user")),
        kind=selector.kind,
        config=config | ({SEARCH_KEY: space} if search else {}),
        seed=settings.method_seed if seeded else 0,
        seeded=seeded,
        tune=settings.tune,
    )
    if isinstance(selector, Ranker) and ranking:
        selector.k = k
    component = _plan_component(choice, config, selector, search, context, fingerprinter)
    return Method(add_tune_label(info) if "tune" in context.swept else info, component, k)


def _plan_search(
    choice: Choice, config: Config, selector: Selector, space: Space, count: int
) -> Config:
    """Return the arguments of `build_search`, or nothing if the default is the only candidate."""
    with _wrap_build_errors(choice, "method"):
        candidates = list_candidates(config, selector, space, count)
    for values in candidates[1:]:
        subject = f"method={choice.label}: the candidate {format_label('search', values)}"
        with wrap_usage_errors(subject), _allow_skipping():
            candidate = build_candidate(config, values)
            if candidate.kind != selector.kind:
                raise ValueError(f"It is a {candidate.kind} method, and the default is not.")
            check_constraints(candidate)
            if _needs_trial(choice, "method"):
                candidate.fit(_TRIAL_PROBLEM.table, _TRIAL_PROBLEM.y)
    note = f"tune: searched the whole space, {len(candidates)} candidates"
    search = {"candidates": candidates, "note": note if len(candidates) < count else ""}
    return search if len(candidates) > 1 else {}


def _plan_component(
    choice: Choice,
    config: Config,
    selector: Selector,
    search: Config,
    context: MethodContext,
    fingerprinter: CodeFingerprinter,
) -> ComponentSpec:
    """Add to `config` only what the selection depends on, so that other settings keep its key."""
    is_sized = selector.kind == "ranking" and getattr(selector, "k", None) == "auto"
    validation = {
        "search": search,
        "scoring": context.scoring if search or selector.inherits_scoring() else [],
    }
    roots = [*_SELECTION_ROOTS, *iter_targets([config, validation])]
    roots += ["fsbench.methods.auto_size"] * is_sized + [build_candidate.__module__] * bool(search)
    if search or is_sized:
        validation["evaluators"] = _list_inner_evaluators(context.evaluators)
        # The roots of an evaluator omit a library that cannot be imported.
        available = {root for one in context.evaluators.values() for root in one.code.roots}
        used = available.intersection(iter_targets(validation["evaluators"]))
        roots += [*used, "fsbench.methods.models.estimator"] if used else []
    if validation := {key: value for key, value in validation.items() if value}:
        config = config | {VALIDATION_KEY: validation}
    # A helper that is imported late may be invalid.
    with wrap_usage_errors(f"method={choice.label}"):
        return ComponentSpec(config, fingerprinter.fingerprint(roots))


def _list_inner_evaluators(evaluators: dict[str, ComponentSpec]) -> list[Config]:
    """Return their configs; none for the default evaluators, which the selectors have built in."""
    configs = {name: _strip_annotations(one.config) for name, one in sorted(evaluators.items())}
    return [] if configs == _load_default_evaluators() else list(configs.values())


@cache
def _load_default_evaluators() -> dict[str, Config]:
    def load_config(name: str) -> Config:
        return to_plain_config(OmegaConf.load(BUILT_IN / f"{name}.yaml"))

    names = load_config("config")["evaluator"]
    return {name: _strip_annotations(load_config(f"evaluator/{name}")) for name in names}


def _strip_annotations(config: Config) -> Config:
    return {key: v for key, v in config.items() if key not in (*METADATA_KEYS, METRICS_KEY)}


def plan_evaluator(
    choice: Choice, fingerprinter: CodeFingerprinter, user_metrics: list[Config]
) -> ComponentSpec:
    roots = list(_EVALUATION_ROOTS)
    config = choice.config | ({METRICS_KEY: user_metrics} if user_metrics else {})
    with _suppress_unavailable_library(), _wrap_build_errors(choice, "evaluator"):
        model = build_evaluator(choice.config).model
        roots += iter_targets(config)
        if _needs_trial(choice, "evaluator"):
            with _allow_skipping():
                model.fit_predict(_TRIAL_PROBLEM, _TRIAL_PROBLEM.table, 0)
    return ComponentSpec(config, fingerprinter.fingerprint(roots))


def _needs_trial(choice: Choice, group: str) -> bool:
    """Built-in components validate parameters in `fit`, so a trial fit reports bad values early."""
    built_in = (BUILT_IN / group / f"{choice.name}.yaml").exists()
    return is_built_in(choice.config) and bool(choice.overridden.keys() - {"k"} or not built_in)


def instantiate_method(choice: Choice) -> Selector:
    with _wrap_build_errors(choice, "method"):
        return build_method(choice.config)


@contextmanager
def _wrap_build_errors(choice: Choice, group: str) -> Iterator[None]:
    """Build from the code that is on disk now, and report any failure as a `UsageError`."""
    with (
        wrap_usage_errors(f"{group}={choice.label}"),
        detect_unavailable_library(),
        reload_edited_modules(iter_targets(choice.config)),
    ):
        yield


@contextmanager
def _allow_skipping() -> Iterator[None]:
    with suppress(NotApplicable), detect_unavailable_library():
        yield


@contextmanager
def _suppress_unavailable_library() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        if not isinstance(error.__cause__, LibraryUnavailable):
            raise
