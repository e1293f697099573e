_target_: fsbench.methods.SHAP
family: embedded
summary: Mean absolute TreeSHAP value of XGBoost
trees: 50 # rounds of boosting; with over two classes, each grows a tree for every class
depth: 4 # null for no limit
bins: 64 # quantile bins of a numeric column
learning_rate: 0.3
explained_rows: 256 # a seeded, stratified sample of the training rows; null for all
model: null # a tree estimator that shap.TreeExplainer knows, in place of XGBoost
search: # the values that tune=N tries
  depth: [2, 4, 6]
  learning_rate: [0.1, 0.3]
  trees: [50, 150]
