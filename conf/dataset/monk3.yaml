_target_: fsbench.datasets.monk
summary: MONK-3, a rule on a2, a4 and a5 with noisy labels
rows: 432
problem: 3
redundant: 0  # blurred copies of the relevant columns
noise_columns: 0
label_noise: 0.05  # share of rows moved to another class
shuffle: true  # the order of the columns
seed: 0
split: shuffled
