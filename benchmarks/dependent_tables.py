"""Seeded tables that test the inference of splits: dependent noise, and independent signal."""

import string
from dataclasses import dataclass

import numpy as np
import pandas as pd

IDENTIFIER_NAMES = ("id", "subject", "patient", "customer_id", "sample_no", "index", "row", "nr")


@dataclass(frozen=True)
class Table:
    description: str
    frame: pd.DataFrame
    """With the target in the column `y`."""
    task: str
    unit_labels: np.ndarray | None = None
    """For noise, the target of each independent unit; None for a series."""


def generate_noise(seed: int) -> Table:
    """Rows that depend on each other, and a target that no feature predicts in a new unit."""
    rng = np.random.default_rng([seed, 0])
    task = str(rng.choice(["classification", "regression"]))
    generators = (_generate_units,) * 3 + (_generate_series, _generate_panel, _generate_duplicates)
    description, frame, y, units = generators[seed % len(generators)](rng, task)
    if task == "classification" and y.dtype.kind == "f":
        y = y > np.median(y)
    labels = None if units is None else y[np.unique(units, return_index=True)[1]]
    if description.startswith("panel"):  # Its labels change over time, and are balanced.
        labels = np.arange(len(labels)) % 2
    frame["y"] = np.where(y, "yes", "no") if task == "classification" else y
    if "shuffled" in description:
        frame = frame.sample(frac=1, random_state=seed).reset_index(drop=True)
    return Table(description, frame, task, labels)


def generate_signal(seed: int) -> Table:
    """Independent rows in which a column that resembles an identifier or a time is useful."""
    rng = np.random.default_rng([seed, 1])
    row_count, width = int(rng.integers(200, 1200)), int(rng.integers(3, 20))
    kind = ("category", "year", "rank", "birth date", "plain")[seed % 5]
    if kind == "category":
        level_count = int(rng.choice([3, 6, 10, 15, 25]))
        codes = rng.integers(level_count, size=row_count)
        effect = rng.normal(size=level_count)[codes]
        column = codes + 1 if rng.random() < 0.3 else _make_words(rng, level_count)[codes]
    elif kind == "year":
        column = effect = rng.integers(2024 - rng.integers(10, 60), 2024, row_count)
    elif kind == "rank":
        column = effect = rng.permutation(row_count) + 1
    elif kind == "birth date":
        effect = rng.integers(0, 20000, row_count)
        column = (pd.Timestamp("1950-01-01") + pd.to_timedelta(effect, "D")).strftime("%Y-%m-%d")
    else:
        column = effect = rng.normal(size=row_count)
    effect = (effect - effect.mean()) / effect.std()
    X = rng.normal(size=(row_count, width)) + rng.choice([0, 1, 2]) * rng.normal(
        size=(row_count, 1)
    )
    X /= X.std(axis=0)
    X[:, -int(rng.integers(1, 3)) :] += rng.choice([0, 1, 3]) * effect[:, None]
    y = rng.choice([0.7, 1.5, 3]) * effect + X[:, 0] + 0.5 * X[:, 1] + rng.normal(0, 0.5, row_count)
    task = str(rng.choice(["classification", "regression"]))
    frame = _build_frame(X, rng)
    name = str(rng.choice(IDENTIFIER_NAMES))
    frame[name] = column
    frame["y"] = np.where(y > np.median(y), "yes", "no") if task == "classification" else y
    keys = [[], [name], ["y"], ["x0"], ["y", name], [name, "x0"]][rng.integers(6)]
    if keys:
        frame = frame.sort_values(keys, ascending=rng.random() < 0.7).reset_index(drop=True)
    return Table(f"{kind} named {name}, sorted by {keys}", frame, task)


