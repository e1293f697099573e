"""The export format: round trips, invalid files, and what a file must not contain."""

import json
import lzma
import math
import random
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from records import PROTOCOL, make_cell, make_records

from fsbench.harness import Study, UsageError, export_study
from fsbench.harness.exchange import export_file
from fsbench.harness.exchange.export_file import read_export

STUDY = Study("demo", make_records(3, 2, failures=0.3), "fsbench run")
SECRET = "sk-Zq9hunter2"


@pytest.fixture
def file(tmp_path):
    export_study(STUDY, tmp_path / "study.jsonl.xz")
    return tmp_path / "study.jsonl.xz"


def edit_records(file, edit):
    records = [json.loads(line) for line in lzma.decompress(file.read_bytes()).splitlines()]
    edit(records)
    lines = (json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    file.write_bytes(lzma.compress("".join(lines).encode()))


def test_stored_file_of_version_1_gives_the_same_cells():
    """Never regenerate these two files."""
    study = read_export(Path(__file__).with_name("version_1.jsonl.xz"))
    expected = pd.read_csv(Path(__file__).with_name("version_1_cells.csv"))
    pd.testing.assert_frame_equal(study.cells[expected.columns], expected, rtol=1e-9)
    assert any(fold.parameters for result in study.results for fold in result.folds)


def test_pooled_study_is_written_with_each_seed(tmp_path):
    study = read_export(Path(__file__).with_name("version_1.jsonl.xz"))
    export_study(study.pooled, tmp_path / "file")
    keys = sorted(result.key for result in read_export(tmp_path / "file").results)
    assert keys == sorted(result.key for result in study.results)
    assert len(keys) > len(study.pooled.results)


@pytest.mark.parametrize("seed", range(3))
def test_round_trip_preserves_every_field(tmp_path, seed):
    results = make_records(2, 2, seed=seed, failures=0.2, awkward=seed == 0)
    study = Study("größe \u2028", results, "fsbench run 'a\nb'")
    export_study(study, tmp_path / "new" / "file")
    assert read_export(tmp_path / "new" / "file") == study


def test_round_trip_preserves_infinity_and_the_type_of_k(tmp_path):
    cell = make_cell("data", "anova", 0.1 + 0.2, chance=-math.inf)
    results = tuple(replace(cell, protocol=replace(PROTOCOL, k=k)) for k in (1, 1.0))
    export_study(Study("s", results), tmp_path / "file")
    restored = read_export(tmp_path / "file")
    assert restored.results == results
    assert list(restored.by_protocol) == ["k=1", "k=1.0"]


def test_export_is_deterministic_and_omits_run_ids(file, tmp_path):
    tracked = tuple(replace(result, run_id="0123") for result in STUDY.results)
    export_study(replace(STUDY, results=tracked), tmp_path / "other")
    assert (tmp_path / "other").read_bytes() == file.read_bytes()


def test_every_truncation_and_bit_flip_is_rejected(file):
    content, rng = file.read_bytes(), random.Random(0)
    offsets = [*range(30), *rng.sample(range(len(content)), 100), *range(len(content))[-30:]]
    for offset in offsets:
        flipped = bytearray(content)
        flipped[offset] ^= 1 << rng.randrange(8)
        for variant in (content[:offset], flipped, content + content[: offset + 1]):
            file.write_bytes(variant)
            with pytest.raises(UsageError, match=r"is damaged|is not a file that"):
                read_export(file)


@pytest.mark.parametrize(
    "content", [b"", b"a,b\n1,2\n", b'{"format":2}', lzma.compress(b"a,b\n" * 100)]
)
def test_file_of_another_type_is_rejected(file, content):
    file.write_bytes(content)
    with pytest.raises(UsageError, match="is not a file that `fsbench export` wrote"):
        read_export(file)


def find_fold(records):
    return next(record["folds"][0] for record in records[1:] if record["folds"])


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda r: r[0].update(version=2, study=None), "newer fsbench.*version=2"),
        (lambda r: r[0].update(record_version=99), "newer fsbench.*record_version=99"),
        (lambda r: r[1]["protocol"].update(future=1), "newer fsbench.*Protocol.future"),
        (lambda r: find_fold(r).update(future=1), "newer fsbench.*Fold.future"),
        (lambda r: r[0].update(version="1"), "damaged"),
        (lambda r: r.pop(), "damaged.*5 cells, and cell_count=6"),
        (lambda r: r.__setitem__(2, r[1]), "damaged.*2 times"),
        (lambda r: r.__setitem__(1, []), "damaged.*Expected `object`"),
        (lambda r: r[1].update(status="ok", folds=[]), "damaged.*0 folds"),
        (lambda r: find_fold(r).update(runtime_s="slow"), "damaged.*runtime_s"),
    ],
)
def test_invalid_record_is_named(file, edit, message):
    edit_records(file, edit)
    with pytest.raises(UsageError, match=message):
        read_export(file)


def test_size_limit_applies_to_reading_and_writing(file, monkeypatch):
    monkeypatch.setattr(export_file, "MAX_CONTENT_BYTES", file.stat().st_size + 1)
    with pytest.raises(UsageError, match="too large"):
        read_export(file)
    with pytest.raises(UsageError, match="Export it in parts"):
        export_study(STUDY, file)


@pytest.mark.parametrize("content", [b"a,b\n1,2\n", lzma.compress(b"a,b\n1,2\n" * 100)])
def test_export_does_not_replace_another_kind_of_file(file, content):
    file.write_bytes(content)
    for path in (file, file.parent):
        with pytest.raises(UsageError, match="not an fsbench export"):
            export_study(STUDY, path)
    assert file.read_bytes() == content


def test_export_replaces_an_export_or_an_empty_file(file):
    export_study(STUDY.only(["anova"]), file)
    assert len(read_export(file).results) == 2
    file.write_bytes(b"")
    export_study(STUDY, file)
    assert read_export(file) == STUDY


def test_export_holds_no_credentials(file):
    cells = []
    for key in (SECRET, f"{SECRET}-other"):
        cell = make_cell("data", f"mine(api_key={key})", "error")
        config = {"api_key": key, "url": "https://me:Zq9config@host/", "token": "word"}
        cells.append(
            replace(cell, method=replace(cell.method, config=config), traceback=f"bad key {key}")
        )
    command = "fsbench run tracking_uri=https://me:Zq9uri@host dataset.password=Zq9command"
    export_study(Study("s", tuple(cells), command), file)
    assert b"Zq9" not in lzma.decompress(file.read_bytes())
    restored = read_export(file)
    assert restored.cells.method.nunique() == 2
    assert restored.results[0].method.config["token"] == "word"
