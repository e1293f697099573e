# It selects at least 1 / fdr columns or none, so it is often empty on tables with few columns.
_target_: fsbench.methods.Knockoffs
family: embedded
summary: Model-X knockoffs at a false discovery rate
fdr: 0.1 # among columns that are independent of the target given the others
repeats: 10 # knockoff samples; a column must pass in half of them
offset: 1 # 1 is knockoff+; 0 can select fewer columns, and controls only a modified rate
max_levels: 16 # a nominal column's commonest levels that get an indicator
max_rows: 20000 # a seeded sample, as even among classes as their rows allow; null for all
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  fdr: [0.1, 0.2, 0.5]
