_target_: fsbench.methods.MutualInfoKDE
family: filter
summary: Mutual information from kernel densities
bandwidth: 1.0  # times Scott's rule
bins: 10  # a column with at most this many values is discrete
search: # the values that tune=N tries
  bandwidth: [0.25, 0.5, 1.0, 2.0]
