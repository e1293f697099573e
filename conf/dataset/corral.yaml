_target_: fsbench.datasets.corral
summary: A rule on four bits, beside a correlated decoy
rows: 512
redundant: 0  # blurred copies of the relevant columns
noise_columns: 1
label_noise: 0.0  # share of rows moved to another class
shuffle: true  # the order of the columns
seed: 0
split: shuffled
