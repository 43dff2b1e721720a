"""Members with flat boundaries, for classes that are clouds with no gap between them."""

import numpy as np
from scipy import sparse

from peakspread.stages.arrays import Array
from peakspread.stages.examples import Seeds
from peakspread.stages.members.member import Prediction, typical_lead
from peakspread.stages.probabilities import softmax
from peakspread.stages.structure import Structure

EM_STEPS = 4
SHRINKAGE = 0.05
RIDGE = 0.5


def fit_gaussian_mixture(
    structure: Structure, seeds: Seeds, earlier: dict[str, Prediction]
) -> dict[str, Prediction]:
    """Fit a tied Gaussian mixture to the cells, by a few steps of EM from the diffusion's classes."""
    means, n_rows = structure.cell_means, structure.cell_sizes.sum()
    if not means.shape[1]:
        return {}
    given = 1e-3 * seeds.tally(seeds.cells, len(means))  # keeps every class alive
    identity = np.eye(means.shape[1])
    least = 1e-5 * structure.scatter.trace() / n_rows + 1e-30  # covers rounding in the scatter
    start = earlier["mutual diffusion"].of_cells
    shares = start == start.max(axis=1, keepdims=True)
    for _ in range(EM_STEPS):
        masses = shares * structure.cell_sizes[:, None] + given
        sizes = np.einsum("ij->j", masses)
        centers = means.T @ masses / sizes
        within = (structure.scatter - (centers * sizes) @ centers.T) / n_rows
        within += (SHRINKAGE * abs(within.trace()) / len(within) + least) * identity
        slopes = np.linalg.solve(within, centers)
        offsets = np.log(sizes) - np.einsum("ij,ij->j", centers, slopes) / 2
        shares = softmax(means @ slopes + offsets)
    # One label hardly moves a cloud that is fitted to all the rows, so none needs to be held out.
    points = structure.landmarks.points
    return {
        "gaussian mixture": Prediction(
            shares, lambda which: softmax(points[seeds.landmarks[which]] @ slopes + offsets)
        )
    }


def fit_ridge(structure: Structure, seeds: Seeds, _: dict[str, Prediction]) -> dict[str, Prediction]:
    """Regress the classes on the labeled points alone, for data whose clusters mislead."""
    means, n_rows = structure.cell_means, structure.cell_sizes.sum()
    if not means.shape[1]:
        return {}
    center = structure.cell_sizes @ means / n_rows
    radius = np.sqrt(max(structure.scatter.trace() / n_rows - center @ center, 1e-12))

    def features(points: Array) -> Array:
        return np.hstack([(points - center) / radius, np.ones((len(points), 1))])

    labeled, place = np.unique(seeds.landmarks, return_inverse=True)
    design = features(structure.landmarks.points[labeled])
    gram = (design.T * np.bincount(place)) @ design + RIDGE * np.eye(design.shape[1])
    influence = design @ np.linalg.inv(gram)
    slopes, leverage = (
        (sparse.coo_array((np.ones(len(place)), (seeds.codes, place))) @ influence).T,
        np.einsum("ij,ij->i", design, influence),
    )
    scores = features(means) @ slopes
    power = 2 / typical_lead(scores)

    def held_out(which: Array) -> Array:
        own = leverage[place[which], None]
        return softmax(power * (design[place[which]] @ slopes - own * seeds.one_hot(which)) / (1 - own))

    return {"ridge": Prediction(softmax(power * scores), held_out)}
