# On OpenML's led24 (40677) it keeps 13 of the 17 noise features. Above `pair_columns` features it
# can miss a pure XOR.
_target_: fsbench.methods.Relevance
family: relevance
summary: Greedy minimal sufficient subset
criterion: occam  # or fewest, mdl, max_entropy, least_general
bins: 5  # quantile bins for numeric columns and a continuous target
pair_columns: 5000  # the best pair is sought among this many columns; 0 for none
search: # the values that tune=N tries
  criterion: [occam, fewest, mdl]
  bins: [2, 3, 5, 8]
