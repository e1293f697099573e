# On OpenML's led24 (40677) it keeps only the seven segments, and usually six of them on the 500
# rows of `dataset=led24`. It finds nothing in MONK-2. With six noisy copies beside a continuous
# XOR, it kept one copy in 6 of 30 tables.
_target_: fsbench.methods.RelevanceMDL
family: relevance
summary: Only columns that pay for themselves in bits
bins: 5  # quantile bins; for numeric columns, halves of this down to 2 are tried too
pair_columns: 5000  # the best pair is sought among this many columns; 0 for none
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  bins: [3, 5, 8, 12]
