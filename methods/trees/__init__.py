"""Importances from trees, and Boruta.

The defaults rest on these mean paired changes from doubling them, ± their standard errors. No gain
exceeds two standard errors. Recall is on 400 rows of madelon_like with k = 10, over 40 seeds (20
for boruta_shap). Scores are the forest evaluator's, with k = sqrt(p), over 5 to 20 held-out folds,
as in `fsbench run method=forest method.trees=400,800 evaluator=forest protocol.repeats=4`.

    Method       Doubled                 Recall  Its change
    forest       400 trees               0.93    0 ± 0.006
    permutation  200 trees               0.93    +0.005 ± 0.005
    rfe_forest   200 trees               0.97    0 ± 0.005
    xgboost      50 trees                0.84    +0.003 ± 0.004
    shap         50 trees                0.73    -0.005 ± 0.009
                 256 explained rows              +0.003 ± 0.006
    boruta       200 trees               0.87    +0.005 ± 0.007
                 50 rounds                       -0.005 ± 0.004
    boruta_shap  20 trees, max_trees 60  0.51    -0.005 ± 0.017
                 50 rounds                       -0.020 ± 0.012
                 384 explained rows

    Method       Doubled             wdbc          sonar         diabetes      vehicle
    forest       400 trees           -0.001±0.001  -0.011±0.006  +0.006±0.006  +0.003±0.006
    permutation  200 trees           +0.001±0.003  -0.001±0.011  -0.002±0.002  -0.001±0.007
    rfe_forest   200 trees           +0.001±0.001  +0.002±0.009  -0.006±0.004  -0.002±0.003
    xgboost      50 trees            0.000±0.000   0             -0.001±0.001  0
    shap         50 trees            -0.004±0.003  +0.001±0.011  0.000±0.000   -0.001±0.007
                 256 explained rows  -0.002±0.002  0             0             -0.002±0.001
    boruta       200 trees           -0.001±0.002  -0.002±0.010
                 50 rounds           +0.001±0.001  -0.007±0.008  0
    boruta_shap  20 and 60 trees     -0.001±0.002  -0.014±0.014  -0.011±0.005  -0.003±0.007
                 50 rounds           -0.001±0.001  -0.010±0.007  0
                 384 explained rows  0                                         0

On monk1, xor, led24 and friedman1, recall is 1 at the defaults (3 to 20 seeds, four fifths of the
rows), except 0.975 for xgboost on xor. On five folds of bank-marketing, doubling `max_rows` from
20,000 changes no score of rfe_forest, boruta or boruta_shap; permutation gains 0.011 ± 0.005, hence
its higher bound. For boruta_shap, removing `max_columns` takes five times as long and changes the
score by +0.015 ± 0.014 (ten folds each of Prostate-GE, SRBCT and colon), and removing `max_trees`
changes it by +0.001 ± 0.001 (four folds each of soybean, vehicle and segment).
"""
