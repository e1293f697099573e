_target_: fsbench.datasets.madelon_like
summary: Clusters on a hypercube, in 10 of 40 columns
rows: 500
relevant: 5  # dimensions of the hypercube
separation: 2.0  # from the centre to a face, in standard deviations of a cluster
redundant: 5  # linear combinations, which count as true features too
noise_columns: 30
label_noise: 0.01  # share of rows moved to another class
shuffle: true  # the order of the columns
seed: 0
split: shuffled
