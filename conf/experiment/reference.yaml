# @package _global_
# The datasets of the reference study, for `fsbench report --reference`:
# anneal (2), credit-g (31), sonar (40), vehicle (54), ionosphere (59), triazines (206),
# tecator (505), fri_c1_1000_50 (837), pc4 (1049), qsar-biodeg (1494), wdbc (1510), tokyo1 (40705).
hydra:
  sweeper:
    params:
      dataset: openml
      dataset.id: "2,31,40,54,59,206,505,837,1049,1494,1510,40705"
      # What inference finds for each id, so that no later rule moves these folds.
      dataset.inferred_splits: >-
        {2:shuffled, 31:shuffled, 40:blocked, 54:shuffled, 59:shuffled, 206:shuffled, 505:shuffled,
        837:shuffled, 1049:shuffled, 1494:blocked, 1510:shuffled, 40705:shuffled}
