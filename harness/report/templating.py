"""The Jinja environment of the HTML report and of the display in notebooks."""

from functools import cache
from html import escape
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from .document import Column, Entry
from .leaderboard import MAX_DEFAULT_DETAIL
from .text import escape_unprintable

_MAX_CELL_LENGTHS = {"features": 40, "ties": 40, "subset": 250}
"""The columns that hold lists, and the number of characters that each shows at first."""


def render_template(name: str, **context: object) -> str:
    return _create_environment().get_template(name).render(context)


@cache
def _create_environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {
        "printable": escape_unprintable,
        "expandable": _render_expandable,
        "column_class": _get_column_class,
        "cells": _render_cells,
    }
    return environment


def _render_expandable(text: str, max_length: int) -> Markup:
    """Escape `text`. If it is much longer than `max_length`, a button reveals the remainder."""
    if len(text) <= 1.5 * max_length:
        return Markup(escape(text))
    ends = (text.rfind(separator, max_length // 3, max_length) for separator in (", ", " "))
    end = next((index for index in ends if index > 0), max_length)
    return Markup(
        f'{escape(text[:end])}<span class="rest" hidden>{escape(text[end:])}</span>'
        '<button class="more" aria-expanded="false"></button>'
    )


@cache
def _get_column_class(column: Column) -> str:
    kind = "n" if column.formatter else "text"
    if column.key in ("method", "dataset", "family", *_MAX_CELL_LENGTHS):
        kind = column.key
    return kind + " extra" * (column.detail > MAX_DEFAULT_DETAIL)


def _render_cells(row: dict[str, Entry], columns: tuple[Column, ...]) -> Markup:
    """Render the cells of `row`. A loop in the template takes several times as long."""
    cells = []
    for column in columns:
        entry = row[column.key]
        value = "" if entry.value is None else f' data-value="{entry.value:.8g}"'
        max_length = _MAX_CELL_LENGTHS.get(column.key)
        text = _render_expandable(entry.text, max_length) if max_length else escape(entry.text)
        text = f"<b>{text}</b>" if entry.bold else text
        cells.append(f'<td class="{_get_column_class(column)}"{value}>{text}</td>')
    return Markup("".join(cells))
