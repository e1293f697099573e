_target_: fsbench.methods.RFEForest
family: wrapper
summary: Drop a forest's weakest columns, and repeat
step: 1 # columns dropped in a round: a count, or a share of those left
coarse_above: 20 # with more columns left, at least a fifth go in a round; null for never
trees: 200
depth: null # null grows each tree until its leaves are pure
tries: auto # columns tried at a split; auto is their square root, or a third for regression
bins: 255 # quantile bins of a numeric column
max_rows: 20000 # a seeded sample, as even among classes as their rows allow; null for all
model: null # an estimator with feature_importances_ or coef_, in place of the forest
search: # the values that tune=N tries
  tries: [auto, 0.1, 0.5, 1.0]
  depth: [null, 4, 8]
