"""Apply overrides such as `dataset.split` to the table that a user's own loader returns."""

import inspect
from contextlib import suppress
from dataclasses import replace

from ...datasets.cleaning.rewriting import Request, Rewriter
from ..config_keys import TABLE_OPTIONS, Config, is_built_in
from ..instantiation import import_target
from .choices import Choice


def separate_table_options(choice: Choice) -> tuple[Config, Rewriter]:
    """The loader's own config, and a rewriter for the options that the loader does not take."""
    options = {key: choice.config[key] for key in TABLE_OPTIONS if key in choice.config}
    if is_built_in(choice.config):
        options = {}
    elif options:
        with suppress(ImportError, TypeError, ValueError):  # The call itself reports these.
            parameters = inspect.signature(import_target(choice.config["_target_"])).parameters
            takes_any = any(one.kind == one.VAR_KEYWORD for one in parameters.values())
            options = {k: v for k, v in options.items() if not (takes_any or k in parameters)}

    def rewrite_request(request: Request) -> Request:
        changes = {key: value for key, value in options.items() if key != "groups"}
        groups = options.get("groups", request.groups)
        return replace(request, groups=groups, options=replace(request.options, **changes))

    return {k: v for k, v in choice.config.items() if k not in options}, rewrite_request
