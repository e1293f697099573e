_target_: fsbench.methods.ReliefF
family: filter
summary: Contrast between nearest hits and misses
neighbours: 10  # of each class; in regression, of hits and of misses
max_rows: 20000  # rows scored, against neighbours from all rows; null scores all
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  neighbours: [3, 5, 10, 20, 40]
