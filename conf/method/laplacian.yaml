_target_: fsbench.methods.LaplacianScore
family: filter
summary: Smoothness on a neighbour graph; unsupervised
neighbours: 5
max_rows: 20000  # time is quadratic in the rows; null lifts the cap
search: # the values that tune=N tries
  neighbours: [3, 5, 10, 20, 40]
