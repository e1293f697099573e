_target_: fsbench.methods.CMIM
family: filter
summary: Conditional mutual information maximisation
bins: 5  # quantile bins for numeric columns and a continuous target
search: # the values that tune=N tries
  bins: [3, 5, 8, 12, 20]
