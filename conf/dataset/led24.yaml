_target_: fsbench.datasets.led
summary: Seven faulty segments of a digit among 24 bits
rows: 500
flip: 0.1  # chance that a segment shows the wrong state
redundant: 0  # blurred copies of the relevant columns
noise_columns: 17
label_noise: 0.0  # share of rows moved to another class
shuffle: true  # the order of the columns
seed: 0
split: shuffled
