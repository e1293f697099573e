_target_: fsbench.datasets.genes
summary: 200 samples x 20,000 genes in correlated blocks
rows: 200
relevant: 50
effect: 0.6  # shift between the classes, in standard deviations
block: 50  # noise genes that share one hidden factor
correlation: 0.6  # of a gene with the relevant gene or the factor that it follows
redundant: 200  # genes that follow a relevant gene
noise_columns: 19750
label_noise: 0.0  # share of rows moved to another class
shuffle: true  # the order of the columns
seed: 0
split: shuffled
