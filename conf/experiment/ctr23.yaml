# @package _global_
# Every method on OpenML-CTR23, with the official splits.
hydra:
  sweeper:
    params:
      dataset: ctr23
