_target_: fsbench.methods.RFE
family: wrapper
summary: Drop a linear SVM's weakest column, and refit
model: linear # a linear SVM, or {_target_: an estimator with coef_ or feature_importances_}
C: 1.0 # the SVM's cost of errors
balanced: false # weigh the SVM's classes equally
step: 1 # columns dropped in a round: a count, or a share of those left
max_columns: 500 # while rows and columns both outnumber this, a fifth go at once; null for never
max_levels: 64 # a nominal column's commonest levels that get an indicator; null for all
search: # the values that tune=N tries
  C: [0.001, 0.01, 0.1, 1.0, 10.0]
  balanced: [false, true]
