"""fsbench run, select or fetch with --cfg job"""

from argparse import Namespace

from ..config_keys import DEFAULT_METHOD
from ..plan.repository import ConfigRepository
from ..plan.sweep import expand_sweep, format_sweep_yaml
from ..store_location import strip_credentials


def main(options: Namespace) -> int:
    is_select = options.verb == "select"
    points = expand_sweep(
        ConfigRepository(options.config_dir),
        [*options.overrides, *["noise=0"] * is_select],
        default_method=DEFAULT_METHOD if is_select else None,
    )
    print(strip_credentials(format_sweep_yaml(points)), end="")
    return 0
