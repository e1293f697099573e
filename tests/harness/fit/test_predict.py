"""The saved model, and how it reads new rows."""

import io
import json
import socket
import threading

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
import requests
import uvicorn
from mlflow.pyfunc import scoring_server
from stores import make_client
from studies import fit_inline, use_inline_engine

from fsbench.datasets.files.source import read_cells
from fsbench.harness import UsageError
from fsbench.harness.cli.main import dispatch_command

OVERRIDES = ["dataset.target=y", "method=all_features", "evaluator=linear", "stability.resamples=0"]
OVERRIDES += ["dataset.split=shuffled", "dataset.nominal=[ward]", "protocol.folds=2"]


def make_patients(row_count=120):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "dose": rng.normal(5, 1, row_count).round(3),
            "count": rng.integers(20, 40, row_count),
            "ward": rng.choice([1, 2, 10], row_count),
            "größe": rng.choice(["Small", "large"], row_count),
            "born": pd.Timestamp("1950-01-01") + pd.to_timedelta(rng.integers(9000, size=120), "D"),
        }
    )
    frame["y"] = np.where(frame.dose + (frame.ward == 2) + rng.normal(size=row_count) > 5, 7, 3)
    frame.loc[::10, "dose"] = -999
    frame.loc[0, "born"] = pd.Timestamp("1955-04-03")
    return frame


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """Holds the model of a file with decimal commas and dates that start with the day."""
    directory = tmp_path_factory.mktemp("fit")
    file = directory / "train.csv"
    make_patients().to_csv(file, sep=";", decimal=",", date_format="%d/%m/%Y", index=False)
    data = ["dataset=file", f"dataset.path={file}", f"output={directory / 'results'}"]
    with use_inline_engine():
        assert dispatch_command(["fit", *data, *OVERRIDES, f"--model={directory / 'model'}"]) == 0
    return directory


@pytest.fixture(scope="module")
def pyfunc(directory):
    return mlflow.pyfunc.load_model(str(directory / "model"))


@pytest.fixture
def predict_text(directory, tmp_path, capsys):
    def run_predict(text):
        (tmp_path / "new.csv").write_text(text, encoding="utf-8")
        status = dispatch_command(["predict", str(directory / "model"), str(tmp_path / "new.csv")])
        output = capsys.readouterr()
        return (pd.read_csv(io.StringIO(output.out)) if status == 0 else status), output.err

    return run_predict


def test_every_interface_gives_the_same_predictions(directory, pyfunc, predict_text):
    frame = make_patients()
    expected = pyfunc.predict(frame)
    assert list(expected) == ["prediction", "probability_3", "probability_7"]
    assert (expected.prediction == frame.y).mean() > 0.7
    pd.testing.assert_frame_equal(predict_text(frame.iloc[:, ::-1].to_csv())[0], expected)
    body = frame.astype({"born": str}).replace(-999, None).to_json(orient="split", index=False)
    server = uvicorn.Server(uvicorn.Config(scoring_server.init(pyfunc), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/invocations"
        response = requests.post(url, json={"dataframe_split": json.loads(body)}, timeout=60)
        server.should_exit = True
        thread.join()
    pd.testing.assert_frame_equal(pd.DataFrame(response.json()["predictions"]), expected)


@pytest.mark.parametrize(
    "text",
    [
        "dose,count,ward,größe,born\n-999,{count},{ward},{größe},1955-04-03\n",
        "Dose,COUNT,ward,größe,born,extra\nNA,{count}.0,{ward}.0, {upper},03/04/1955,x\n",
        "born;dose;count;ward;größe\n03/04/55;;{count};{ward};{größe}\n",
    ],
)
def test_one_row_is_read_by_the_rules_of_the_training_table(pyfunc, predict_text, text):
    row = make_patients()[:1].assign(dose=np.nan)
    actual, _ = predict_text(text.format(**row.iloc[0], upper=row["größe"][0].upper()))
    pd.testing.assert_frame_equal(actual, pyfunc.predict(row), atol=1e-5)


def test_rows_of_missing_values_keep_their_predictions_and_blank_lines_have_none(
    pyfunc, predict_text
):
    frame = make_patients().drop(columns="y").astype(object)[:5]
    frame.iloc[1, 1:] = frame.iloc[2] = frame.iloc[4] = None
    text = frame.to_csv(index=False).replace("\n", "\n\n", 2) + "\n"
    pd.testing.assert_frame_equal(predict_text(text)[0], pyfunc.predict(frame))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('x\n1.5\n\n""\n2\n\n', ["1.5", None, None, "2"]),
        ('"x"\r\n1,5\r\n2,5\r\n', ["1,5", "2,5"]),
        ('x\nNew York\n"a, b"', ["New York", "a, b"]),
        ("x\n\nid,x\n1,5\n2,6\n", ["5", "6"]),
    ],
)
def test_a_file_may_have_only_the_selected_column(tmp_path, text, expected):
    (tmp_path / "new.csv").write_bytes(text.encode())
    cells = read_cells(tmp_path / "new.csv", "x", is_prediction_input=True)
    assert (cells.names[-1], cells.columns[-1].to_pylist()) == ("x", expected)


