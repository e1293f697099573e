_target_: fsbench.datasets.parity
summary: Parity of three bits among 12
rows: 500
relevant: 3
continuous: false
redundant: 0  # blurred copies of the relevant columns
noise_columns: 9
label_noise: 0.0  # share of rows moved to another class
shuffle: true  # the order of the columns
seed: 0
split: shuffled
