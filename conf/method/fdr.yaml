_target_: fsbench.methods.FDR
family: filter
summary: Univariate tests at a false discovery rate
fdr: 0.1 # among columns that are independent of the target
max_levels: 64 # a nominal column's commonest levels that are tested
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  fdr: [0.01, 0.05, 0.1, 0.2]
