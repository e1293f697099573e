_target_: fsbench.methods.MutualInfo
family: filter
summary: Mutual information on levels or bins
bins: 5  # quantile bins for numeric columns and a continuous target
search: # the values that tune=N tries
  bins: [3, 5, 8, 12, 20]
