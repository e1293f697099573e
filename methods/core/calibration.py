"""Platt scaling (Platt 1999): class probabilities from margins or least-squares outputs."""

import math

import numpy as np
from scipy.special import expit

from ...core.arrays import Bools, Floats, Ints
from ...core.jit import kernel

MIN_SLOPE = 0.01
"""A free slope would reverse a model that ranks worse than chance, and 0 would tie its rows."""
_MAX_STEPS = 50
_TOLERANCE = 1e-12


def calibrate_margins(margins: Floats, truth: Ints) -> Floats:
    """Fit an increasing sigmoid to each class against the rest, and normalise the probabilities.

    `margins` is (..., rows, classes), for rows that the model was not trained on.
    """
    batch = margins.reshape(-1, *margins.shape[-2:])
    logits = np.empty(batch.shape)
    is_binary = batch.shape[-1] == 2
    for label in range(is_binary, batch.shape[-1]):
        values = batch[..., label] - batch.mean(axis=-1) if is_binary else batch[..., label]
        centred = np.ascontiguousarray(values - values.mean(axis=1, keepdims=True))
        slopes, intercepts = _fit_sigmoids(centred, truth == label)
        logits[..., label] = slopes[:, None] * centred + intercepts[:, None]
    if is_binary:
        logits[..., 0] = -logits[..., 1]
    odds = expit(logits).clip(min=1e-300)
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True)).reshape(margins.shape)


@kernel
def _fit_sigmoids(centred: Floats, is_class: Bools) -> Floats:
    """Return the slope and intercept of least log loss for each row of `centred`."""
    count = is_class.sum()
    # Platt's smoothed targets keep the slope finite if the classes are separable.
    targets = np.empty(len(is_class))
    for i in range(len(targets)):
        targets[i] = (count + 1) / (count + 2) if is_class[i] else 1 / (len(targets) - count + 2)
    prior_logit = math.log(targets.sum() / (len(targets) - targets.sum()))
    fitted = np.empty((2, len(centred)))
    for series in range(len(centred)):
        values, slope, intercept = centred[series], 0.0, prior_logit
        loss, slope_step, intercept_step = _compute_step(values, targets, slope, intercept)
        step_size = 1.0
        for _ in range(_MAX_STEPS):
            new_slope = slope + step_size * slope_step
            new_intercept = intercept + step_size * intercept_step
            state = _compute_step(values, targets, new_slope, new_intercept)
            improvement = (loss - state[0]) / loss
            if improvement < -_TOLERANCE:
                step_size /= 4
                continue
            slope, intercept, step_size = new_slope, new_intercept, 1.0
            loss, slope_step, intercept_step = state
            if improvement < _TOLERANCE:
                break
        fitted[0, series] = max(slope, MIN_SLOPE)
        fitted[1, series] = intercept if slope > MIN_SLOPE else prior_logit
    return fitted


@kernel
def _compute_step(
    values: Floats, targets: Floats, slope: float, intercept: float
) -> tuple[float, float, float]:
    """Return the log loss, and Newton's step for the slope and the intercept."""
    loss = gradient_a = gradient_b = hessian_ab = 0.0
    hessian_aa = hessian_bb = 1e-9
    for i in range(len(values)):
        logit = slope * values[i] + intercept
        tail = math.exp(-abs(logit))
        probability = (1.0 if logit > 0 else tail) / (1 + tail)
        loss += math.log1p(tail) + max(logit, 0.0) - targets[i] * logit
        residual, curvature = targets[i] - probability, tail / (1 + tail) ** 2
        gradient_a += residual * values[i]
        gradient_b += residual
        hessian_aa += curvature * values[i] ** 2
        hessian_ab += curvature * values[i]
        hessian_bb += curvature
    determinant = hessian_aa * hessian_bb - hessian_ab**2
    return (
        loss,
        (hessian_bb * gradient_a - hessian_ab * gradient_b) / determinant,
        (hessian_aa * gradient_b - hessian_ab * gradient_a) / determinant,
    )
