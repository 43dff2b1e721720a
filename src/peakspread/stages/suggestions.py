"""Choose the rows whose labels would tell the most."""

import heapq

import numpy as np

from peakspread.stages.arrays import Array, Sparse
from peakspread.stages.assignment import Labeling
from peakspread.stages.members.diffusion import center_solver
from peakspread.stages.structure import Structure
from peakspread.stages.structure.graph import Graph

MAX_CELLS = 2500
SHIFT = 3e-3  # so a label counts for a few hundred steps around it


def suggest_rows(
    structure: Structure,
    n: int,
    excluded: Array,
    labeled_cells: Array,
    labeling: Labeling | None,
) -> Array:
    """Return up to `n` rows of the pool, best first: centers, then other landmarks, then any others."""
    landmarks, cell_of = structure.landmarks, structure.cells.of_row
    doubt = np.zeros(len(cell_of))
    if labeling is not None:
        doubt = 1 - labeling.confidence[landmarks.rows]
    cell_doubt = np.bincount(cell_of, landmarks.counts * doubt) / structure.cell_sizes
    urgency = cell_doubt + 0.1 * np.average(cell_doubt, weights=structure.cell_sizes) + 1e-9
    centers = landmarks.rows[structure.cells.centers]
    done = np.union1d(labeled_cells, np.flatnonzero(np.isin(centers, excluded)))
    rows = centers[_covering_cells(structure, n, done, urgency)]

    def then(more: Array) -> Array:
        return np.concatenate([rows, more[~np.isin(more, np.concatenate([rows, excluded]))]])

    if len(rows) < n:
        rows = then(landmarks.rows[_cell_by_cell(cell_of, doubt)])
    if len(rows) < n:
        rows = then(np.arange(min(len(structure.pool), n + len(excluded))))
    return rows[:n]


def _covering_cells(structure: Structure, n: int, labeled_cells: Array, urgency: Array) -> Array:
    """Pick cells greedily, so that every cell is closely tied to a picked or labeled one."""
    cells = np.sort(np.argsort(-structure.cell_sizes, stable=True)[:MAX_CELLS])
    ties = np.asarray(sum(_ties(links, cells) for links, _ in structure.center_graphs), np.float32)
    # The square root gives a small class more of a say than its size would.
    weights, urgency = np.sqrt(structure.cell_sizes[cells], dtype=np.float32), urgency[cells]
    labeled = np.isin(cells, labeled_cells)
    covered = ties[labeled].max(axis=0, initial=0)

    def loss(cell: int) -> float:
        return float(-urgency[cell] * (np.maximum(ties[cell] - covered, 0) @ weights))

    # A cell's gain only falls as others are picked, so only the leader needs measuring again.
    queue = sorted((loss(cell), cell) for cell in np.flatnonzero(~labeled).tolist())
    picked: list[int] = []
    while queue and len(picked) < n:
        _, cell = heapq.heappop(queue)
        if queue and (entry := (loss(cell), cell)) > queue[0]:
            heapq.heappush(queue, entry)
        else:
            picked.append(cell)
            covered = np.maximum(covered, ties[cell])
    return cells[picked]


def _ties(links: Sparse, cells: Array) -> Array:
    """How well a label in one cell would reach another, from 0 to 1."""
    green = center_solver(Graph(links, SHIFT), cells)(np.eye(len(cells)))
    scale = green.diagonal() ** -0.5
    return np.asarray(np.maximum(green * scale * scale[:, None], 1e-20))


def _cell_by_cell(cell_of: Array, doubt: Array) -> Array:
    """Order the landmarks so that each cell offers its most doubtful one before any offers its second."""
    order = np.lexsort((-doubt, cell_of))
    turn = np.arange(len(order)) - np.searchsorted(cell_of[order], cell_of[order])
    return np.asarray(order[np.lexsort((-doubt[order], turn))])
