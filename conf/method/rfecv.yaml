_target_: fsbench.methods.RFECV
family: wrapper
summary: SVM-RFE, with the size chosen by inner CV
model: linear # a linear SVM, or {_target_: an estimator with coef_ or feature_importances_}
C: 1.0 # the SVM's cost of errors
balanced: true # weigh the SVM's classes equally, as the inner CV's balanced accuracy does
step: 1 # columns dropped in a round: a count, or a share of those left
folds: 5
max_rows: 20000 # rows on which the size is chosen, rare classes first; null for all
max_columns: 500 # while more are left, a fifth go at once; null for never
max_levels: 64 # a nominal column's commonest levels that get an indicator; null for all
scoring: null # the inner metric; null takes the study's
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  C: [0.001, 0.01, 0.1, 1.0, 10.0]
