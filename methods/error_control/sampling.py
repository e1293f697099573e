"""Second-order model-X knockoffs (Candès et al. 2018), for independent and dependent rows.

For the precision matrix P and a diagonal matrix S, the knockoff of a row x has the mean x - x P S
and the covariance 2S - S P S.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.signal import lfilter

from ...core.arrays import Floats, Ints
from ..core.dependence import Dependence
from ..core.design import standardise_columns
from .covariance import ShrunkCovariance

Sampler = Callable[[np.random.Generator], Floats]
"""Returns new (n, m) knockoffs on each call."""

MAX_DENSE_COLUMNS = 1000
EXTRAPOLATION = 0.85
"""How far S is moved from maximum entropy towards its largest feasible multiple."""
_MAX_NEWTON_STEPS = 40


def build_sampler(values: Floats, dependence: Dependence | None) -> Sampler:
    """Return a sampler of knockoffs for (n, m) standardised columns.

    Dependent rows are decorrelated by an invertible map of each column, and its inverse gives the
    knockoffs the same dependence.
    """
    if dependence is None:
        return _build_row_sampler(values)
    if dependence.radius:
        return _build_series_sampler(values, dependence.positions)
    return _build_unit_sampler(values, dependence.positions)


def _build_series_sampler(values: Floats, positions: Ints) -> Sampler:
    """Treat each column as a first-order autoregression."""
    series = values[np.argsort(positions)]
    slopes = np.einsum("ij,ij->j", series[1:], series[:-1]) / len(series)
    start_scales = np.sqrt(1 - np.square(slopes))
    innovations = np.vstack([series[0] * start_scales, series[1:] - slopes * series[:-1]])
    sample_innovations = _build_row_sampler(innovations)

    def sample_series(rng: np.random.Generator) -> Floats:
        sampled = sample_innovations(rng)
        sampled[0] /= start_scales
        pairs = zip(slopes, sampled.T, strict=True)
        return np.array([lfilter([1], [1, -slope], column) for slope, column in pairs]).T[positions]

    return sample_series


def _build_unit_sampler(values: Floats, units: Ints) -> Sampler:
    """Sample the sums of the units and the contrasts within them separately."""
    _, first_rows, sizes = np.unique(units, return_index=True, return_counts=True)
    rows = np.arange(len(units))
    is_first = np.isin(rows, first_rows)
    # This Householder reflection puts a unit's scaled sum in its first row, and is its own inverse.
    roots = np.sqrt(sizes[units])
    normals = sparse.csr_array(((is_first + 1 / roots) / np.sqrt(1 + 1 / roots), (units, rows)))
    reflected = values - normals.T @ (normals @ values)
    within = reflected[~is_first]
    correlations = (1 - np.square(within).mean(axis=0)).clip(0, 1)
    scales = np.sqrt(1 + np.outer(sizes - 1, correlations))
    sample_between = _build_row_sampler(reflected[first_rows] / scales)
    sample_within = _build_row_sampler(within)

    def sample_units(rng: np.random.Generator) -> Floats:
        sampled = np.empty(values.shape)
        sampled[first_rows], sampled[~is_first] = sample_between(rng) * scales, sample_within(rng)
        return np.asarray(sampled - normals.T @ (normals @ sampled))

    return sample_units


def _build_row_sampler(values: Floats) -> Sampler:
    """Return a sampler for independent rows. A constant column is its own knockoff."""
    means, deviations = values.mean(axis=0), values.std(axis=0)
    varying = np.flatnonzero(deviations > 1e-9)
    if not len(varying):
        return lambda rng: values.copy()
    standardised = (values - means)[:, varying] / deviations[varying]
    covariance = ShrunkCovariance.fit(standardised)
    is_dense = len(varying) <= min(len(values), MAX_DENSE_COLUMNS)
    diagonal, mix_noise = (_factorise_dense if is_dense else _factorise_sparse)(covariance)
    residuals = covariance.multiply_precision(standardised)
    expected = standardised - residuals * diagonal
    residuals /= np.maximum(residuals.std(axis=0), 1e-300)
    row_scales = _estimate_row_scales(residuals)
    residuals = standardise_columns(residuals / row_scales)

    def sample_rows(rng: np.random.Generator) -> Floats:
        # Unlike normal noise, permuted residuals keep a column's heavy tails and rare values.
        noise = mix_noise(rng.permuted(residuals, axis=0), rng) * row_scales
        sampled = values.copy()
        sampled[:, varying] = (expected + noise) * deviations[varying] + means[varying]
        return sampled

    return sample_rows


def _estimate_row_scales(residuals: Floats) -> Floats:
    """Return each row's deviation, as (n, 1), shrunk towards 1 by its sampling variance."""
    squares = np.square(residuals)
    variances = squares.mean(axis=1, keepdims=True)
    sampling_variance = squares.var(axis=0).mean() / squares.shape[1]
    weight = np.clip(1 - sampling_variance / max(variances.var(), 1e-12), 0, 0.99)
    return np.asarray(np.sqrt(1 + weight * (variances - 1)))


