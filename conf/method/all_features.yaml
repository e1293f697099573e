_target_: fsbench.methods.AllFeatures
family: baseline
summary: Keep every column
