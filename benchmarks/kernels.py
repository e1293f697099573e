"""Every kernel against its peers: `python -m benchmarks.kernels [FAMILY [PART OF A NAME]]`.

Each ratio is of CPU times on one thread, in one run and with one other process running. The
agreement of each pair of results is printed too. The missed target in docs/performance.md is a fit
of 0.66 ms that would have to take 0.31 ms; input checks, binning and the Python calls of 50 steps
take most of it.
"""

import pkgutil
import sys
from collections import Counter
from importlib import import_module

from . import families
from .timing import time_case


def main(family: str = "", text: str = "") -> None:
    print("| Work | Peer | Ours, s | Peer, s | Ratio | Target | Verdict | Agreement |")
    print("|---|---|--:|--:|--:|--:|---|---|")
    verdicts: Counter[str] = Counter()
    for name in [family] if family else [m.name for m in pkgutil.iter_modules(families.__path__)]:
        for case in import_module(f"{families.__name__}.{name}").CASES:
            for timing in time_case(case) if text in case.name else ():
                verdicts[timing.verdict] += 1
                print(
                    f"| {timing.case} | {timing.peer} | {timing.ours_s:.3g} | {timing.peer_s:.3g} "
                    f"| {timing.peer_s / timing.ours_s:.2f}x | {timing.target:.2g}x "
                    f"| {timing.verdict} | {timing.agreement} |",
                    flush=True,
                )
    counts = ", ".join(f"{verdicts[word]} {word}" for word in ("met", "missed", "not run"))
    print(f"\nOf {verdicts.total()} targets: {counts}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