_Factorisation = tuple[Floats, Callable[[Floats, np.random.Generator], Floats]]
"""The diagonal of S, and a function that gives white noise the covariance 2S - S P S."""


def _factorise_dense(covariance: ShrunkCovariance) -> _Factorisation:
    precision = covariance.multiply_precision(np.eye(covariance.whitener.shape[0]))
    scales = np.sqrt(precision.diagonal())
    normalised = precision / np.outer(scales, scales)
    fractions = maximise_entropy(normalised)
    # The lasso has more power with more distant knockoffs, up to being uncorrelated (S = 1).
    limit = 2 / np.linalg.eigvalsh(normalised * np.sqrt(np.outer(fractions, fractions)))[-1]
    fractions = np.minimum(fractions * (1 + EXTRAPOLATION * (limit - 1)), np.square(scales))
    variances, vectors = np.linalg.eigh(
        2 * np.diag(fractions) - normalised * np.outer(fractions, fractions)
    )
    root = vectors * np.sqrt(variances.clip(min=0)) @ vectors.T / scales
    return fractions / np.square(scales), lambda noise, rng: noise @ root


def _factorise_sparse(covariance: ShrunkCovariance) -> _Factorisation:
    """Avoid any (m, m) matrix.

    Let Q be the tree's part of the precision and D its diagonal. A tree is bipartite, so 2D - Q is
    Q with its edges negated, which has a sparse factor. Any S up to 1 / D is therefore feasible.
    """
    whitener = covariance.whitener / np.sqrt(covariance.shrinkage)
    negated = 2 * sparse.diags_array(whitener.diagonal()) - whitener
    precisions = whitener.power(2).sum(axis=0)
    # At S = 1 / D, the knockoffs of correlated columns would be nearly collinear with them.
    fractions = 0.6 + 0.4 * np.minimum(1 / (precisions * covariance.shrinkage), 1)
    diagonal, slack = fractions / precisions, np.sqrt(2 * precisions * (1 / fractions - 1))

    def mix_noise(noise: Floats, rng: np.random.Generator) -> Floats:
        mixed = noise @ negated + rng.permuted(noise, axis=0) * slack
        mixed += rng.standard_normal((len(noise), len(covariance.factors))) @ covariance.factors
        return np.asarray(mixed * diagonal)

    return diagonal, mix_noise


def maximise_entropy(precision: Floats) -> Floats:
    """Return the s that maximises sum(log s) + log det(2 inv(precision) - diag(s)).

    These knockoffs are the hardest to reconstruct from the other columns (Spector and Janson 2022).
    The solver is Newton's method with backtracking.
    """

    def compute_entropy(diagonal: Floats) -> float:
        if diagonal.min() <= 0:
            return -np.inf
        try:
            factor = np.linalg.cholesky(np.diag(2 / diagonal) - precision)
        except np.linalg.LinAlgError:
            return -np.inf
        return float(2 * np.log(diagonal * factor.diagonal()).sum())

    # Gershgorin's theorem makes this feasible.
    diagonal: Floats = 1 / np.abs(precision).sum(axis=1)
    entropy = compute_entropy(diagonal)
    for _ in range(_MAX_NEWTON_STEPS):
        roots = np.sqrt(diagonal)
        identity = np.eye(len(roots))
        inverse = 2 * np.linalg.inv(2 * identity - precision * np.outer(roots, roots)) - identity
        gradient = 1 - inverse.diagonal()
        step = np.linalg.solve(identity + np.square(inverse), gradient)
        if gradient @ step < 1e-3 * len(step):
            break
        while (improved := compute_entropy(diagonal * (1 + step))) < entropy:
            step /= 2
        diagonal, entropy = diagonal * (1 + step), improved
    return diagonal
