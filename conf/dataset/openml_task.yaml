_target_: fsbench.datasets.from_openml_task
summary: An OpenML task, on its official splits
id: ???
official_splits: true  # false uses the protocol's folds
groups: null  # in those, null infers groups, and false does not
time: null  # the same for a time column
split: auto  # or shuffled, blocked, grouped
infer_missing: true  # false keeps far-out codes such as -999 as numbers
drop: []
keep: []
server: ${openml.server}
cache: ${openml.cache}
snapshots: ${output}/snapshots
timeout: 20  # seconds for which the server may stay silent
