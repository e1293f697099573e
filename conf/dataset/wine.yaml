_target_: fsbench.datasets.from_sklearn
summary: Wine chemistry, 178 x 13, three classes
table: wine
split: shuffled
