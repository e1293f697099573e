_target_: fsbench.methods.Forward
family: wrapper
summary: Add the column that helps inner CV most
model: knn # knn, linear, or {_target_: any scikit-learn estimator}
neighbours: 5
folds: 5
max_rows: 5000 # a seeded sample that favours rare classes; null for all
max_columns: 500 # columns tried in a step, the best alone first; null for all
scoring: null # the inner metric; null takes the study's
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  neighbours: [1, 3, 5, 9, 15, 25]
