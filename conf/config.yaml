defaults:
  - _self_
  - engine: local
  - experiment: default # names the methods and datasets to sweep

study: null # the MLflow experiment and report directory; null takes the experiment's name
output: results # the directory of mlflow.db, the cache, OpenML snapshots and the reports
tracking_uri: null # null takes MLFLOW_TRACKING_URI, or else SQLite in the output directory

seed: 0 # splits, column order and evaluators
method_seed: ${seed} # the methods' own randomness

k: sqrt # what ranking methods keep: a count, a fraction, sqrt or auto
curve: auto # more sizes to score rankings at; auto is powers of two, k and 2k; [] for none
evaluator: [linear, knn, forest]
metric: auto # the score: a name such as roc_auc, or one for each task, such as [roc_auc, rmse]
tune: 0 # candidates from each method's search block, its default included; 0 for no tuning
noise: 0 # decoy columns to add, as a fraction of the columns
noise_kind: shuffled # or corrupted, products

protocol:
  folds: 5 # fewer if there are few groups; cohorts and published splits set their own
  repeats: 1 # of shuffled and grouped splits only, since no seed changes the others

stability:
  resamples: 10 # 0 skips stability
  # distinct: a bootstrap sample within classes, with each drawn row used once.
  # bootstrap: with the copies too. They leak across inner folds, so noise can look useful.
  # folds: the outer training sets. This costs nothing, but their overlap inflates the index.
  scheme: distinct

limits: # for each selection and each evaluation; null removes a limit
  seconds: 600 # without start-up and compilation
  memory_gb: 4 # resident size of a worker and its children, of which the libraries take 0.3

openml: # null takes the setting of the openml client
  server: null
  cache: null

per_method: {} # parameters for single methods, such as {rfe: {k: 50}}
