# On Madelon it confirms 12 of the 20 true features, and 2 others.
_target_: fsbench.methods.BorutaSHAP
family: wrapper
summary: All columns that beat their shadows by SHAP
rounds: 50 # at most; undecided columns are left out. Over 50 steady the test, and do not ease it
alpha: 0.05 # level of each test, before it is divided by the number of columns
trees: 20 # rounds of boosting; with over two classes, each grows a tree for every class
max_trees: 60 # with many classes, about this many in all, shared among them; null for no limit
depth: 4 # null for no limit
bins: 32 # quantile bins of a numeric column
learning_rate: 0.3
explained_rows: 384 # a seeded, stratified sample of the training rows; null for all
max_rows: 20000 # a seeded sample, as even among classes as their rows allow; null for all
max_columns: 2000 # a wider round, shadows included, is first screened by a forest; null for never
model: null # a tree estimator that shap.TreeExplainer knows, in place of XGBoost
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  alpha: [0.01, 0.05, 0.2]
  depth: [2, 4, 6]
