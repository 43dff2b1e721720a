"""Fit the members, stack them, and return from the cells to the landmarks."""

import numpy as np

from peakspread.stages.arrays import Array
from peakspread.stages.assignment import Posterior
from peakspread.stages.examples import Seeds
from peakspread.stages.members import fit_members
from peakspread.stages.probabilities import match_proportions, normalized
from peakspread.stages.sampling import spread_rows
from peakspread.stages.smoothing import smooth
from peakspread.stages.stacking import stack
from peakspread.stages.structure import Structure
from peakspread.stages.threads import map_blocks


def fit_ensemble(structure: Structure, seeds: Seeds, class_prior: Array | None) -> tuple[Posterior, Array]:
    """Return the landmarks' uncalibrated result, and each label's as if it had not been given."""
    n_labels, cell_of = len(seeds.codes), structure.cells.of_row
    isolated = ~structure.reached_from(seeds.cells)[cell_of]
    if len(seeds.class_counts) == 1:
        return Posterior(np.ones((len(cell_of), 1), np.float32), isolated), np.ones((n_labels, 1), np.float32)
    stacked = stack(fit_members(structure, seeds), structure, seeds)
    probabilities = normalized(smooth(structure.walk, stacked.of_cells.take(cell_of, axis=0), seeds))
    if class_prior is not None:
        sample = spread_rows(len(probabilities), 5000)
        match_proportions(probabilities, sample, structure.landmarks.counts[sample], class_prior)
    held_out = map_blocks(lambda some: stacked.held_out(np.arange(some.start, some.stop)), n_labels, 4096)
    return Posterior(probabilities, isolated), np.concatenate(held_out)
