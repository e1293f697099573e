_target_: fsbench.methods.models.forest.RandomForest
summary: Random forest
trees: 100
depth: null # null grows each tree until its leaves are pure
tries: auto # columns tried at a split; auto is their square root, or a third for regression
bins: 255 # quantile bins of a numeric column
