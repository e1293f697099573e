# On all 432 rows of monk1, which are perfectly balanced, no single split on a1 or a2 has any gain,
# so XGBoost makes none.
_target_: fsbench.methods.XGBoost
family: embedded
summary: Total gain in gradient-boosted trees
trees: 50 # rounds of boosting; with over two classes, each grows a tree for every class
depth: 4 # null for no limit
bins: 64 # quantile bins of a numeric column
learning_rate: 0.3
search: # the values that tune=N tries
  depth: [2, 4, 6]
  learning_rate: [0.1, 0.3]
  trees: [50, 150]
