_target_: fsbench.datasets.monk
summary: MONK-2, where exactly two of six attributes are 1
rows: 432
problem: 2
redundant: 0  # blurred copies of the relevant columns
noise_columns: 6
label_noise: 0.0  # share of rows moved to another class
shuffle: true  # the order of the columns
seed: 0
split: shuffled
