"""Adapters that give third-party selectors, estimators and functions the fsbench interface.

An adapted method gets no constant column. With `encoding: numbers`, a nominal feature becomes
indicators of its 100 commonest levels, and is kept if any of them is. With `encoding: frame`, the
columns are named x0, x1, ... and the covariates c0, c1, ... `coef_` is ranked per standard
deviation of its column. A `cv` nested in another cross-validation cannot follow the study's split.
A Pipeline inside `RFE` must keep the order of the columns.
"""
