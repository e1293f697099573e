# @package _global_
# Every method on 28 OpenML datasets of up to about 8,000 rows:
# anneal (2), kr-vs-kp (3), arrhythmia (5), mfeat-factors (12), mushroom (24), credit-g (31),
# segment (36), sick (38), sonar (40), soybean (42), spambase (44), splice (46), vehicle (54),
# vote (56), ionosphere (59), waveform-5000 (60), cpu_act (197), triazines (206), oil_spill (311),
# tecator (505), fri_c1_1000_50 (837), ozone-level-8hr (1487), semeion (1501), wdbc (1510),
# GAMETES_2way_20atts_0.4H (40647), led24 (40677), mofn-3-7-10 (40680), parity5_plus_5 (40706).
#
# tecator keeps `moisture` and `protein`, as published, although they nearly determine its target.
# Six datasets are synthetic. Each dataset's credit is on its OpenML page.
#
# The study in docs/choosing.md ran this preset with fsbench 0.3.0. Of its 1,204 cells, 3
# were skipped and none failed. Today sonar, oil_spill and ozone-level-8hr get blocked folds,
# duplicates stay in one fold, and the skewed target of cpu_act is discretised by its tail. The data
# came from a local mirror: 23 files are byte for byte OpenML's, tecator differs in line endings,
# and soybean and arrhythmia are probably the same. cpu_act and triazines are other copies, as are
# the wide tables colon, SRBCT and Prostate-GE, which had a study of their own.
#
# Of the other methods' 1,173 finished cells, 80 scored over 0.03 below `random`, whose own score
# differs from that of other random subsets by up to 0.16:
#
# - variance and laplacian, on 14 datasets: they ignore the target.
# - Univariate filters, relieff and fcbf, on vehicle, ozone-level-8hr, semeion and mfeat-factors:
#   they select near-copies.
# - spearman, on cpu_act: 3.6% of the rows hold 75% of the target's variance, which ranks ignore.
# - gain_ratio, on anneal and arrhythmia: it favours nearly constant columns.
# - pearson and spearman, on arrhythmia: they take the best class against the rest, and some classes
#   have two to five rows.
# - markov_blanket, stability_selection, fcbf and the relevance methods, on small or many-class
#   tables: they keep fewer columns than `random`.
# - Searches and some filters, on triazines and sonar: a cell's standard error is 0.06 and 0.03.
hydra:
  sweeper:
    params:
      dataset: openml
      dataset.id: "2,3,5,12,24,31,36,38,40,42,44,46,54,56,59,60,197,206,311,505,837,1487,1501,1510,40647,40677,40680,40706"
      # What inference finds for each id, so that no later rule moves these results.
      dataset.inferred_splits: >-
        {2:shuffled, 3:shuffled, 5:shuffled, 12:shuffled, 24:shuffled, 31:shuffled, 36:shuffled,
        38:shuffled, 40:blocked, 42:shuffled, 44:shuffled, 46:shuffled, 54:shuffled, 56:shuffled,
        59:shuffled, 60:shuffled, 197:shuffled, 206:shuffled, 311:blocked, 505:shuffled,
        837:shuffled, 1487:blocked, 1501:shuffled, 1510:shuffled, 40647:shuffled, 40677:shuffled,
        40680:shuffled, 40706:shuffled}
