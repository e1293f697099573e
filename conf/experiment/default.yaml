# @package _global_
# Every method on ten small datasets that need no network.
hydra:
  sweeper:
    params:
      dataset: wdbc,wine,digits,diabetes,monk1,corral,led24,xor,friedman1,madelon_like
