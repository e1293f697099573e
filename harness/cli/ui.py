"""fsbench ui"""

from argparse import Namespace

from ..track.ui import serve_dashboards
from .common import resolve_location


def main(options: Namespace) -> int:
    return serve_dashboards(resolve_location(options), options.study, options.port)
