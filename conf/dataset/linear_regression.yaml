_target_: fsbench.datasets.linear
summary: A noisy weighted sum of 5 of 30 columns
rows: 500
relevant: 5
task: regression
redundant: 5  # blurred copies of the relevant columns
noise_columns: 20
label_noise: 0.5  # added noise, in standard deviations of the target
shuffle: true  # the order of the columns
seed: 0
split: shuffled
