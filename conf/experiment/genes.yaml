# @package _global_
# 200 samples x 20,000 genes: a filter, SVM-RFE, the lasso, and two stages (to 500, then to 50).
k: 50
per_method:
  mutual_info: {k: 100}
hydra:
  sweeper:
    params:
      dataset: genes
      method: all_features,random,mutual_info,rfe,lasso,two_stage
