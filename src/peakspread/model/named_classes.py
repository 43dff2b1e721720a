"""Classes that have a name and no label yet: give each a stand-in, and look for rows to label."""

import numpy as np

from peakspread.model.assignment import Labeling
from peakspread.model.examples import Examples
from peakspread.numerics.arrays import Array
from peakspread.structure.embedding_graph import unit_length
from peakspread.structure.structure import Structure


def named_codes(examples: Examples) -> Array:
    if examples.class_vectors is None:
        return np.empty(0, np.int64)
    return np.flatnonzero(~np.isnan(examples.class_vectors[:, 0]))


def stand_ins(structure: Structure, examples: Examples, codes: Array) -> Array:
    """For each of these named classes, the pool position of the row that most plainly prefers its name.

    As a seed it lets members that know no names give the class. An only seed is never tested.
    """
    graph, vectors, named = structure.embedding_graph, examples.class_vectors, named_codes(examples)
    assert vectors is not None
    cosines = unit_length(graph.landmarks.coordinates) @ graph.of_names(vectors[named]).coordinates.T
    own = cosines[:, np.searchsorted(named, codes)]
    return np.asarray(structure.landmarks.rows[(2 * own - cosines.max(axis=1, keepdims=True)).argmax(axis=0)])


def likeliest_rows(labeling: Labeling, codes: Array, excluded: Array) -> Array:
    """For each class of `codes` that any row is given, the surest such row. Larger classes come first."""
    rows = np.setdiff1d(np.flatnonzero(np.isin(labeling.codes, codes)), excluded)
    rows = rows[np.argsort(-labeling.confidence[rows], stable=True)]
    _, firsts, sizes = np.unique(labeling.codes[rows], return_index=True, return_counts=True)
    return np.asarray(rows[firsts[np.argsort(-sizes, stable=True)]])
