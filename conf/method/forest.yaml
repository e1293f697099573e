_target_: fsbench.methods.Forest
family: embedded
summary: Impurity importance of a random forest
trees: 400
depth: null # null grows each tree until its leaves are pure
tries: auto # columns tried at a split; auto is their square root, or a third for regression
bins: 255 # quantile bins of a numeric column
model: null # an estimator with feature_importances_ or coef_, in place of the forest
search: # the values that tune=N tries
  tries: [auto, 0.1, 0.5, 1.0]
  depth: [null, 4, 8]
