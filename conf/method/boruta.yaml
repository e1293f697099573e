# On Madelon it confirms exactly the 20 true features. On credit-g it confirms 6 features with
# `depth: auto` and 3 with `depth: null`, because deep trees let continuous shadows mask features
# with few values. To confirm more features, raise `alpha`.
_target_: fsbench.methods.Boruta
family: wrapper
summary: All columns that beat their shadows in a forest
rounds: 50 # at most; undecided columns are left out. Over 50 steady the test, and do not ease it
alpha: 0.05 # level of each test, before it is divided by the number of columns
trees: 200
depth: auto # deep trees, and shallow ones too for columns with few values; null for full trees only
tries: auto # columns tried at a split; auto is their square root, or a third for regression
bins: 255 # quantile bins of a numeric column
max_rows: 20000 # a seeded sample, as even among classes as their rows allow; null for all
model: null # an estimator with feature_importances_ or coef_, in place of the forest
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  alpha: [0.01, 0.05, 0.2]
  depth: [auto, 3, null]
