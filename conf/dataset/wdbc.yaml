_target_: fsbench.datasets.from_sklearn
summary: Breast tumours, 569 x 30, two classes
table: wdbc
split: shuffled
