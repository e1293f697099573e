def score_columns(X, y):
    raise RuntimeError("the matrix is singular")
