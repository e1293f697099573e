_target_: fsbench.methods.StabilitySelection
family: embedded
summary: Columns the lasso keeps on most half-samples
false_picks: 2.0  # bound on the expected number of noise columns kept
threshold: 0.75  # share of half-samples that must pick a column
pairs: 25  # of complementary half-samples
max_levels: 64  # a nominal column's commonest levels that get an indicator
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  false_picks: [1.0, 2.0, 5.0]
  threshold: [0.6, 0.75, 0.9]
