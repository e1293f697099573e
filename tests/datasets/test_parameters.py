import shlex

from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import example, given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from fsbench.datasets.parameters import format_list_override

PIECES = st.sampled_from([*"\\\"'${}[],= \t\na", "${", "\\\\"]) | st.characters(codec="utf-8")


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(PIECES, max_size=8).map("".join), max_size=3))
@example([r"\${x}", "${x}\\", r"\"", "007", "null", ""])
def test_a_shell_and_hydra_read_an_override_back_as_the_same_list(items):
    (word,) = shlex.split(format_list_override("drop", items))
    parsed = OverridesParser.create().parse_override(word)
    assert parsed.key_or_group == "dataset.drop"
    assert OmegaConf.to_container(OmegaConf.create(parsed.value()), resolve=True) == items
