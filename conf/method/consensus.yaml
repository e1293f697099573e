_target_: fsbench.methods.Consensus
family: hybrid
summary: Mean rank of several methods over half-samples
parts: [methods] # a list of other methods' names
methods: [cart, jmi, cmim, anova]
pairs: 5 # of complementary half-samples; 0 fits each method once, on all rows
max_rank: 100 # columns that each method ranks, or k if that is greater
scoring: null # for a method that sets none; null takes the study's metric
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  pairs: [0, 5]
  max_rank: [10, 30, 100]
