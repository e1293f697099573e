_target_: median_gap.score_features
summary: Range of the per-class medians
tasks: [classification]
quantile: 0.5
