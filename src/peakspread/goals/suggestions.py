"""Choose the rows whose labels would tell the most."""

import heapq
from collections.abc import Iterator
from itertools import chain, count, islice

import numpy as np

from peakspread.model.assignment import Labeling
from peakspread.model.ensemble import Stacked
from peakspread.model.examples import Seeds
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import leads
from peakspread.numerics.sampling import spread_rows
from peakspread.structure.structure import Structure

TYPICAL_EVERY = 3  # doubt alone would never find a class that has no label yet
N_SCORED, N_DOUBTFUL = 2000, 1200
MAX_LABELS = 2000
LEAST_PART = 0.02  # of the table


def first_rows(structure: Structure, n: int, excluded: Array) -> Array:
    """With no labels yet, return up to `n` typical rows of the pool that between them cover it."""
    doubt = np.zeros(len(structure.landmarks.rows))
    return _take(
        n, chain(_typical(structure, doubt, excluded[:0], excluded), _others(structure, doubt)), excluded
    )


def next_rows(
    structure: Structure, stacked: Stacked, labeling: Labeling, seeds: Seeds, n: int, excluded: Array
) -> Array:
    """Return up to `n` pool rows: doubtful and varied ones, mixed with typical ones of bare regions."""
    doubt = 1 - labeling.confidence[structure.landmarks.rows]
    unreached = _unreached(structure, seeds)
    typical = _typical(structure, doubt, np.append(seeds.cells, unreached), excluded)
    doubtful = _doubtful(structure, stacked, labeling.codes, seeds, n, excluded)

    def in_turn() -> Iterator[int]:
        for turn in count(len(excluded)):  # so that a caller who asks for one at a time gets both kinds
            both = chain(doubtful, typical) if turn % TYPICAL_EVERY else chain(typical, doubtful)
            if (row := next(both, None)) is None:
                return
            yield row

    return _take(
        n, chain(structure.centers[unreached].tolist(), in_turn(), _others(structure, doubt)), excluded
    )


def _take(n: int, rows: Iterator[int], excluded: Array) -> Array:
    seen = set(excluded.tolist())

    def new() -> Iterator[int]:
        for row in rows:
            if row not in seen:
                seen.add(row)
                yield row

    return np.fromiter(islice(new(), n), np.int64)


def _unreached(structure: Structure, seeds: Seeds) -> Array:
    """The largest cell of each sizable part of the graph that holds no label, the largest part first."""
    sizes, parts = structure.cell_sizes, structure.parts
    shares = np.bincount(parts, sizes * ~structure.reached_from(seeds.cells)) / sizes.sum()
    largest = np.argsort(-shares, stable=True)[: np.count_nonzero(shares >= LEAST_PART)]
    return np.array([np.argmax(sizes * (parts == part)) for part in largest], np.int64)


def _typical(structure: Structure, doubt: Array, labeled_cells: Array, excluded: Array) -> Iterator[int]:
    """Yield centers, so that every cell is closely tied through the graphs to a picked or labeled one."""
    sizes, (cells, ties) = structure.cell_sizes, structure.ties
    cell_doubt = np.bincount(structure.cells.of_row, structure.landmarks.counts * doubt) / sizes
    urgency = cell_doubt + 0.1 * np.average(cell_doubt, weights=sizes) + 1e-9
    centers = structure.centers[cells]
    done = np.isin(cells, labeled_cells) | np.isin(centers, excluded)
    # The square root gives a small class more of a say than its size would.
    weights = np.sqrt(sizes[cells], dtype=np.float32)
    for pick in cover(ties, ties[done].max(axis=0, initial=0), weights, urgency[cells]):
        if not done[pick]:
            yield int(centers[pick])


def _doubtful(
    structure: Structure, stacked: Stacked, codes: Array, seeds: Seeds, n: int, excluded: Array
) -> Iterator[int]:
    """Yield rows whose two best classes lie close, and that stand for many such rows far from any label."""
    # A new sample each round, in which the classes that are given to few rows get more than their share.
    waits = np.random.default_rng(len(excluded)).exponential(np.sqrt(np.bincount(codes))[codes])
    waits[excluded] = np.inf
    size = min(N_SCORED, int(np.count_nonzero(waits < np.inf)))
    if not size or structure.design is None:  # which has no coordinates
        return
    if len(seeds.class_counts) == 1:  # typical rows may all be of that class, and chance finds another
        yield from np.argsort(waits)[:size].tolist()
        return
    rows = np.sort(np.argpartition(waits, size - 1)[:size])
    doubt = np.float32(1 + 1e-6) - leads(stacked.probabilities(structure, rows))
    kept = np.argsort(-doubt, stable=True)[: max(N_DOUBTFUL, 2 * n)]
    rows, doubt = rows[kept], doubt[kept]
    labeled = structure.landmarks.rows[seeds.landmarks[spread_rows(len(seeds.codes), MAX_LABELS)]]
    points = _coordinates(structure, stacked, np.concatenate([rows, labeled]))
    norms = np.einsum("ij,ij->i", points, points)
    ties = -np.sqrt(np.abs(norms[: len(rows), None] + norms - 2 * points[: len(rows)] @ points.T))
    for pick in cover(ties[:, : len(rows)], ties[:, len(rows) :].max(axis=1), doubt, doubt):
        yield int(rows[pick])


def _coordinates(structure: Structure, stacked: Stacked, places: Array) -> Array:
    """Place rows by the graph's metric and the learned one, at equal weight."""
    rows = structure.rows(places)[0]
    parts = [part - part.mean(axis=0, dtype=float) for part in (rows.points, rows.design * stacked.relevance)]
    return np.hstack([part / (np.linalg.norm(part) or 1) for part in parts], dtype=np.float32)


def cover(ties: Array, covered: Array, weights: Array, urgency: Array) -> Iterator[int]:
    """Greedy facility location: yield the item that most raises every item's closest tie, and so on."""

    def loss(item: int) -> float:
        return float(-urgency[item] * (np.maximum(ties[item] - covered, 0) @ weights))

    # An item's gain only falls as others are picked, so only the leader needs measuring again.
    queue = sorted(zip((-urgency * (np.maximum(ties - covered, 0) @ weights)).tolist(), count()))
    while queue:
        _, item = heapq.heappop(queue)
        if queue and (entry := (loss(item), item)) > queue[0]:
            heapq.heappush(queue, entry)
        else:
            covered = np.maximum(covered, ties[item])
            yield item


def _others(structure: Structure, doubt: Array) -> Iterator[int]:
    """Yield the landmarks, each cell's most doubtful one before any cell's second, and then all rows."""
    cell_of = structure.cells.of_row
    order = np.lexsort((-doubt, cell_of))
    turn = np.arange(len(order)) - np.searchsorted(cell_of[order], cell_of[order])
    yield from structure.landmarks.rows[order[np.lexsort((-doubt[order], turn))]].tolist()
    yield from range(len(structure.pool))
