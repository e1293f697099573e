"""Dense and sparse ARFF. The usual readers make an object of each cell, or lack sparse rows.

In a sparse row, an omitted number is 0 and an omitted level is the first declared. A date is parsed
in its declared pattern, or else as ISO 8601.
"""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..cleaning.cells import Cells, Column, as_mask, as_numpy
from ..cleaning.date_patterns import declare_pattern
from ..dataset import DataError, Rows
from ..limits import check_size
from ..parameters import format_items
from .delimited import split_lines
from .header import is_blank, match_every_cell

_QUOTED_OR_COMMENT = re.compile(
    r"""(?<![^\s,{}])(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|%.*)""",
)
_ATTRIBUTE = re.compile(r"^[ \t]*@attribute[ \t]+([^\s{]+)[ \t]*(.*)", re.I | re.M)
_MARK = "\x01"


def is_arff(text: str) -> bool:
    return bool(re.match(r"(?:\s*+%.*+)*+\s*@(relation|attribute)\s", text, re.I))


def read_arff(text: str) -> Cells:
    quotes = _Quotes()
    text = quotes.mask_quotes(text)
    start = re.search(r"^[ \t]*@data\b.*\n?", text, re.I | re.M)
    if start is None:
        raise DataError("The ARFF file has no @data line.")
    header, body = text[: start.end()], text[start.end() :]
    del text, start
    attributes = [_Attribute.parse(name, rest, quotes) for name, rest in _ATTRIBUTE.findall(header)]
    if not attributes or not body.strip():
        raise DataError("The ARFF file has no attributes or no rows.")
    read = _read_sparse if re.match(r"\s*\{", body) else _read_dense
    columns, rows = read(body, attributes, header.count("\n"))
    columns = [
        declare_pattern(column, attribute.date_format) if attribute.kind == "date" else column
        for attribute, column in zip(attributes, columns, strict=True)
    ]
    return Cells([attribute.name for attribute in attributes], columns, rows)


class _Quotes:
    """Swaps quoted text for numbered marks, after which every comma and space is a separator."""

    def __init__(self) -> None:
        self._marks: dict[str, str] = {}
        self._texts: dict[str, str] = {}

    def mask_quotes(self, text: str) -> str:
        end = max(map(text.rfind, "'\"%"))
        end = text.find("\n", end) + 1 or len(text)  # Most bodies have nothing to mask.
        return _QUOTED_OR_COMMENT.sub(self._mark, text[:end]) + text[end:]

    def unmask_token(self, token: str) -> str:
        return self._texts.get(token, token)

    def _mark(self, match: re.Match[str]) -> str:
        quoted = match[0]
        if quoted not in self._marks and quoted[0] != "%":
            self._marks[quoted] = mark = f"{_MARK}{len(self._marks)}"
            escapes = {"n": "\n", "t": "\t", "r": "\r"}
            self._texts[mark] = re.sub(r"\\(.)", lambda m: escapes.get(m[1], m[1]), quoted[1:-1])
        return self._marks.get(quoted, "")


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    levels: list[str]
    date_format: str
    quotes: _Quotes

    @classmethod
    def parse(cls, name: str, rest: str, quotes: _Quotes) -> "_Attribute":
        name, rest = quotes.unmask_token(name), rest.strip()
        if rest.startswith("{"):
            tokens = filter(None, map(str.strip, rest.strip("{}").split(",")))
            return cls(
                name, "nominal", list(dict.fromkeys(map(quotes.unmask_token, tokens))), "", quotes
            )
        kind = re.split(r"\W", rest.lower())[0]
        if kind not in ("numeric", "real", "integer", "string", "date"):
            raise DataError(
                f"The attribute {name!r} has the type {rest!r}, "
                "which is not numeric, nominal, string or date."
            )
        pattern = quotes.unmask_token(rest[len(kind) :].strip()) if kind == "date" else ""
        return cls(name, kind, [], pattern, quotes)

    def read(self, tokens: Column, rows: Rows) -> Column:
        tokens = pc.utf8_trim_whitespace(tokens)
        tokens = pc.if_else(pc.equal(tokens, "?"), None, tokens)
        if self.kind in ("numeric", "real", "integer"):
            with suppress(pa.ArrowInvalid):  # Left as text, a typo is reported with its row.
                return tokens.cast(pa.float64())
        distinct = tokens.unique().drop_null()
        shown = pa.array(map(self.quotes.unmask_token, distinct.to_pylist()), pa.string())
        text = shown.take(pc.index_in(tokens, distinct))
        if self.kind != "nominal":
            return text
        levels = pa.array(self.levels, pa.string())
        codes = pc.index_in(text, levels)
        if codes.null_count > text.null_count:
            at = int(as_mask(pc.and_(codes.is_null(), text.is_valid())).argmax())
            raise DataError(
                f"Row {rows[at]} has {text[at].as_py()!r} for {self.name!r}, "
                f"which is declared as one of {format_items(self.levels)}."
            )
        return levels.take(codes).dictionary_encode()

    def fill(self, given: Column, at: Rows, length: int) -> Column:
        """A sparse column in full. An omitted number is 0, and an omitted level is the first."""
        if given.type == pa.float64():
            values = np.zeros(length)
            values[at] = as_numpy(given)
            return pa.array(values, from_pandas=True)
        omitted = None if self.kind in ("string", "date") else next(iter(self.levels), "0")
        index = np.full(length, len(given))
        index[at] = np.arange(len(given))
        full = pa.array([*given.cast(pa.string()).to_pylist(), omitted], pa.string()).take(index)
        return full.dictionary_encode() if self.kind == "nominal" else full


