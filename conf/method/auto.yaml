_target_: fsbench.methods.AutoSelector
family: hybrid
summary: The best of five methods and their blends
boosting: true # false omits the candidate that needs XGBoost
folds: 3
max_rows: 3000 # a seeded sample for inner CV; the methods rank ten times as many; null for all
scoring: null # the inner metric; null takes the study's
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  boosting: [true, false]
  folds: [3, 5]
