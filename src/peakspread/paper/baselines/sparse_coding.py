"""A graph whose edges are the coefficients that rebuild each point from a few of its neighbors."""

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from peakspread.numerics.arrays import Array, Sparse
from peakspread.numerics.threads import map_blocks
from peakspread.paper.baselines.knn_graph import edges, other_neighbors

TINY = 1e-9


def coding_graph(points: Array, n_parts: int, k: int, n_atoms: int) -> Sparse:
    """Return (|C| + |C|ᵀ) / 2, where row i of C codes point i over the `k` nearest in its k-means part."""
    with threadpool_limits(1, "openmp"):  # on several threads the sums, and so the parts, vary by run
        part = KMeans(min(n_parts, len(points)), n_init=3, random_state=0).fit_predict(points)
    members = [np.flatnonzero(part == code) for code in np.unique(part)]
    codes = sparse.block_diag([_codes(points[rows], k, n_atoms) for rows in members], format="csr")
    place = np.argsort(np.concatenate(members))
    weights = sparse.csr_array(abs(codes))[place][:, place]
    return (weights + weights.T) / 2


def _codes(points: Array, k: int, n_atoms: int) -> Sparse:
    if len(points) == 1:
        return sparse.csr_array((1, 1))
    rows, squared = other_neighbors(points, k)

    def code(block: slice) -> Array:
        # Seen from the point, in units of its neighborhood, so that no origin or unit matters.
        offsets = (points[rows[block]] - points[block, None]) / np.sqrt(squared[block, -1:, None])
        return affine_pursuit(offsets, n_atoms)

    return edges(rows, np.vstack(map_blocks(code, len(points), 512, "Coding rows")))


def affine_pursuit(offsets: Array, n_atoms: int) -> Array:
    """Run orthogonal matching pursuit for many points: write (0, 1) with few of the atoms (offset, 1).

    `offsets` has shape (n_points, k, n_columns); the coefficients have shape (n_points, k).
    """
    n_points, k, n_columns = offsets.shape
    atoms = np.concatenate([offsets, np.ones((n_points, k, 1))], axis=2)
    lengths = np.linalg.norm(atoms, axis=2)
    each = np.arange(n_points)
    target = np.eye(n_columns + 1)[-1]
    residual = np.tile(target, (n_points, 1))
    picks = np.empty((n_points, 0), int)
    basis = atoms[:, :0]
    for size in range(1, 1 + min(n_atoms, k, n_columns + 1)):
        gains = np.abs(np.einsum("pkc,pc->pk", atoms, residual)) / lengths
        best = gains.argmax(axis=1)
        # A point that is already rebuilt takes a zero atom, which gets a zero coefficient.
        atom = atoms[each, best] * (gains[each, best] > np.sqrt(TINY))[:, None]
        picks = np.column_stack([picks, best])
        basis = np.concatenate([basis, atom[:, None]], axis=1)
        gram = basis @ basis.mT + TINY**1.5 * np.eye(size)
        fitted = np.linalg.solve(gram, basis[:, :, -1:])
        residual = target - (fitted * basis).sum(axis=1)
    coefficients = np.zeros((n_points, k))
    np.add.at(coefficients, (each[:, None], picks), fitted[:, :, 0])
    return coefficients
