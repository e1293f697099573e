_target_: fsbench.methods.Variance
family: filter
summary: Variance of the raw column; unsupervised
threshold: null  # if set, keep every column above it instead of the top k
