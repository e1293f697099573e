_target_: fsbench.datasets.from_sklearn
summary: Handwritten digits, 1,797 x 64, ten classes
table: digits
split: shuffled
