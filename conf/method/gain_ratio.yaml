_target_: fsbench.methods.GainRatio
family: filter
summary: Mutual information over the column's entropy
bins: 5  # quantile bins for numeric columns and a continuous target
search: # the values that tune=N tries
  bins: [3, 5, 8, 12, 20]
