# @package _global_
# Every method on OpenML-CC18, with the official splits.
hydra:
  sweeper:
    params:
      dataset: cc18
