_target_: fsbench.methods.ConditionalPermutation
family: embedded
summary: Held-out score lost when a residual is shuffled
measure: brier # for classes: brier, or accuracy; both are balanced. Regression uses R²
folds: 3
repeats: 3 # shuffles of each column in each fold
trees: 50
depth: null # null grows each tree until its leaves are pure
tries: auto # columns tried at a split; auto is their square root, or a third for regression
bins: 255 # quantile bins of a numeric column
max_rows: 40000 # a seeded sample, as even among classes as their rows allow; null for all
model: null # any estimator, in place of the forest
scoring: null # the inner metric; null takes the study's
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  tries: [auto, 0.1, 0.5, 1.0]
  depth: [null, 4, 8]
