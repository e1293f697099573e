_target_: fsbench.methods.CFS
family: filter
summary: Hall's merit by best-first search
patience: 5  # expansions in a row without a better subset
bins: 5  # quantile bins for numeric columns and a continuous target
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  bins: [3, 5, 8, 12, 20]
