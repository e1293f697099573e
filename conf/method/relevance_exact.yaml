# With `criterion: occam` it takes 54, 7 and 5 steps on mushroom, vote and kr-vs-kp, and with any
# criterion at most 1,205, 11 and 7. The least H(S,Y) is 3.7938, 7.2323 and 11.3966, with 4, 9 and
# 29 features. At `max_steps` the result is sufficient and irreducible, but not proven optimal.
_target_: fsbench.methods.RelevanceExact
family: relevance
summary: Best sufficient subset by branch and bound
criterion: occam  # or fewest, mdl, max_entropy, least_general
max_steps: 50000  # subsets visited before the search settles for the best so far
bins: 5  # quantile bins for numeric columns and a continuous target
pair_columns: 5000  # the best pair is sought among this many columns; 0 for none
search: # the values that tune=N tries
  criterion: [occam, fewest, mdl]
  bins: [2, 3, 5, 8]
