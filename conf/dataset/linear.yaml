_target_: fsbench.datasets.linear
summary: The sign of a weighted sum of 5 of 30 columns
rows: 500
relevant: 5
task: classification
redundant: 5  # blurred copies of the relevant columns
noise_columns: 20
label_noise: 0.05  # share of rows moved to another class
shuffle: true  # the order of the columns
seed: 0
split: shuffled
