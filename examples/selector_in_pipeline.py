"""Use a selector as a step of a scikit-learn Pipeline, and tune its k by grid search."""

from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fsbench.methods import MRMR

X, y = load_wine(return_X_y=True, as_frame=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

# Inside the Pipeline, the selector is fitted on the training rows of each fold only.
pipeline = make_pipeline(MRMR(), StandardScaler(), LogisticRegression())
search = GridSearchCV(pipeline, {"mrmr__k": [2, 4, 6]}).fit(X_train, y_train)

print("Selected:", search.best_estimator_["mrmr"].get_feature_names_out().tolist())
print(f"Test accuracy: {search.score(X_test, y_test):.3f}")