def test_a_workbook_may_have_only_the_selected_column(tmp_path):
    pd.DataFrame({"x": [1.5, None, 2]}).to_excel(tmp_path / "new.xlsx", index=False)
    cells = read_cells(tmp_path / "new.xlsx", "x", is_prediction_input=True)
    assert [column.to_pylist() for column in cells.columns] == [[1.5, None, 2]]


def test_a_value_that_is_no_code_in_training_stays_a_number(pyfunc):
    frame = make_patients().assign(count=lambda table: table["count"].mask(table.index < 9, 999))
    assert pyfunc.predict(frame).equals(pyfunc.predict(frame.assign(count=frame["count"] * 1.0)))
    missing = pyfunc.predict(frame.replace({"count": {999: np.nan}}))
    assert not np.allclose(pyfunc.predict(frame).probability_3[:9], missing.probability_3[:9])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.drop(columns=["ward", "count"]), "'ward'"),
        (lambda frame: frame.assign(count="many"), "'count' held numbers"),
        (lambda frame: frame.assign(born=20180), "'born' must hold dates"),
    ],
)
def test_an_unusable_column_is_named(predict_text, change, message):
    status, error = predict_text(change(make_patients()).to_csv(index=False))
    assert status == 2 and message in error


def test_an_unknown_level_counts_as_missing_and_is_reported(pyfunc, predict_text):
    frame = make_patients()[:3]
    actual, error = predict_text(frame.assign(ward=4).to_csv(index=False))
    pd.testing.assert_frame_equal(actual, pyfunc.predict(frame.assign(ward=np.nan)))
    assert "'ward': 3 rows" in error


def test_the_model_is_logged_and_its_directory_is_never_replaced(directory, pyfunc, capsys):
    client = make_client(f"sqlite:///{directory / 'results' / 'mlflow.db'}")
    (run,) = client.search_runs([client.get_experiment_by_name("default").experiment_id])
    assert run.data.metrics["score"] == pyfunc.get_raw_model().score_
    logged = mlflow.pyfunc.load_model(f"{run.info.artifact_uri}/model")
    assert logged.predict(make_patients()).equals(pyfunc.predict(make_patients()))
    assert dispatch_command(["fit", "dataset=wine", f"--model={directory / 'model'}"]) == 2
    assert "exists" in capsys.readouterr().err


@pytest.mark.parametrize("labels", [["0", "1"], [False, True], [1.0, 2.0], ["=a", "b"]])
def test_labels_keep_their_type(tmp_path, labels):
    frame = make_patients()
    frame["y"] = pd.Series(labels).to_numpy()[(frame.y == 7).astype(int)]
    model = fit_inline(tmp_path, frame, *OVERRIDES)
    assert [(type(x), x) for x in model.classes_.tolist()] == [(type(x), x) for x in labels]
    with pytest.raises(UsageError, match="'dose'"):
        model.predict(frame.drop(columns="dose"))
