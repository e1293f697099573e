from dataclasses import replace
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
import yaml
from hydra.utils import get_method

from fsbench.datasets import from_frame

CONF = files("fsbench.conf")
CONFIGS = {p.name[:-5]: yaml.safe_load(p.read_text()) for p in (CONF / "dataset").iterdir()}
TABLE = pd.DataFrame(
    {
        "a": [0.5, 0.5, np.nan, 2.5, 0],
        "b": [0.5, 0.5, 1, 3, 1],
        "c": list("uuvvu"),
        "y": list("pqpqp"),
    }
)


def test_the_description_counts_what_was_understood():
    assert from_frame(TABLE, "y", groups=[1, 1, 2, 2, 3]).describe() == [
        "5 rows, 2 numeric and 1 nominal columns, 6.7% missing, 20.0% duplicate rows.",
        "Classification of 'y' into 2 classes: 'p' 3, 'q' 2.",
        "Positive class: 'q'.",
        "Split: grouped, since dataset.groups names 'groups', with 3 values.",
    ]


def test_the_checksum_follows_the_content_alone():
    data = from_frame(TABLE, "y")
    assert from_frame(TABLE.replace(0, -0.0), "y", name="other").checksum == data.checksum
    changed = [
        from_frame(TABLE.replace(2.5, 2.75), "y"),
        from_frame(TABLE.replace("v", "w"), "y"),
        from_frame(TABLE.assign(a=TABLE["b"], b=TABLE["a"]), "y"),
        from_frame(TABLE.rename(columns={"a": "z"}), "y"),
        from_frame(TABLE.assign(y=list("qppqp")), "y"),
        from_frame(TABLE, "y", groups=[1, 1, 2, 2, 3]),
        replace(data, splits=((np.arange(3), np.arange(3, 5)),)),
    ]
    assert len({other.checksum for other in [data, *changed]}) == len(changed) + 1


@pytest.mark.parametrize("name", [n for n, c in CONFIGS.items() if not {"server", "path"} & set(c)])
def test_every_offline_config_gives_a_sound_dataset(name):
    parameters = dict(CONFIGS[name])
    assert len(parameters.pop("summary")) <= 55
    data = get_method(parameters.pop("_target_"))(**parameters)
    assert set(map(str, data.frame.dtypes)) <= {"float64", "category"}
    assert data.frame.columns.is_unique and set(data.relevant or ()) < set(data.frame)
    assert len(data.frame) == data.target.count() > 100


def test_the_suites_have_their_published_sizes():
    assert [len(set(CONFIGS[name]["tasks"].values())) for name in ("cc18", "ctr23")] == [72, 35]
