"""The design and target matrices of the penalised linear methods."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...core.arrays import Floats, Ints
from ..core.copies import find_first_copies
from ..core.covariates import build_basis, residualise_columns
from ..core.design import Design, format_levels_note, standardise_columns
from ..core.parameters import check_count
from ..core.problem import Problem


@dataclass(frozen=True)
class Inputs:
    design: Design
    columns: Floats
    """Shape (m, n), standardised, with the covariates then partialled out."""
    outputs: Floats
    """Shape (outputs, n): the standardised target, or indicators of the classes (one for two)."""
    note: str
    """The note on levels that `max_levels` omitted, or an empty string."""
    basis: Floats | None
    """Shape (n, rank): the covariates."""
    covariate_fit: Floats | None = None
    """What `residualize_outputs` subtracted from `outputs`."""

    @classmethod
    def from_problem(
        cls, problem: Problem, max_levels: int | None, *, copies: bool = False
    ) -> Self:
        """Encode `problem`. Unless `copies` is true, a copy of an earlier column becomes 0.

        The L1 objective is the same for any split of a coefficient among copies, so rounding error
        would choose between them.
        """
        check_count("max_levels", max_levels, optional=True)
        design = Design.fit(problem.table, max_levels)
        columns = design.transform(problem.table).T
        if not copies:
            columns[find_first_copies(columns) != np.arange(len(columns))] = 0
        if problem.n_classes:
            outputs = problem.encode_outputs().T[problem.priors > 0]
            outputs = outputs[1:] if len(outputs) == 2 else outputs
        else:
            outputs = standardise_columns(problem.encode_outputs()).T
        basis = None if problem.covariates is None else build_basis(problem.covariates)
        if basis is not None:
            columns = np.ascontiguousarray(residualise_columns(columns.T, basis).T)
        return cls(design, columns, outputs, format_levels_note(problem.table, max_levels), basis)

    def residualize_outputs(self) -> Self:
        """For least squares, residuals on both sides equal a fit with unpenalised covariates."""
        if self.basis is None:
            return self
        residuals = residualise_columns(self.outputs.T, self.basis).T.copy()
        # Unrounded, equal values would differ by an error that depends on the target.
        return replace(self, outputs=residuals, covariate_fit=(self.outputs - residuals).round(12))

    def restore_covariate_fit(self, predicted: Floats, rows: Ints) -> Floats:
        """Return predictions of the target from (outputs, rows) predictions of `outputs`."""
        return predicted if self.covariate_fit is None else predicted + self.covariate_fit[:, rows]


def expand_to_classes(outputs: Floats, problem: Problem) -> Floats:
    """Return a column for each class, from (rows, outputs) predictions of the class indicators."""
    by_class = np.zeros((len(outputs), problem.n_classes))
    by_class[:, problem.priors > 0] = (
        np.hstack((1 - outputs, outputs)) if outputs.shape[1] == 1 else outputs
    )
    return by_class
