_target_: fsbench.methods.models.estimator.ByTask
summary: Support vector machine with an RBF kernel
classifier:
  _target_: sklearn.svm.SVC
  C: 1.0
regressor: # SVR's C and epsilon are in the target's units, so the target is standardised
  _target_: sklearn.compose.TransformedTargetRegressor
  regressor:
    _target_: sklearn.svm.SVR
    C: 1.0
  transformer:
    _target_: sklearn.preprocessing.StandardScaler
  check_inverse: false
max_rows: 5000 # a seeded, stratified sample of the training rows; null for all
max_levels: 64 # a nominal column's commonest levels that get an indicator; null for all
