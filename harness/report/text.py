"""Format numbers and lists, and escape text for the terminal, Markdown, LaTeX and CSV."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import pandas as pd

_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r"\texttt{\char34}",
    # After the end of a row these would be read as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "²": r"\textsuperscript{2}",
    "±": r"\textpm{}",
    "†": r"\dag{}",
}
# The letters that pdfLaTeX can set without a package.
_LATIN = re.compile(
    "[ -~ßøØæÆœŒłŁ]|[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]", re.ASCII
)
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_IS_TRUNCATING = ContextVar("is_truncating", default=True)


def escape_unprintable(text: str) -> str:
    """Return `text` on one line, with control characters escaped."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in text)


def escape_markdown(text: str) -> str:
    # An underscore inside a word is no markup, and method names are full of them.
    return re.sub(
        r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", escape_unprintable(text)
    )


def escape_latex(text: str) -> str:
    """Text for pdfLaTeX. A character that it has no glyph for is given by its code point."""
    escaped = "".join(
        map(_escape_latex_character, unicodedata.normalize("NFC", escape_unprintable(text)))
    )
    return re.sub("-(?=-)", "-{}", escaped)


def to_csv(frame: pd.DataFrame) -> str:
    """The frame as CSV, with a `'` before any text that a spreadsheet would run as a formula."""
    # Value by value: a column of objects can hold numbers, and a negative one is no formula.
    texts = [name for name in frame if pd.api.types.is_string_dtype(frame[name].dtype)]
    texts = [name for name in texts if any(map(_is_formula, frame[name].unique()))]
    frame = frame.assign(**{name: frame[name].map(_escape_formula) for name in texts})
    content = str(frame.to_csv(index=False, lineterminator="\n"))
    # The writer quotes a carriage return only if rows end in one. Bare, it would start a new row.
    return str(frame.to_csv(index=False, lineterminator="\r\n")) if "\r" in content else content


def format_count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


@contextmanager
def keep_lists_complete() -> Iterator[None]:
    """Make `format_list` ignore `max_items`, for a page whose reader can expand a long text."""
    token = _IS_TRUNCATING.set(False)
    try:
        yield
    finally:
        _IS_TRUNCATING.reset(token)


def format_list(names: Sequence[str], max_items: int | None = None) -> str:
    """`a, b and c`, or `a, b and 5 more`."""
    if max_items is not None and len(names) > max_items + 1 and _IS_TRUNCATING.get():
        names = [*names[:max_items], f"{len(names) - max_items} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def format_counts(counts: Counter[str], max_items: int) -> str:
    """`a (5), b (4) and 3 more`."""
    return format_list([f"{name} ({n})" for name, n in counts.most_common()], max_items) or "(none)"


def format_duration(seconds: float) -> str:
    value, unit = (seconds * 1000, "ms") if seconds < 0.9995 else (seconds, "s")
    return f"{value:.{int(value < 9.95)}f} {unit}"


def format_size(features: float) -> str:
    return f"{features:.{int(features < 99.95)}f}"


def format_significant(value: float, sign: str = "") -> str:
    """Format a value of unknown scale with at least four significant digits."""
    if 1000 <= abs(value) < 1e7:
        return f"{value:{sign},.0f}"
    return f"{value:{sign}z#.4g}".removesuffix(".")


def format_p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _is_formula(value: object) -> bool:
    return isinstance(value, str) and bool(_FORMULA.match(value))


def _escape_formula(value: object) -> object:
    return f"'{value}" if _is_formula(value) else value


def _escape_latex_character(char: str) -> str:
    if char in _LATEX:
        return _LATEX[char]
    if ord(char) < 0x180 and _LATIN.fullmatch(unicodedata.normalize("NFD", char)):
        return char
    return f"{{[}}U+{ord(char):04X}{{]}}"
