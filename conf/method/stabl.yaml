_target_: fsbench.methods.Stabl
family: embedded
summary: Stability selection against artificial columns
artificial: knockoff # or permutation
pairs: 25 # of complementary half-samples
max_levels: 16 # a nominal column's commonest levels that get an indicator
max_rows: 20000 # a seeded sample, as even among classes as their rows allow; null for all
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  artificial: [knockoff, permutation]
  pairs: [25, 50]
