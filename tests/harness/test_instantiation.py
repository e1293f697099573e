"""`instantiate_config` against `hydra.utils.instantiate`, which is its specification."""

import random
from copy import deepcopy
from functools import partial

import pytest
import yaml
from hydra.utils import instantiate
from omegaconf import DictConfig, ListConfig
from studies import write_files

from fsbench.harness.components import build_method
from fsbench.harness.instantiation import import_object, instantiate_config, iter_targets

CALL = "recorded_calls.Call"
MODULES = {
    "recorded_calls/__init__.py": """
        from .shadowed import shadowed

        class Call:
            def __init__(self, *args, **kwargs):
                self.args, self.kwargs = args, kwargs

            @classmethod
            def from_value(cls, value):
                return cls("from_value", value)
        """,
    "recorded_calls/shadowed.py": "def shadowed():\n    return 'function'",
    "recorded_calls/lazy.py": "def get_value():\n    return 7",
    "recorded_calls/broken.py": "import absent_dependency",
}


@pytest.fixture(scope="module", autouse=True)
def add_modules_to_path(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(write_files(tmp_path_factory.mktemp("modules"), MODULES))
        yield


def describe_value(value):
    """Return a structure that is equal for equal objects, with the type of each container."""
    if isinstance(value, partial):
        return "partial", value.func, describe_value([*value.args, value.keywords])
    if type(value).__name__ == "Call":
        return "call", describe_value([*value.args, value.kwargs])
    if isinstance(value, dict | DictConfig):
        return type(value), [(key, describe_value(item)) for key, item in value.items()]
    if isinstance(value, list | ListConfig):
        return type(value), [describe_value(item) for item in value]
    return type(value), value


def assert_same_as_hydra(config):
    expected = instantiate(deepcopy(config), _convert_="all")
    assert describe_value(instantiate_config(config)) == describe_value(expected), config


@pytest.mark.parametrize(
    "text",
    [
        "{_target_: recorded_calls.Call.from_value, value: [1, null]}",
        "{_target_: recorded_calls.lazy.get_value}",
        "{_target_: recorded_calls.shadowed}",
        "{_target_: builtins.tuple, _args_: [[a, {_target_: builtins.float, _args_: [inf]}]]}",
        "{_target_: recorded_calls.Call, _partial_: true, later: '???', weights: {0: 1, 1: 2.5}}",
        "{_target_: hydra.utils.get_class, path: collections.Counter}",
        "{_target_: hydra.utils.get_method, _args_: [math.sqrt]}",
        "{_target_: hydra.utils.get_static_method, path: math.floor}",
        "{_target_: hydra.utils.get_object, path: math.pi}",
        "{_target_: recorded_calls.Call, _convert_: none, options: {a: [1]}, values: [{b: 2}]}",
    ],
)
def test_a_config_instantiates_as_in_hydra(text):
    assert_same_as_hydra({"_target_": CALL, "argument": yaml.safe_load(text)})


def generate_node(rng, depth, kinds=("scalar", "list", "mapping", "target", "target")):
    kind = rng.choice(kinds) if depth else "scalar"
    if kind == "scalar":
        return rng.choice([None, True, 0, 2.5, "text", ""])
    children = [generate_node(rng, depth - 1) for _ in range(rng.randrange(4))]
    if kind == "list":
        return children
    node = dict(zip("abc", children, strict=False))
    options = {"_recursive_": rng.random() < 0.5, "_convert_": rng.choice(["partial", "object"])}
    if kind == "target":
        node["_target_"] = CALL
        options |= {"_partial_": rng.random() < 0.5, "_args_": [generate_node(rng, depth - 1)]}
    return node | {key: value for key, value in options.items() if rng.random() < 0.3}


def test_random_configs_instantiate_as_in_hydra():
    rng = random.Random(0)
    for _ in range(100):
        assert_same_as_hydra(generate_node(rng, 4, ["target"]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{_target_: recorded_calls.absent}", "cannot import recorded_calls.absent"),
        ("{_target_: recorded_calls.broken.Thing}", "No module named 'absent_dependency'"),
        ("{_target_: recorded_calls.lazy.absent}", "has no attribute 'absent'"),
        ("{_target_: math.pi}", "is no function"),
        ("{_target_: [math.sqrt]}", "_target_ must be a dotted path"),
        ("{_target_: recorded_calls.Call, _partial_: 'yes'}", "_partial_ must be true or false"),
        ("{_target_: recorded_calls.Call, _args_: 3}", "_args_ must be a list"),
        ("{_target_: recorded_calls.Call, options: {alpha: '???'}}", "alpha is \\?\\?\\?"),
        ("{_target_: hydra.utils.get_class, path: math.sqrt}", "is not a class"),
    ],
)
def test_a_config_that_hydra_rejects_raises_an_error_with_the_cause(text, message):
    with pytest.raises(Exception):  # noqa: B017
        instantiate(yaml.safe_load(text), _convert_="all")
    with pytest.raises((ImportError, TypeError, ValueError), match=message):
        instantiate_config(yaml.safe_load(text))


def test_a_target_cannot_modify_the_config():
    config = {"_target_": CALL, "_recursive_": False, "options": {"values": [1]}}
    instantiate_config(config).kwargs["options"]["values"].append(2)
    assert config["options"] == {"values": [1]}


def test_a_method_may_be_looked_up_by_hydras_function():
    path = "sklearn.feature_selection.f_classif"
    config = {"_target_": "hydra.utils.get_method", "path": path}
    assert list(iter_targets(config)) == [path]
    assert build_method(config).method is import_object(path)
