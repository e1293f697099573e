_target_: fsbench.methods.ElasticNet
family: embedded
summary: Least squares with L1 and L2 penalties
l1_ratio: 0.5  # 1 is the lasso
penalties: 20
smallest: 0.01  # share of the largest penalty; passed while the error keeps falling
folds: 3
max_levels: 64  # a nominal column's commonest levels that get an indicator
scoring: null # the inner metric; null takes the study's
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  l1_ratio: [0.1, 0.5, 0.7, 0.9, 1.0]
