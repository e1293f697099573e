"""A fitted model as an MLflow model directory. Its data is a pickle, so loading it runs code."""

import json
import pickle
import shutil
import uuid
import warnings
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import mlflow.pyfunc
import pandas as pd
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from ..errors import UsageError, wrap_usage_errors
from ..store_location import strip_credentials

if TYPE_CHECKING:
    from ..fit.model import FittedModel

FORMAT_VERSION = 1
_FORMAT_KEY = "fsbench_model"
_OUTPUT_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}
_PINNED_LIBRARIES = ("mlflow", "numba", "numpy", "pandas", "scikit-learn", "scipy")


class _PyfuncModel:
    def __init__(self, model: "FittedModel") -> None:
        self._model = model

    def predict(self, model_input: pd.DataFrame) -> pd.DataFrame:
        return self._model.predict_frame(model_input)

    def get_raw_model(self) -> "FittedModel":
        return self._model


def _load_pyfunc(path: str) -> _PyfuncModel:
    """The entry point that MLflow calls. Saved models name this module."""
    return _PyfuncModel(pickle.loads(Path(path).read_bytes()))


def check_model_directory(directory: Path) -> None:
    """Raise `UsageError` unless a model can be written without replacing anything."""
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise UsageError(f"The model directory {directory} exists. Delete it, or name another.")
    if file := next((parent for parent in directory.parents if parent.is_file()), None):
        raise UsageError(f"The model directory {directory} is inside the file {file}.")


def save_model(
    model: "FittedModel", directory: Path, versions: Mapping[str, str], code_paths: Iterable[Path]
) -> None:
    """Write `directory` atomically. `versions` and `code_paths` are those of the evaluator."""
    pins = {name: metadata.version(name) for name in _PINNED_LIBRARIES} | dict(versions)
    pins.pop("python", None)
    outputs = model.predict_frame(pd.DataFrame(columns=model.pipeline.columns, dtype=float))
    # MLflow refuses integers for a double, and NaN for a long. The model checks types itself.
    inputs = [ColSpec(AnyType(), name) for name in model.pipeline.columns]
    signature = ModelSignature(
        Schema([*inputs]) if inputs else None,
        Schema(
            [ColSpec(_OUTPUT_TYPES.get(t.kind, "string"), n) for n, t in outputs.dtypes.items()]
        ),
    )
    directory.parent.mkdir(parents=True, exist_ok=True)
    draft = directory.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        with TemporaryDirectory() as temporary_directory, warnings.catch_warnings():
            # An example would put a row of the user's data into the model.
            warnings.filterwarnings("ignore", ".*An input example was not provided")
            file = Path(temporary_directory, "model.pkl")
            with wrap_usage_errors(f"evaluator={model.evaluator_} cannot be saved"):
                file.write_bytes(pickle.dumps(model))
            mlflow.pyfunc.save_model(
                str(draft),
                loader_module=__name__,
                data_path=str(file),
                code_paths=[str(path) for path in code_paths] or None,
                signature=signature,
                pip_requirements=[_format_own_requirement(), *map("==".join, sorted(pins.items()))],
                metadata={_FORMAT_KEY: FORMAT_VERSION, "features": model.features_},
            )
        draft.rename(directory)  # This fails if the directory has gained content meanwhile.
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def load_model(directory: Path) -> "FittedModel":
    if not (directory / "MLmodel").is_file():
        raise UsageError(f"{directory} is no model directory. Write one with fsbench fit --model.")
    with wrap_usage_errors(f"The model {directory} cannot be loaded"):
        version = (Model.load(str(directory)).metadata or {}).get(_FORMAT_KEY)
        if version != FORMAT_VERSION:
            found = "fsbench did not write it" if version is None else f"it has format {version}"
            raise ValueError(f"{found}, and this fsbench reads format {FORMAT_VERSION}.")
        model: FittedModel = mlflow.pyfunc.load_model(str(directory)).get_raw_model()
    return model


def _format_own_requirement() -> str:
    """Name the source of this installation: a bare name could install another package."""
    distribution = metadata.distribution("fsbench")
    origin: dict[str, Any] = json.loads(distribution.read_text("direct_url.json") or "{}")
    if not origin:
        return f"fsbench=={distribution.version}"
    url = strip_credentials(origin["url"])
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"fsbench @ {url}"
