_target_: fsbench.methods.CART
family: embedded
summary: Impurity importance of one decision tree
depth: null # null grows each tree until its leaves are pure
bins: 255 # quantile bins of a numeric column
search: # the values that tune=N tries
  depth: [null, 3, 5, 8]
