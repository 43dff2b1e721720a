"""Find the rows that the keys of a form or a store name, after the table has changed.

A key goes to the row with its identifier and its cells. Failing that, a key with an identifier goes to the
row that has one of the two, and a key without one to the only row that has roughly its cells.
"""

import numpy as np
import polars as pl

from peakspread.errors import InputError
from peakspread.labels.digests import summed
from peakspread.labels.keys import Coverage, KeyedTable, Keys, are_numbers
from peakspread.labels.twins import find_rows, share_out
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
    if coverage.identifier is None and not coverage.whole_groups:
        return np.full(len(hints), -1)
    if coverage.identifier is None:
        wanted = wanted._replace(identifier=np.zeros_like(wanted.identifier))

    def digests_of(cells: pl.DataFrame) -> pl.DataFrame:
        return _digests(keyed.keys(cells, coverage), coverage)

    asked = _digests(wanted, coverage)
    fallbacks = ["identifier", "content"] if coverage.identifier else ["rough"]
    rows, found = find_rows(keyed.table, keyed.n_rows, digests_of, asked.select("whole", *fallbacks), hints)
    if (rows >= 0).all():
        return rows
    if coverage.identifier is None:
        # A spreadsheet has dropped digits, or a column is gone. What is left must still tell the row apart.
        alike = _only_row(asked, found, "rough")["row"].to_numpy()
        return np.where((rows < 0) & ~np.isin(alike, rows), alike, rows)
    if _was_renumbered(coverage, asked, found, rows < 0):
        moved = share_out(rows, wanted.content, hints, found["content"].to_numpy(), found["row"].to_numpy())
        if n_moved := np.count_nonzero(moved != rows):
            keyed.table.notes.append(
                f"Column {coverage.identifier!r} has changed on {n_moved:,} labeled rows, "
                "which were found by their content."
            )
            return moved
    return _by_identifier(keyed, coverage, asked, found, rows)


def _was_renumbered(coverage: Coverage, asked: pl.DataFrame, found: pl.DataFrame, is_open: Array) -> bool:
    """Whether most keys that fit no row whole have their cells in one row. A picture's name never counts."""
    if coverage.identifier in coverage.content:
        return True
    # An identifier that is gone may only mean a deleted row, unless all of them are.
    has_bearer = _only_row(asked, found, "identifier")["row"].to_numpy() >= 0
    witnesses = is_open if is_open.all() else is_open & has_bearer
    has_content = _only_row(asked, found, "content")["row"].to_numpy() >= 0
    return bool(2 * has_content[witnesses].sum() > witnesses.sum())


def _by_identifier(
    keyed: KeyedTable, coverage: Coverage, asked: pl.DataFrame, found: pl.DataFrame, rows: Array
) -> Array:
    """Fill each -1 in `rows` with the row that bears its identifier, if that is the same row corrected."""
    name = str(coverage.identifier)
    is_open = rows < 0
    bearers = _only_row(asked, found, "identifier")
    is_alike = _are_alike(asked["rough"].to_numpy(), bearers["rough"].fill_null(0).to_numpy(), coverage)

    is_trusted = is_open & (bearers["row"].to_numpy() >= 0)
    if name != keyed.stated_identifier:
        may_be_given_anew = name in coverage.content or are_numbers(keyed.opening[name])
        if may_be_given_anew:
            is_trusted &= is_alike & ~asked["content"].is_in(found["content"].implode()).to_numpy()
        else:
            is_trusted &= is_alike | (is_open.mean() < 0.5)
    if is_trusted.any():
        keyed.table.notes.append(
            f"{is_trusted.sum():,} labeled rows have changed, and were found by their {name!r}."
        )
    return np.where(is_trusted, bearers["row"].to_numpy(), rows)


def _are_alike(before: Array, now: Array, coverage: Coverage) -> Array:
    """Whether few groups of each row have changed, and one has kept a value that most labeled rows lack."""
    groups = coverage.whole_groups
    n_changed = np.zeros(len(before), int)
    has_evidence = np.zeros(len(before), bool)
    for mask in groups:
        is_kept = before & mask == now & mask
        _, value_of, counts = np.unique(before & mask, return_inverse=True, return_counts=True)
        n_changed += ~is_kept
        has_evidence |= is_kept & (2 * counts[value_of] <= len(before))
    return has_evidence & (n_changed <= max(1, len(groups) // 4))


def _only_row(asked: pl.DataFrame, found: pl.DataFrame, digest: str) -> pl.DataFrame:
    """For each asked key, the only found row that shares this digest. `row` is -1 for none or several."""
    alone = found.filter(pl.col(digest) != 0, pl.col(digest).is_unique())
    joined = asked.select(digest).join(alone, digest, "left", maintain_order="left")
    return joined.with_columns(pl.col("row").fill_null(-1))


def _digests(keys: Keys, coverage: Coverage) -> pl.DataFrame:
    """`whole` covers the identifier and the content, and `rough` the groups that have lost no column."""
    return pl.DataFrame(
        {
            "whole": summed([keys.identifier, keys.content], len(keys.content)),
            "identifier": keys.identifier,
            "content": keys.content,
            "rough": keys.groups & sum(coverage.whole_groups, np.uint64(0)),
        }
    )
