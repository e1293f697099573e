"""The built-in metrics as the docs define them, computed by scikit-learn."""

import numpy as np
from sklearn import metrics


def compute_reference_metrics(truth, predicted, priors=None, positive=1):
    if priors is None:
        return {
            "r2": metrics.r2_score(truth, predicted),
            "rmse": metrics.root_mean_squared_error(truth, predicted),
            "mae": metrics.mean_absolute_error(truth, predicted),
        }
    labels, is_binary = predicted.argmax(axis=1), len(priors) == 2
    smoothed = np.maximum(predicted, 0.002 / len(priors))
    scores = predicted[:, positive] if is_binary else predicted
    indicators = truth == positive if is_binary else truth[:, None] == np.arange(len(priors))
    average = {"pos_label": positive} if is_binary else {"average": "macro"}
    return {
        "accuracy": metrics.accuracy_score(truth, labels),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, (predicted / priors).argmax(1)),
        "roc_auc": metrics.roc_auc_score(indicators, scores),
        "average_precision": metrics.average_precision_score(indicators, scores),
        "f1": metrics.f1_score(truth, labels, **average),
        "mcc": metrics.matthews_corrcoef(truth, labels),
        "log_loss": metrics.log_loss(truth, smoothed / smoothed.sum(axis=1, keepdims=True)),
        "brier": metrics.brier_score_loss(truth == positive if is_binary else truth, scores),
    }
