_target_: fsbench.datasets.parity
summary: XOR of two bits among 20
rows: 500
relevant: 2
continuous: false
redundant: 0  # blurred copies of the relevant columns
noise_columns: 18
label_noise: 0.0  # share of rows moved to another class
shuffle: true  # the order of the columns
seed: 0
split: shuffled
