_target_: fsbench.methods.Pearson
family: filter
summary: Absolute correlation with the target
