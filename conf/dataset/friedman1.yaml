_target_: fsbench.datasets.friedman
summary: Friedman's nonlinear regression on 5 of 20 columns
rows: 500
redundant: 0  # blurred copies of the relevant columns
noise_columns: 15
label_noise: 0.2  # added noise, in standard deviations of the target
shuffle: true  # the order of the columns
seed: 0
split: shuffled
