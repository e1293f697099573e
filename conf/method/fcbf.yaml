# At threshold 0 it keeps 9 of the 17 noise features of OpenML's led24 (40677). Raise the threshold
# above the chance level to drop them.
_target_: fsbench.methods.FCBF
family: filter
summary: Fast correlation-based filter
threshold: 0.0  # a column's symmetric uncertainty with the target must exceed this
bins: 5  # quantile bins for numeric columns and a continuous target
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  threshold: [0.0, 0.01, 0.05]
  bins: [3, 5, 10]
