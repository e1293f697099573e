"""`make bench` runs the waits, the whole study and the kernels; ARGS names one benchmark."""

import runpy
import sys

name, *arguments = sys.argv[1:] or [""]
for module in [name] if name else ["waiting", "study", "kernels"]:
    sys.argv[1:] = arguments
    runpy.run_module(f"{__package__}.{module}", run_name="__main__", alter_sys=True)
    print()
