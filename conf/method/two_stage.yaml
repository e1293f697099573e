_target_: fsbench.methods.TwoStage
family: hybrid
summary: A filter to 500 columns, then another method
parts: [first, second] # these name other methods; reach theirs as method.second.step
first: anova
second: rfe
keep: 500 # columns that the first stage passes on
scoring: null # for a part that sets none; null takes the study's metric
search: # the values that tune=N tries
  keep: [50, 150, 500]
