_target_: fsbench.datasets.from_openml
summary: An OpenML dataset, by id or by name and version
id: ???  # a number, or a name
version: null  # with a name; null is the oldest active version
target: null  # null is the dataset's default
task: auto  # or classification, regression
groups: null  # a column whose rows stay together in every split; null infers it, false is none
time: null  # a column of dates or numbers: train on the past; null infers it, false is none
cohort: null  # a column such as the hospital: each of its values is the test set once
test_cohort: null  # one value of that column, as the only test set
split: auto  # or shuffled, blocked, grouped
covariates: []  # columns that every model gets, and that no method selects
positive: null  # the positive class of a binary target; null is the rarer
infer_missing: true  # false keeps far-out codes such as -999 as numbers
inferred_splits: {}  # a preset states here, by id, the kind of split that inference finds
drop: []
keep: []
nominal: []
missing: []
server: ${openml.server}
cache: ${openml.cache}
snapshots: ${output}/snapshots
timeout: 20  # seconds for which the server may stay silent
