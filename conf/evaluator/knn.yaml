# Euclidean distance, to which every column contributes equally on average. Rows tied for the last
# neighbour share its vote; without ties, the result is that of scikit-learn's kNN estimators.
_target_: fsbench.methods.models.knn.KNN
summary: The vote or mean of the nearest rows
neighbours: 5
max_rows: 10000 # a seeded, stratified sample of the training rows; null for all
