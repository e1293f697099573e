_target_: fsbench.methods.MarkovBlanket
family: filter
summary: The target's Markov blanket by IAMB
alpha: 0.05  # level of the G-test, divided by the number of columns
bins: 3  # few, since the test counts the joint cells of the whole blanket
cv: null # null splits, shuffles and counts rows as the study's splitter does
search: # the values that tune=N tries
  alpha: [0.01, 0.05, 0.2]
  bins: [2, 3, 5]
