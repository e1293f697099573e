_target_: fsbench.methods.MRMR
family: filter
summary: Minimum redundancy, maximum relevance
variant: mid  # mid (difference), miq (quotient) or fcq (F over correlation, unbinned)
bins: 5  # quantile bins for numeric columns and a continuous target
max_levels: 64  # fcq correlates the indicators of a nominal column's commonest levels
search: # the values that tune=N tries
  variant: [mid, miq, fcq]
  bins: [3, 5, 10]
