"""The training set: the labeled rows that the members learn from, placed in the table's structure."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from peakspread.errors import InputError
from peakspread.features import Features
from peakspread.model.examples import Examples
from peakspread.model.targets import Targets
from peakspread.numerics.arrays import Array
from peakspread.numerics.sampling import spread_rows
from peakspread.structure.placed_rows import PlacedRows
from peakspread.structure.structure import Structure
from peakspread.structure.views import unit_length

MAX_HELD_OUT_VALUES = 2**22  # held-out rows times classes


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """All that a member may learn from. Its classes are numbered from 0, as positions in `known`.

    The rows are the examples that are not audited. A class that has a name but no label gets one more row
    after them, a *stand-in*, so that members that cannot read names can give that class too.
    """

    structure: Structure
    rows: PlacedRows
    targets: Targets  # (n_rows, n_classes)
    landmarks: Array  # (n_rows,) each row's nearest landmark
    is_on_landmark: Array  # (n_rows,) the row is a labeled one that lies exactly on that landmark
    held_out: Array  # the ascending rows that every member must also predict as if they had no label
    n_labeled: int  # the rows that come before the stand-ins
    known: Array  # (n_classes,) the examples' number for each class that has a label or a name
    class_vectors: Array | None  # (n_classes, length) embedded names; a row of NaN where there is none
    centers: PlacedRows  # the clusters' centers, on which the members are compared

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def n_classes(self) -> int:
        return len(self.known)

    @property
    def clusters(self) -> Array:
        """Each row's cluster, of shape (n_rows,)."""
        return np.asarray(self.structure.clusters.of_row[self.landmarks])

    @cached_property
    def held_out_masses(self) -> Array:
        """The held-out rows' targets times their weights, of shape (n_held_out, n_classes)."""
        return self.targets.masses(self.held_out)

    def without_stand_ins(self) -> "TrainingSet":
        if self.n_labeled == len(self):
            return self
        labeled = slice(self.n_labeled)
        return replace(
            self,
            rows=self.rows[labeled],
            targets=self.targets[labeled],
            landmarks=self.landmarks[labeled],
            is_on_landmark=self.is_on_landmark[labeled],
        )


def make_training_set(structure: Structure, examples: Examples) -> TrainingSet:
    """Take the examples that are not audited, in their order, and add the stand-ins."""
    labeled = examples.take(np.flatnonzero(~examples.audited))
    labeled_classes = np.flatnonzero(labeled.targets.class_masses)
    known = np.union1d(labeled_classes, examples.named_classes())
    if not len(known):
        raise InputError("There is no label to learn from: audited rows only measure. Label some other rows.")
    features = labeled.features
    places = labeled.places
    targets = labeled.targets
    only_named = np.setdiff1d(known, labeled_classes)
    if len(only_named):
        stand_ins = _stand_ins(structure, examples, only_named)
        features = Features.concatenate([features, structure.pool[stand_ins]])
        places = np.append(places, stand_ins)
        targets = targets.followed_by(Targets.of_classes(only_named, examples.n_classes))
    targets = targets.among(known)

    sampled = structure.landmarks.sampled
    is_on_landmark = sampled.take(np.searchsorted(sampled, places), mode="clip") == places
    is_on_landmark[len(labeled.targets) :] = False
    # A class's only label cannot be held out: without it, the class is unknown.
    has_peer = np.flatnonzero(targets.class_counts[targets.classes] > 1)
    return TrainingSet(
        structure=structure,
        rows=structure.place(features),
        targets=targets,
        landmarks=structure.nearest_landmarks(features, places),
        is_on_landmark=is_on_landmark,
        held_out=has_peer[spread_rows(len(has_peer), MAX_HELD_OUT_VALUES // len(known))],
        n_labeled=len(labeled.targets),
        known=known,
        class_vectors=None if examples.class_vectors is None else examples.class_vectors[known],
        centers=structure.pool_rows(structure.centers),
    )


def _stand_ins(structure: Structure, examples: Examples, classes: Array) -> Array:
    """For each of these named `classes`, the pool position of the row that most plainly prefers its name."""
    assert examples.class_vectors is not None
    assert structure.pool.named_embedding is not None
    graph = structure.embedding_graph(structure.pool.named_embedding)
    named = examples.named_classes()
    names = graph.of_names(examples.class_vectors[named])
    cosines = unit_length(graph.landmarks.coordinates) @ names.coordinates.T  # (n_landmarks, n_named)
    to_own_name = cosines[:, np.searchsorted(named, classes)]
    shortfall = cosines.max(axis=1, keepdims=True) - to_own_name
    return np.asarray(structure.landmarks.rows[(to_own_name - shortfall).argmax(axis=0)])
