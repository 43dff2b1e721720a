"""Find the rows that the keys of a form or a store name, after the table has changed."""

import numpy as np
import polars as pl

from peakspread.errors import InputError
from peakspread.labels.digests import summed
from peakspread.labels.keys import Coverage, KeyedTable, Keys, are_numbers
from peakspread.labels.twins import rows_in_place, scan, share_out
from peakspread.numerics.arrays import Array

_MANY_LOST = 1 / 5  # of a file's labels
_FEW_LOST = 2


def locate(keyed: KeyedTable, keys: pl.Series, coverages: pl.Series, hints: Array) -> Array:
    """The row that each key names, or -1. `hints` are the rows that they were in, or -1."""
    rows = np.full(len(keys), -1)
    for text in coverages.unique(maintain_order=True):
        which = (coverages == text).arg_true().to_numpy()
        coverage = Coverage.parse(text, keyed.table.columns)
        rows[which] = _locate(keyed, coverage, Keys.parse(keys.gather(which)), hints[which])
    return rows


def refuse_many_lost(keyed: KeyedTable, source: str, n_lost: int, n_named: int) -> None:
    """Stop if many of the `n_named` rows of the file `source` are not in the table."""
    is_many = 2 * n_lost > n_named or n_lost > max(_FEW_LOST, _MANY_LOST * n_named)
    if is_many and not keyed.skips_unmatched:
        raise InputError(
            f"{source} belongs to other data, or its rows have changed: {keyed.table.name} lacks "
            f"{n_lost:,} of its {n_named:,} rows. Use the table that it was made for, name an identifier "
            "that has not changed, or go on without those labels.",
            "id-column",
            "skip-unmatched",
        )


def _locate(keyed: KeyedTable, coverage: Coverage, wanted: Keys, hints: Array) -> Array:
    if coverage.identifier is None and not coverage.content:  # it was all that they had, and may be renamed
        coverage = coverage._replace(identifier=keyed.identifier)
    if coverage.identifier is None and not any(coverage.content):
        return np.full(len(hints), -1)
    if coverage.identifier is None:
        wanted = wanted._replace(identifier=np.zeros_like(wanted.identifier))

    # The table is searched only if a row has moved or changed.
    rows = np.full(len(hints), -1)
    inside, cells = rows_in_place(keyed.table, keyed.n_rows, hints)
    in_place = keyed.keys(cells, coverage)
    stayed = inside[_whole(in_place) == _whole(wanted)[inside]]
    rows[stayed] = hints[stayed]
    if (rows >= 0).all():
        return rows

    def digests_of(cells: pl.DataFrame) -> pl.DataFrame:
        return _frame(keyed.keys(cells, coverage))

    sought = ["whole", "identifier", "content"] if coverage.identifier else ["whole"]
    found = scan(keyed.table, digests_of, _frame(wanted).select(sought))
    rows = share_out(rows, _whole(wanted), hints, found["whole"].to_numpy(), found["row"].to_numpy())
    if coverage.identifier and (rows < 0).any():
        rows = _by_identifier_or_content(keyed, coverage, wanted, hints, rows, found)

    # A row that is where it was, and differs only as a spreadsheet rounds or by a lost column, is the same.
    n_differing, n_groups = coverage.compare(in_place, wanted.take(inside))
    same = inside[(n_differing == 0) & (in_place.identifier == wanted.identifier[inside])]
    same = same[(rows[same] < 0) & ~np.isin(hints[same], rows)]
    if n_groups:
        rows[same] = hints[same]
    return rows


def _by_identifier_or_content(
    keyed: KeyedTable, coverage: Coverage, wanted: Keys, hints: Array, rows: Array, found: pl.DataFrame
) -> Array:
    """Place the keys that fit no row whole: by content if the rows were renumbered, else by identifier."""
    name = str(coverage.identifier)
    is_open = rows < 0
    asked = _frame(wanted).select("identifier", "content")
    copies = found.group_by("content").len("n_copies")
    n_copies = (
        asked.join(copies, "content", "left", maintain_order="left")["n_copies"].fill_null(0).to_numpy()
    )
    bearers = found.filter(pl.col("identifier") != 0, pl.col("identifier").is_unique())
    bearers = asked.join(bearers, "identifier", "left", maintain_order="left")
    bearer_rows = bearers["row"].fill_null(-1).to_numpy()
    has_bearer = is_open & (bearer_rows >= 0)

    # An identifier that is gone may only mean a deleted row, unless all of them are.
    witnesses = is_open if is_open.all() else has_bearer
    is_path = name in coverage.content
    if is_path or (witnesses.any() and np.mean(n_copies[witnesses] == 1) > 0.5):
        rows = share_out(rows, wanted.content, hints, found["content"].to_numpy(), found["row"].to_numpy())
        if n_moved := np.count_nonzero(is_open & (rows >= 0)):
            keyed.table.notes.append(
                f"Column {name!r} has changed on {n_moved:,} labeled rows, which were found by their content."
            )
            return rows

    if name == keyed.stated_identifier:
        is_trusted = has_bearer
    else:
        bearer_keys = wanted._replace(groups=bearers["groups"].fill_null(0).to_numpy())
        n_differing, n_groups = coverage.compare(bearer_keys, wanted)
        is_alike = (n_differing <= max(1, n_groups // 4)) & (n_differing < n_groups)
        if is_path or are_numbers(keyed.opening[name]):
            is_trusted = has_bearer & is_alike & (n_copies == 0)
        else:
            is_trusted = has_bearer & (is_alike | (is_open.mean() < 0.5))
    if is_trusted.any():
        keyed.table.notes.append(
            f"{is_trusted.sum():,} labeled rows have changed, and were found by their {name!r}."
        )
    return np.where(is_trusted, bearer_rows, rows)


def _whole(keys: Keys) -> Array:
    return summed([keys.identifier, keys.content], len(keys.content))


def _frame(keys: Keys) -> pl.DataFrame:
    return pl.DataFrame({"whole": _whole(keys), **keys._asdict()})
