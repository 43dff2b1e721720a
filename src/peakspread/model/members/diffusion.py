"""Spread the labels over a center graph: solve ((1 + ε)D − W)U = Y for two choices of the sources Y."""

import numpy as np
from scipy import linalg, sparse

from peakspread.errors import InputError
from peakspread.model.examples import Seeds
from peakspread.model.members.member import Lesson, Member
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import softmax, typical_lead
from peakspread.numerics.threads import map_blocks
from peakspread.structure.graph import Graph, laplacian_factor
from peakspread.structure.structure import Structure

LABEL_NOISE = 0.1  # how loosely kernel ridge follows a label
CONTRAST = 4  # the least power to which potentials are raised to give probabilities
MAX_REACHED = 6000
SOURCE_STEPS = 3
GRAPHS, KINDS = ("density", "mutual"), ("diffusion", "kernel ridge")


def fit_diffusions(lesson: Lesson) -> dict[str, Member]:
    """Poisson-style diffusion (Calder et al. 2020) and graph kernel ridge, on each center graph."""
    structure, seeds = lesson.structure, lesson.seeds
    reached = structure.reached_from(seeds.cells)
    if reached.sum() > MAX_REACHED:
        raise InputError(
            f"The graph falls into more than {MAX_REACHED:,} separate labeled groups. "
            "Give it more links, or label its parts one at a time."
        )
    graphs, cells, stand_in = structure.center_graphs, np.flatnonzero(reached), _stand_ins(structure, reached)
    diffused = _diffused_sources(structure, seeds)[cells]

    def solve(some: slice) -> list[Member]:
        return [
            one
            for graph in graphs[some]
            for one in solve_graph(graph, seeds, lesson.checked, diffused, cells, stand_in)
        ]

    # A thread for each graph, unless their tables are so large that memory matters more.
    parts = map_blocks(solve, len(graphs), 1 if diffused.size < 500_000 else len(graphs))
    names = [f"{graph} {kind}" for graph in GRAPHS[: len(graphs)] for kind in KINDS]
    return dict(zip(names, (one for part in parts for one in part), strict=True))


def solve_graph(
    graph: Graph, seeds: Seeds, checked: Array, diffused: Array, reached: Array, stand_in: Array
) -> list[Member]:
    """Return a member of each of `KINDS`. Cell i takes the result of cell `reached[stand_in[i]]`."""
    labeled, place = np.unique(stand_in[seeds.cells], return_inverse=True)
    counts = seeds.tally(place, len(labeled))
    impulses = np.zeros((len(reached), len(labeled)))
    impulses[labeled, np.arange(len(labeled))] = 1
    # `green` is what a unit source at each labeled cell puts on every cell.
    sources = np.hstack([impulses, diffused])
    potentials = linalg.cho_solve((laplacian_factor(graph, reached), True), sources, check_finite=False)
    green, diffusion = np.hsplit(potentials, [len(labeled)])
    among_labels = green[labeled]
    own = among_labels.diagonal()

    def member(potentials: Array, held_out: Array) -> Member:
        logs = _log(potentials)
        power = CONTRAST / min(1, typical_lead(logs))
        return Member(softmax(power * logs)[stand_in], softmax(power * _log(held_out)))

    # Diffusion: each class has one unit of source in all, however many labels it has.
    at, own_class = place[checked], seeds.one_hot(checked)
    others = (among_labels @ counts)[at] - own[at, None] * own_class
    diffusion_without = others / np.maximum(seeds.class_counts - own_class, 1)

    # Kernel ridge: the sources that reproduce the labels, so a class spreads as far as its labels do.
    # Its leave-one-out result has a closed form.
    sizes = np.bincount(place)
    noise, targets = LABEL_NOISE * own, counts / sizes[:, None]
    scales = np.outer(own**-0.5, own**-0.5)  # `own` spans many orders of magnitude
    inverse = scales * np.linalg.inv(scales * (among_labels + np.diag(noise / sizes)))
    sources = inverse @ targets
    without_cell = targets - sources / inverse.diagonal()[:, None]
    worth = noise / (1 / inverse.diagonal() - noise / sizes)  # of that prediction, counted in labels
    ridge_without = worth[at, None] * without_cell[at] + counts[at] - own_class
    return [member(diffusion, diffusion_without), member(green @ sources, ridge_without)]


def _log(potentials: Array) -> Array:
    return np.asarray(np.log(np.maximum(potentials, 1e-200)))


def _diffused_sources(structure: Structure, seeds: Seeds) -> Array:
    """Each class's unit of source, by cell. It walks a few steps first, as a label's cell may be mixed."""
    n_classes, n_cells, cell_of = len(seeds.class_counts), len(structure.parts), structure.cells.of_row
    ones = np.ones(len(seeds.codes), np.float32)
    mass = sparse.csr_array(
        (ones, (seeds.codes.astype(np.int32), seeds.landmarks)), (n_classes, len(cell_of))
    )
    for _ in range(SOURCE_STEPS):
        mass = mass @ structure.walk
    walked = sparse.csr_array((mass.data, cell_of[mass.indices], mass.indptr), (n_classes, n_cells))
    sources = walked.toarray().T + 1e-3 * seeds.tally(seeds.cells, n_cells)  # some have nowhere to go
    return np.asarray(sources / sources.sum(axis=0))


def _stand_ins(structure: Structure, reached: Array) -> Array:
    """For each cell, the reached cell whose result it takes: itself, or else the nearest or the largest."""
    stand_in, means = np.cumsum(reached) - 1, structure.cell_means
    if not means.shape[1]:
        stand_in[~reached] = structure.cell_sizes[reached].argmax()
    elif not reached.all():
        known = means[reached].astype(np.float64)
        stand_in[~reached] = (np.square(known).sum(axis=1) - 2 * means[~reached] @ known.T).argmin(axis=1)
    return np.asarray(stand_in)
