"""Let the features settle what the spelling and the counts of the labels leave in doubt."""

from collections.abc import Callable
from functools import cache
from itertools import combinations

import numpy as np

from peakspread.labels.classes import two_cases
from peakspread.labels.labels import Labels
from peakspread.labels.markers import ambiguous
from peakspread.numerics.arrays import Array

Points = Callable[[Array], Array]  # of ascending rows, in the model's metric

_MOST_ROWS = 300  # of one kind; more would add little certainty
_FEWEST_MARKED = 20  # below this, chance explains anything
_DRAWS = 4


def settle_doubts(labels: Labels, points: Points) -> Labels:
    """Refuse a class that is a marker or is two classes, and clear a typo that is a class after all."""
    for code in labels.maybe_markers:
        if _is_marker(labels, code, points):
            name, count = labels.classes.tolist()[code], (labels.codes == code).sum()
            raise ambiguous(name, f"is on {count:,} rows that are scattered among those of the other classes")
    reach = cache(lambda: _reach(labels, points))
    for spellings in labels.maybe_two:
        for (name, rows), (other, other_rows) in combinations(spellings.items(), 2):
            if _distances(_some(rows), _some(other_rows), points).min() > reach():
                raise two_cases(name, other, "but their rows lie far apart")
    # A slip lies among the rows of the class that was meant. A row far from all others is something new.
    rest = np.flatnonzero(~np.isin(labels.codes, labels.typos)) if len(labels.typos) else labels.typos
    typos = [
        code
        for code in labels.typos
        if _distances(labels.rows[labels.codes == code], _some(labels.rows[rest]), points).min() <= reach()
    ]
    return labels._replace(typos=np.array(typos, np.int64), maybe_markers=(), maybe_two=())


def _is_marker(labels: Labels, code: int, points: Points) -> bool:
    """Whether the features tell the other classes from each other, but not from this one.

    Both are nearest-neighbor tests (Schilling 1986), which allow two standard errors for chance.
    """
    marked, others = labels.rows[labels.codes == code], _some(np.flatnonzero(labels.codes != code))
    codes, rows, n = labels.codes[others], labels.rows[others], len(others)
    if len(marked) < _FEWEST_MARKED or len(np.unique(codes)) < 2:
        return False
    among = _distances(rows, rows, points)
    n_peers = np.bincount(codes)[codes] - 1
    if (has_peers := n_peers > 0).any():
        agreement = (codes[among.argmin(axis=1)] == codes)[has_peers].mean()
        if not _beats_chance(agreement, n_peers[has_peers].mean() / (n - 1), has_peers.sum()):
            return False
    size = min(n, len(marked))
    drawn = _some(marked, _DRAWS * size)
    parts = np.array_split(_distances(rows, drawn, points), len(drawn) // size, axis=1)
    own = np.mean([among.min(axis=1) < part.min(axis=1) for part in parts])
    return not _beats_chance(own, (n - 1) / (n - 1 + size), n)


def _beats_chance(share: float, chance: float, n: int) -> bool:
    return bool(share > chance + 2 * np.sqrt(chance * (1 - chance) / n))


def _reach(labels: Labels, points: Points) -> float:
    """Twice the distance within which most labeled rows have another of their class."""
    some = _some(np.arange(len(labels.rows)))
    rows, codes = labels.rows[some], labels.codes[some]
    nearest = np.where(codes[:, None] == codes, _distances(rows, rows, points), np.inf).min(axis=1)
    nearest = nearest[np.isfinite(nearest)]
    return 2 * float(np.quantile(nearest, 0.8)) if len(nearest) else np.inf


def _distances(rows: Array, others: Array, points: Points) -> Array:
    """A row is infinitely far from itself."""
    both, places = np.unique(np.concatenate([rows, others]), return_inverse=True)
    found = np.asarray(points(both), np.float64)[places]
    first, second = np.split(found - found.mean(axis=0), [len(rows)])
    squared = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    return np.where(rows[:, None] == others, np.inf, np.sqrt(squared.clip(0)))


def _some(rows: Array, most: int = _MOST_ROWS) -> Array:
    return np.random.default_rng(0).choice(rows, min(most, len(rows)), replace=False)
