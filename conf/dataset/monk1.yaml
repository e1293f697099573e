_target_: fsbench.datasets.monk
summary: MONK-1, where a1 = a2 or a5 = 1
rows: 432
problem: 1
redundant: 0  # blurred copies of the relevant columns
noise_columns: 0
label_noise: 0.0  # share of rows moved to another class
shuffle: true  # the order of the columns
seed: 0
split: shuffled
