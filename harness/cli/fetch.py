"""fsbench fetch"""

from argparse import Namespace

from ..plan.data import load_all
from ..plan.repository import ConfigRepository
from ..plan.sweep import expand_sweep
from .common import make_stderr_console


def main(options: Namespace) -> int:
    choices = expand_sweep(ConfigRepository(options.config_dir), options.overrides)[0].datasets
    console, failed, count = make_stderr_console(), 0, 0
    with console.status("Fetching"):
        for count, loaded in enumerate(load_all(choices), 1):
            state = loaded.failure if loaded.dataset is None else loaded.dataset.describe()[0]
            # A suite is one config choice that expands to several datasets.
            console.print(f"[{count}/{max(count, len(choices))}] {loaded.name}: {state}")
            failed += loaded.dataset is None
    print(f"{count - failed} of {count} datasets are ready for use with no network.")
    return int(failed > 0)