def _generate_units(rng: np.random.Generator, task: str) -> tuple:
    size = int(rng.choice([2, 3, 5, 8, 15, 30, 50]))
    unit_count = max(24, int(rng.integers(300, 900)) // size)
    is_equal = rng.random() < 0.5
    sizes = np.full(unit_count, size) if is_equal else rng.integers(2, size + 2, unit_count)
    units = np.repeat(np.arange(unit_count), sizes)
    order = str(rng.choice(["shuffled", "file order"]))
    identifier = str(rng.choice(["no", "no", "text", "integer", "compound"]))
    # Shuffled rows with no identifier show their units only if those are tight.
    is_hidden = identifier == "no" and order == "shuffled"
    jitter = rng.choice([0.05, 0.1, 0.3] if is_hidden else [0.05, 0.1, 0.3, 0.6, 1.0])
    width = int(rng.integers(5, 40))
    X = rng.normal(size=(unit_count, width))[units] + rng.normal(0, jitter, (len(units), width))
    frame = _build_frame(X, rng)
    if identifier != "no":
        frame[_make_words(rng, 1)[0]] = {
            "text": _make_words(rng, unit_count)[units],
            "integer": (rng.permutation(unit_count) * rng.choice([1, 37]) + 1001)[units],
            "compound": [f"u{unit:03}_take{row}" for row, unit in enumerate(units)],
        }[identifier]
    y = rng.normal(size=unit_count)[units]
    if task == "regression":
        y = y + rng.normal(0, rng.choice([0, 0.3]), len(units))
    sizing = "equal" if is_equal else "unequal"
    description = f"{sizing} units of {size}, jitter {jitter}, {identifier} identifier, {order}"
    return description, frame, y, units


def _generate_series(rng: np.random.Generator, task: str) -> tuple:
    row_count, width = int(rng.integers(150, 900)), int(rng.integers(3, 30))
    persistence = rng.choice([1, 1, 0.95])
    values = _simulate_series(rng, (row_count, width + 1), persistence)
    frame = _build_frame(values[:, 1:], rng)
    period, clock = str(rng.choice(["D", "7D"])), str(rng.choice(["date", "date", "integer", "no"]))
    dates = pd.date_range("2010-01-04", periods=row_count, freq=period)
    if clock != "no":
        text = dates.strftime("%Y-%m-%d" if clock == "date" else "%Y%m%d")
        frame[_make_words(rng, 1)[0]] = text if clock == "date" else text.astype(int)
    order = "shuffled" if clock != "no" and rng.random() < 0.3 else "file order"
    return f"series ({period}, {persistence}), {clock} clock, {order}", frame, values[:, 0], None


def _generate_panel(rng: np.random.Generator, task: str) -> tuple:
    unit_count, length = int(rng.integers(10, 40)), int(rng.integers(12, 50))
    width, has_common_shock = int(rng.integers(5, 25)), rng.random() < 0.4
    values = _simulate_series(rng, (length, unit_count, width + 1), 1)
    values += rng.choice([0, 5]) * rng.normal(size=(unit_count, width + 1))
    values += has_common_shock * _simulate_series(rng, (length, 1, width + 1), 1)
    periods, units = np.divmod(np.arange(length * unit_count), unit_count)
    order = str(rng.choice(["by date", "by unit", "shuffled"]))
    if order == "by unit":
        units, periods = np.divmod(np.arange(length * unit_count), length)
    frame = _build_frame(values[periods, units, 1:], rng)
    time_name, unit_name = _make_words(rng, 2)
    frame[time_name] = pd.date_range("2015-01-05", periods=length, freq="7D")[periods]
    if has_identifier := rng.random() < 0.7:
        frame[unit_name] = _make_words(rng, unit_count)[units]
    description = f"panel, identifier {has_identifier}, common shock {has_common_shock}, {order}"
    return description, frame, values[periods, units, 0], units


def _generate_duplicates(rng: np.random.Generator, task: str) -> tuple:
    row_count, width = int(rng.integers(150, 500)), int(rng.integers(5, 30))
    X, y = rng.normal(size=(row_count, width)), rng.normal(size=row_count)
    kind = str(rng.choice(["twice", "resampled", "oversampled"][: 2 + (task == "classification")]))
    rows = np.arange(row_count).repeat(2)
    if kind == "resampled":
        rows = np.sort(rng.integers(row_count, size=row_count))
    elif kind == "oversampled":
        y = y > 1
        rows = np.r_[np.arange(row_count), rng.choice(np.flatnonzero(y), row_count - 2 * y.sum())]
    order = rng.choice(["shuffled", "file order"])
    return f"duplicates ({kind}), {order}", _build_frame(X[rows], rng), y[rows], rows


def _simulate_series(rng: np.random.Generator, shape: tuple, persistence: float) -> np.ndarray:
    values = rng.normal(size=shape)
    for step in range(1, len(values)):
        values[step] += persistence * values[step - 1]
    return values


def _build_frame(X: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """In some tables, a part of the columns are whole numbers or levels."""
    frame = pd.DataFrame(X.round(4)).add_prefix("x")
    if rng.random() < 0.3:
        for name in frame.columns[2::4]:
            frame[name] = (10 * frame[name]).round()
        for name in frame.columns[3::4]:
            frame[name] = pd.cut(frame[name], 3, labels=["low", "medium", "high"]).astype(str)
    return frame


def _make_words(rng: np.random.Generator, count: int) -> np.ndarray:
    letters = rng.choice(list(string.ascii_lowercase), (count, 7))
    return np.array(["".join(word) for word in letters])
