"""Speed and quality measurements. `make bench` runs them; no test depends on a timing.

The results in these docstrings and in docs/performance.md are from two cores of an AMD EPYC, under
Linux and Python 3.11. Benchmarks on real data need FSBENCH_TEST_DATA.
"""
