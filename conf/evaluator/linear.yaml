# LogisticRegression(C) or Ridge(alpha=1/C), on standardised and mean-imputed columns. A nominal
# column becomes indicators, with missing as a level. Probabilities are within 0.0001 of a converged
# scikit-learn fit.
_target_: fsbench.methods.models.linear.Linear
summary: L2 logistic regression, or ridge
C: 1.0 # inverse strength of the penalty
max_levels: 1000 # a nominal column's commonest levels that get an indicator; null for all
