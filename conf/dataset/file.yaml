_target_: fsbench.datasets.from_file
summary: Your own CSV, TSV, Excel, Parquet or ARFF file
path: ???
target: ???  # the column to predict
task: auto  # or classification, regression
groups: null  # a column whose rows stay together in every split; null infers it, false is none
time: null  # a column of dates or numbers: train on the past; null infers it, false is none
cohort: null  # a column such as the hospital: each of its values is the test set once
test_cohort: null  # one value of that column, as the only test set
test_path: null  # a second file, as the only test set
split: auto  # or shuffled, blocked, grouped
covariates: []  # columns that every model gets, and that no method selects
positive: null  # the positive class of a binary target; null is the rarer
infer_missing: true  # false keeps far-out codes such as -999 as numbers
drop: []  # columns to leave out
keep: []  # columns to keep although they look like identifiers or free text
nominal: []  # columns whose values are levels, although they look like numbers
missing: []  # more missing-value tokens, such as -999
ignore_case: false  # true merges levels such as Male and male, except in the nominal columns above
# The rest is found from the file. A message asks for it where the file is ambiguous.
header: null  # the header's row number, or 0 for none
delimiter: null  # comma, semicolon, tab, pipe or space
decimal: null  # point or comma
day_first: null  # true if 01/02/2024 is in February
encoding: null  # needed unless it is Unicode or Western Windows
sheet: null  # null is the sheet that has the target
