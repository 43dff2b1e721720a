"""Find rows of a job's pool: by their words, class and confidence, or by their likeness to one another."""

from typing import NamedTuple

import numpy as np
import polars as pl

from peakspread.job.job import Job
from peakspread.numerics.arrays import Array
from peakspread.numerics.sampling import spread_rows

_SEARCHED_NUMBERS = 50  # columns; nobody looks for a word among hundreds of measurements
_CANDIDATES = 3_000  # rows that are scored or compared for one page


class Query(NamedTuple):
    """A row must meet all that is stated."""

    text: str = ""  # each word is in one of its cells
    codes: tuple[int, ...] = ()  # its class, given or predicted; or the two that the model finds likeliest
    confidence: tuple[float, float] = (0, 1)
    status: str = ""  # labeled, unlabeled or skipped


def find_rows(job: Job, query: Query) -> Array:
    """Table row numbers, the least certain first."""
    codes, confidence, _ = job.pool_labeling()
    low, high = query.confidence
    wanted = (confidence >= low) & ((confidence < high) | (high == 1))
    if query.codes:
        wanted &= np.isin(codes, query.codes)
    if query.status:
        listed = job.labels.skipped if query.status == "skipped" else job.labels.rows
        wanted &= np.isin(job.pool, listed, invert=query.status == "unlabeled")
    if words := query.text.split():
        wanted &= _holds_words(job, words)
    places = np.flatnonzero(wanted)
    rows = np.asarray(job.pool[places[np.argsort(confidence[places], stable=True)]])
    if len(query.codes) < 2 or not len(rows):
        return rows
    rows = rows[:_CANDIDATES]
    likeliest = np.argsort(-job.probabilities(rows), axis=1, stable=True)[:, :2]
    return np.asarray(rows[np.isin(likeliest, query.codes).all(axis=1)])


def _holds_words(job: Job, words: list[str]) -> Array:
    cells = job.cells(job.pool)
    numbers = [column.name for column in job.encoder.columns if column.kind == "number"]
    passed_over = {*numbers[_SEARCHED_NUMBERS:], job.settings.label_column}
    found = np.zeros((len(words), cells.height), bool)
    for column in cells:
        if column.name in passed_over or column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
            continue
        texts = column.cast(pl.String).fill_null("")
        found |= [texts.str.contains(f"(?i){pl.escape_regex(word)}").to_numpy() for word in words]
    return np.asarray(found.all(axis=0))


def similar_rows(job: Job, turn: int, n: int) -> Array:
    """Up to `n` open rows that are alike and share a predicted class. Each `turn` gives others.

    Classes with few labels for their size come first. The rows are ones of which the model is fairly sure,
    so that most can be confirmed, but not its surest, which would teach it nothing.
    """
    codes, confidence, _ = job.pool_labeling()
    is_open = ~np.isin(job.pool, job.labels.closed) & (codes >= 0)
    classes, sizes = np.unique(codes[is_open], return_counts=True)
    if not len(classes):
        return np.empty(0, np.int64)
    labels = job.labels.counts()[classes]
    neediest_first = classes[np.argsort((labels + 1) / sizes, stable=True)]
    lap, position = divmod(turn, len(classes))
    members = np.flatnonzero(is_open & (codes == neediest_first[position]))
    members = members[spread_rows(len(members), _CANDIDATES)]
    surest_first = members[np.argsort(-confidence[members], stable=True)]
    surer = surest_first[: max(n, 2 * len(members) // 3)]
    # The page gathers around the least sure of them, and each lap starts a page further up.
    center = surer[[-1 - lap * n % len(surer)]]
    with job.settings.machine.running():
        [nearest] = job.fitted.classifier.nearest(job.features[center], job.features[surer], n)
    return np.asarray(job.pool[surer[nearest]])
