"""Searches over subsets that a model scores.

The defaults rest on these mean paired changes in score, ± their standard errors, from sweeps such
as `fsbench run method=forward method.max_rows=5000,null` with three or five folds:

- Removing `max_rows`, on cpu_act, PhishingWebsites, MagicTelescope and 15,000 rows of
  bank-marketing: forward -0.001 ± 0.002, backward +0.001 ± 0.001, loco +0.001 ± 0.004. On
  bank-marketing: genetic +0.003 ± 0.003.
- Removing `breeding_rows`, on kr-vs-kp, ozone-level-8hr, sick, spambase, splice and waveform-5000:
  +0.003 ± 0.004.
- At least doubling `population`, `generations` and `patience`, on 15 OpenML datasets: +0.004 ±
  0.007, and 0.008 ± 0.005 on the three with over 200 columns.

For the other bounds, the score is the mean of the linear and kNN evaluators over five outer folds
(three on bank-marketing):

    Bound                        Method    Data            Bounded        Lifted
    max_rows                     rfecv     bank-marketing  0.816 ± 0.000  0.816 ± 0.002
    max_columns                  forward   SRBCT           0.963 ± 0.018  0.941 ± 0.023
    max_columns                  forward   colon           0.765 ± 0.040  0.729 ± 0.049
    max_columns                  rfecv     SRBCT           0.980 ± 0.012  0.990 ± 0.010
    max_columns, lowered to 100  backward  arrhythmia      0.505 ± 0.031  0.499 ± 0.028
    max_columns, lowered to 100  rfe       Madelon         0.691 ± 0.009  0.696 ± 0.008
"""
