_target_: fsbench.methods.models.tree.DecisionTree
summary: One unpruned decision tree
depth: null # null grows the tree until its leaves are pure
bins: 255 # quantile bins of a numeric column
