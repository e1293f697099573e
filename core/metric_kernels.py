"""The loops of the classification metrics, over a batch of predictions for the same rows."""

import numpy as np

from .arrays import Floats, Ints
from .jit import kernel


@kernel
def count_labels(labels: Ints, truth: Ints, class_count: int) -> Floats:
    """Return the counts of correct and of all labels, with shape (2, batch, classes)."""
    counts = np.zeros((2, len(labels), class_count))
    for b in range(len(labels)):
        for i in range(len(truth)):
            counts[0, b, truth[i]] += labels[b, i] == truth[i]
            counts[1, b, labels[b, i]] += 1
    return counts


@kernel
def compute_curve_areas(scores: Floats, truth: Ints, classes: Ints) -> Floats:
    """Return one-vs-rest ROC AUC and average precision, with shape (2, batch, classes)."""
    row_count = len(truth)
    areas = np.zeros((2, len(scores), len(classes)))
    for b in range(len(scores)):
        for c in range(len(classes)):
            column = scores[b, :, classes[c]].copy()
            order = np.argsort(column, kind="mergesort")
            positives = negatives = tied_positives = tied_negatives = doubled_wins = 0
            precision_sum = 0.0
            for rank in range(row_count - 1, -1, -1):
                is_positive = truth[order[rank]] == classes[c]
                tied_positives += is_positive
                tied_negatives += not is_positive
                if rank == 0 or column[order[rank - 1]] != column[order[rank]]:
                    doubled_wins += tied_negatives * (2 * positives + tied_positives)
                    positives += tied_positives
                    negatives += tied_negatives
                    precision_sum += tied_positives * positives / (positives + negatives)
                    tied_positives = tied_negatives = 0
            areas[0, b, c] = doubled_wins / positives / 2 / negatives
            areas[1, b, c] = precision_sum / positives
    return areas
