import shutil
from pathlib import Path

import pytest

from fsbench.harness.report.figures.catalog import Chart
from fsbench.harness.store_location import Location
from fsbench.harness.track import connect
from fsbench.harness.track.tracker import Tracker


@pytest.fixture(scope="session")
def blank_store(tmp_path_factory):
    directory = tmp_path_factory.mktemp("blank")
    with Tracker(Location(directory), "s"):
        return directory


@pytest.fixture
def output(blank_store, tmp_path):
    """An output directory with an empty study `s`, copied since creating a store takes a second."""
    return shutil.copytree(blank_store, tmp_path / "output")


@pytest.fixture(scope="module", autouse=True)
def skip_figures(request):
    """Drawing is most of a small study's time. The report's tests and real commands still draw."""
    with pytest.MonkeyPatch.context() as patch:
        if not request.path.is_relative_to(Path(__file__).parent / "report"):
            patch.setattr(Chart, "export", lambda _, formats: dict.fromkeys(formats, b"<svg/>"))
        yield


@pytest.fixture(scope="session")
def store_template(tmp_path_factory):
    return tmp_path_factory.mktemp("template") / "mlflow.db"


@pytest.fixture(scope="module", autouse=True)
def copy_new_stores(request, store_template):
    """MLflow's migrations take a second. The tracking tests and real commands still run them."""
    create_file = connect._create_file

    def create_from_template(address, file):
        if store_template.exists() and not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(store_template, file)
        elif not file.exists():
            create_file(address, file)
            shutil.copy(file, store_template)
        create_file(address, file)

    with pytest.MonkeyPatch.context() as patch:
        if not request.path.is_relative_to(Path(__file__).parent / "track"):
            patch.setattr(connect, "_create_file", create_from_template)
        yield