def _read_dense(body: str, attributes: list[_Attribute], above: int) -> tuple[list[Column], Rows]:
    check_size(body.count("\n") - body.count("\n\n"), len(attributes) - 1)
    if (brace := body.find("{")) >= 0:
        row = above + 1 + body.count("\n", 0, brace)
        raise DataError(
            f"Row {row} has a weight in braces, or is sparse among dense rows. "
            "Remove the weights, and write all rows in one way."
        )
    if "," not in body:  # Weka also divides values by tabs or spaces.
        body = re.sub(r"(?<=\S)[ \t]+(?=\S)", ",", body)
    columns, rows, _ = split_lines(body, ",", len(attributes), offset=above)
    cells = Cells([], columns, rows)
    cells = cells.where(~match_every_cell(cells, lambda _, column: is_blank(column)))
    if (short := is_blank(cells.columns[-1])).any():
        raise DataError(
            f"Row {cells.rows[short.argmax()]} has fewer than the {len(attributes)} values that "
            "are declared. Write a missing value as a question mark."
        )
    pairs = zip(attributes, cells.columns, strict=True)
    return [attribute.read(column, cells.rows) for attribute, column in pairs], cells.rows


def _read_sparse(body: str, attributes: list[_Attribute], above: int) -> tuple[list[Column], Rows]:
    check_size(body.count("{"), len(attributes) - 1)
    lines = pc.utf8_trim_whitespace(pa.array(body.split("\n"), pa.large_string()))
    filled = as_mask(pc.not_equal(lines, ""))
    lines, rows = lines.filter(filled), above + 1 + np.flatnonzero(filled)
    entry = r"\s*\d{1,9}\s+[^\s,{}]+\s*"
    valid = as_mask(pc.match_substring_regex(lines, rf"^\{{(?:{entry}(?:,{entry})*,?)?\s*\}}$"))
    if not valid.all():
        raise DataError(f"Row {rows[valid.argmin()]} is not a sparse row such as {{0 1.5, 3 yes}}.")
    entries = pc.split_pattern(pc.utf8_trim(lines, "{}, \t"), ",")
    pairs = pc.extract_regex(entries.flatten(), r"(?P<index>\d+)\s+(?P<token>\S+)")
    row_of = as_numpy(pc.list_parent_indices(entries).filter(pairs.is_valid()))
    index, tokens = pairs.drop_null().flatten()
    column_of = as_numpy(index.cast(pa.int64()))
    if (beyond := column_of >= len(attributes)).any():
        raise DataError(
            f"Row {rows[row_of[beyond.argmax()]]} has the index {column_of[beyond.argmax()]}, "
            f"but the attributes go from 0 to {len(attributes) - 1}."
        )
    order = np.argsort(column_of, kind="stable")
    tokens, row_of = tokens.take(order), row_of[order]
    if (twice := (np.diff(row_of) == 0) & (np.diff(column_of[order]) == 0)).any():
        raise DataError(f"Row {rows[row_of[twice.argmax()]]} has two values for one index.")
    bounds = np.searchsorted(column_of[order], np.arange(len(attributes) + 1))
    columns = []
    for attribute, start, stop in zip(attributes, bounds[:-1], bounds[1:], strict=True):
        at = row_of[start:stop]
        columns.append(attribute.fill(attribute.read(tokens[start:stop], rows[at]), at, len(rows)))
    return columns, rows
