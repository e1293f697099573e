_target_: fsbench.methods.LogisticL1
family: embedded
summary: Logistic regression with an L1 penalty
penalties: 6
smallest: 0.01  # share of the largest penalty; passed while the error keeps falling
folds: 3
max_levels: 64  # a nominal column's commonest levels that get an indicator
scoring: null # the inner metric; null takes the study's
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  smallest: [0.3, 0.1, 0.01]
