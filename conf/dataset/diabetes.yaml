_target_: fsbench.datasets.from_sklearn
summary: Diabetes progression, 442 x 10, regression
table: diabetes
split: shuffled
