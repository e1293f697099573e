_target_: fsbench.methods.Chi2
family: filter
summary: Chi-square test on levels or bins
bins: 5  # quantile bins for numeric columns and a continuous target
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  bins: [3, 5, 8, 12, 20]
