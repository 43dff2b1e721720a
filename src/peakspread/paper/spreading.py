"""Solve (diag(d) − W) U = Y, the linear system behind every kind of label spreading."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu

from peakspread.numerics.arrays import Array, Matrix, Sparse
from peakspread.numerics.threads import map_blocks

Solver = Callable[[Array], Array]  # from Y to U, both (n_nodes, n_columns)

COLUMNS = 16  # right-hand sides solved together, on one thread
MAX_STEPS = 2000


def spreader(diagonal: Array, weights: Matrix, tolerance: float = 1e-5) -> Solver:
    """Prepare to solve with a symmetric, non-negative W that leaves the system positive definite.

    U falls exponentially with the distance from a label, and a class is read from its ratios. So
    every method here is accurate relative to each node's own values, not just to the largest.
    A dense `weights` is overwritten.
    """
    if not sparse.issparse(weights):
        system = np.negative(weights, out=weights)
        system[np.diag_indices_from(system)] += diagonal
        factor = linalg.cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
        return partial(linalg.cho_solve, factor, check_finite=False)
    system = sparse.csr_array(sparse.diags_array(diagonal) - weights, dtype=np.float64)
    solve: Solver
    if _factors_cheaply(system):
        solve = splu(system.T, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}).solve
    else:
        solve = partial(_conjugate_gradients, system, tolerance)
    return partial(_solve_by_blocks, solve)


def _solve_by_blocks(solve: Solver, sources: Array) -> Array:
    def solve_block(block: slice) -> Array:
        return solve(sources[:, block].astype(np.float64))

    return np.hstack(map_blocks(solve_block, sources.shape[1], COLUMNS))


def _factors_cheaply(system: Sparse) -> bool:
    """Tell whether sparse LU costs about as little as conjugate gradients.

    In breadth-first order a cut through the graph is as wide as the band: about √n in a plane, but
    most of n in many dimensions. LU fills in a dense block for each cut, at about band³ operations.
    Gradients need a few products for each of the n / band layers that a label must cross.
    """
    place = np.argsort(reverse_cuthill_mckee(system, symmetric_mode=True))
    earliest_neighbor = np.minimum.reduceat(place[system.indices], system.indptr[:-1])
    band = 1.0 + (place - earliest_neighbor).max()
    return bool(band**3 < 200 * system.nnz * len(place) / band)


def _conjugate_gradients(system: Sparse, tolerance: float, residual: Array) -> Array:
    """Run Jacobi-preconditioned conjugate gradients on all columns at once."""
    diagonal = system.diagonal()[:, None]
    solution = np.zeros_like(residual, order="C")
    direction = np.zeros_like(residual, order="C")
    residual = np.ascontiguousarray(residual)
    ones = np.ones(residual.shape[1])
    energy = ones
    for step in range(MAX_STEPS):
        correction = residual / diagonal
        if step % 4 == 0 and (np.abs(correction) @ ones <= tolerance * (np.abs(solution) @ ones)).all():
            break
        previous = energy
        energy = np.einsum("ij,ij->j", residual, correction)
        if not energy.any():
            break  # what is left is too small to square
        direction *= _ratio(energy, previous)
        direction += correction
        image = system @ direction
        length = _ratio(energy, np.einsum("ij,ij->j", direction, image))
        solution += np.multiply(direction, length, out=correction)
        residual -= np.multiply(image, length, out=image)
    else:
        warnings.warn(
            f"Label spreading had not settled after {MAX_STEPS} steps.", RuntimeWarning, stacklevel=1
        )
    return solution


def _ratio(above: Array, below: Array) -> Array:
    """Divide, with 0 for the columns that are already solved."""
    return np.asarray(np.divide(above, below, out=np.zeros_like(above), where=below > 0))
