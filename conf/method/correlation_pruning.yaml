_target_: fsbench.methods.CorrelationPruning
family: filter
summary: Drop columns correlated with a better one
threshold: 0.9  # the highest correlation allowed between kept columns
max_levels: 64  # a nominal column's commonest levels that get an indicator
search: # the values that tune=N tries
  threshold: [0.5, 0.7, 0.8, 0.9, 0.95]
