_target_: fsbench.methods.MutualInfoKNN
family: filter
summary: Mutual information from nearest neighbours
neighbours: 3
bins: 10  # a column with at most this many values is discrete
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  neighbours: [3, 5, 10, 20]
