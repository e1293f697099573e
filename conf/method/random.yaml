_target_: fsbench.methods.RandomOrder
family: baseline
summary: A seeded random order
