# @package _global_
# The recovery study: which methods find the features that are known to matter?
hydra:
  sweeper:
    params:
      dataset: linear,linear_regression,xor,xor_continuous,parity,monk1,monk2,monk3,corral,led24,friedman1,madelon_like
