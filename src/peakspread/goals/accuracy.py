"""The usual goal: get as many rows right as possible from few labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count

import numpy as np

from peakspread.goals.advice import advise
from peakspread.goals.coverage import remaining_rows, typical_rows
from peakspread.goals.facility_location import greedy_cover
from peakspread.goals.goal import Advice, first_new
from peakspread.model.learner import Fit
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import margins
from peakspread.numerics.sampling import spread_rows

TYPICAL_EVERY = 3  # picks. Doubt alone would never find a class that has no label yet
N_SCORED = 2000  # rows are scored in each round
N_DOUBTFUL = 1200  # of those are the candidates
MAX_LABELS = 2000  # that the picks keep away from
MIN_COMPONENT = 0.02  # of the table


@dataclass(frozen=True, eq=False)
class AccuracyGoal:
    """Asks first about classes and regions without a label, and then about doubtful and typical rows."""

    fit: Fit

    def next_rows(self, n: int, excluded: Array) -> Array:
        # A class that has only a name may not be in the table, so at least half of the rows go on as usual.
        sought = _rows_of_unlabeled_classes(self.fit, excluded)[: (n + 1) // 2]
        excluded = np.append(excluded, sought)
        n -= len(sought)

        structure = self.fit.structure
        doubt = 1 - self.fit.labeling.confidence[structure.landmarks.rows]
        unreached = _unreached_clusters(self.fit)
        typical = typical_rows(structure, doubt, np.append(self.fit.training.clusters, unreached), excluded)
        doubtful = _doubtful_rows(self.fit, n, excluded)
        # The turns go on from the rows already asked, so that a caller who asks for one at a time gets both
        # kinds.
        mixed = _in_turns(typical, doubtful, first_turn=len(excluded))
        rows = chain(structure.centers[unreached].tolist(), mixed, remaining_rows(structure, doubt))
        return np.append(sought, first_new(n, rows, excluded))

    @cached_property
    def advice(self) -> Advice | None:
        return advise(self.fit)


def _in_turns(typical: Iterator[int], doubtful: Iterator[int], first_turn: int) -> Iterator[int]:
    """Take a typical row on every third turn, and a doubtful one on the others, while either kind lasts."""
    for turn in count(first_turn):
        preferred = chain(doubtful, typical) if turn % TYPICAL_EVERY else chain(typical, doubtful)
        row = next(preferred, None)
        if row is None:
            return
        yield row


def _rows_of_unlabeled_classes(fit: Fit, excluded: Array) -> Array:
    """For each class that has only a name, the surest row that is given it. Larger classes come first."""
    classes, confidence, _ = fit.labeling
    only_named = fit.evidence.known[fit.evidence.label_counts == 0]
    rows = np.setdiff1d(np.flatnonzero(np.isin(classes, only_named)), excluded)
    rows = rows[np.argsort(-confidence[rows], stable=True)]
    _, surest, sizes = np.unique(classes[rows], return_index=True, return_counts=True)
    return np.asarray(rows[surest[np.argsort(-sizes, stable=True)]])


def _unreached_clusters(fit: Fit) -> Array:
    """The largest cluster of each sizable component of the graph that has no label, the largest first."""
    structure = fit.structure
    sizes = structure.cluster_sizes
    is_unreached = ~structure.reached_from(fit.training.clusters)
    shares = np.bincount(structure.components, sizes * is_unreached) / sizes.sum()
    largest_first = np.argsort(-shares, stable=True)[: np.count_nonzero(shares >= MIN_COMPONENT)]
    return np.array([np.argmax(sizes * (structure.components == one)) for one in largest_first], np.int64)


def _doubtful_rows(fit: Fit, n: int, excluded: Array) -> Iterator[int]:
    """Yield rows whose best two classes lie close, and that stand for many such rows far from any label."""
    structure = fit.structure
    # Draw a new sample each round, in which the classes that are given to few rows get more than their share.
    classes = fit.labeling.codes
    arrival = np.random.default_rng(len(excluded)).exponential(np.sqrt(np.bincount(classes))[classes])
    arrival[excluded] = np.inf
    n_scored = min(N_SCORED, int(np.count_nonzero(arrival < np.inf)))
    has_coordinates = structure.design is not None
    if not (n_scored and has_coordinates):
        return
    if fit.training.n_classes == 1:  # typical rows may all be of that class, and chance finds another
        yield from np.argsort(arrival)[:n_scored].tolist()
        return
    scored = np.sort(np.argpartition(arrival, n_scored - 1)[:n_scored])
    doubt = np.float32(1 + 1e-6) - margins(fit.fitted.ensemble.in_blocks(structure.pool_rows(scored)))
    most_doubtful = np.argsort(-doubt, stable=True)[: max(N_DOUBTFUL, 2 * n)]
    candidates = scored[most_doubtful]
    doubt = doubt[most_doubtful]

    labeled = structure.landmarks.rows[fit.training.landmarks[spread_rows(len(fit.training), MAX_LABELS)]]
    points = _coordinates(fit, np.concatenate([candidates, labeled]))
    lengths = np.einsum("ij,ij->i", points, points)
    squared = lengths[: len(candidates), None] + lengths - 2 * points[: len(candidates)] @ points.T
    to_candidates, to_labels = np.hsplit(-np.sqrt(np.abs(squared)), [len(candidates)])
    for pick in greedy_cover(to_candidates, to_labels.max(axis=1), doubt, doubt):
        yield int(candidates[pick])


def _coordinates(fit: Fit, places: Array) -> Array:
    """Place pool rows by the graph's metric and by the learned one, side by side and at equal weight."""
    rows = fit.structure.pool_rows(places)
    relevance = fit.fitted.relevance
    learned = rows.design_matrix if relevance is None else rows.design_matrix * relevance
    centered = [view - view.mean(axis=0, dtype=float) for view in (rows.points, learned)]
    return np.hstack([view / (np.linalg.norm(view) or 1) for view in centered], dtype=np.float32)
