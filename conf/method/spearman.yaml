_target_: fsbench.methods.Spearman
family: filter
summary: Absolute rank correlation with the target
