_target_: fsbench.methods.Genetic
family: wrapper
summary: Genetic search by inner CV, with a size penalty
model: knn # knn, linear, or {_target_: any scikit-learn estimator}
neighbours: 5
folds: 5
max_rows: 20000 # a seeded sample that favours rare classes; null for all
breeding_rows: 1000 # a smaller sample for the generations; the final climb uses max_rows
max_columns: 500 # columns tried in a step of the climb, drawn at random; null for all
population: 20
generations: 50 # at most
patience: 8 # generations without a new best that end the search
size_penalty: 0.002 # the score that a column must add to be worth keeping
scoring: null # the inner metric; null takes the study's
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  neighbours: [3, 5, 15]
  size_penalty: [0.0005, 0.002, 0.01]
