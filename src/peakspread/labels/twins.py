"""Find rows by a digest that several rows may share."""

from collections.abc import Callable

import numpy as np
import polars as pl

from peakspread.numerics.arrays import Array
from peakspread.sources.table import Table

DigestsOf = Callable[[pl.DataFrame], pl.DataFrame]  # columns of digests for some rows of a table


def find_rows(
    table: Table, n_rows: int, digests_of: DigestsOf, wanted: pl.DataFrame, hints: Array
) -> tuple[Array, pl.DataFrame]:
    """The row that has each `wanted` digest in the column `whole`, or -1. `hints` are where they once were.

    The table is searched only if a row has moved or changed. The second result has what that search found.
    """
    whole = wanted["whole"].to_numpy()
    inside = np.flatnonzero((hints >= 0) & (hints < n_rows))
    stayed = inside[digests_of(table.pick(hints[inside]))["whole"].to_numpy() == whole[inside]]
    rows = np.full(len(hints), -1)
    rows[stayed] = hints[stayed]
    if len(stayed) == len(rows):
        return rows, pl.DataFrame()
    found = _scan(table, digests_of, wanted)
    return share_out(rows, whole, hints, found["whole"].to_numpy(), found["row"].to_numpy()), found


def _scan(table: Table, digests_of: DigestsOf, wanted: pl.DataFrame) -> pl.DataFrame:
    """The rows that share a digest with `wanted` in one of its columns, from one pass over the table.

    `digests_of` gives those columns, and perhaps more, for a batch. The result has them and `row`. Of the
    rows that share a digest, it holds one more than are wanted, which bounds it by the number of labels.
    """
    most = {name: wanted[name].unique_counts().to_numpy().max() + 1 for name in wanted.columns}
    is_among_first = pl.any_horizontal(
        pl.col(name).is_in(wanted[name].implode()) & (pl.int_range(pl.len()).over(name) < int(most[name]))
        for name in wanted.columns
    )
    is_wanted = pl.any_horizontal(pl.col(name).is_in(wanted[name].implode()) for name in wanted.columns)
    parts = []
    for batch in table.batches():
        digests = digests_of(batch.cells).with_columns(row=batch.rows)
        parts.append(digests.filter(is_wanted).filter(is_among_first))
    return pl.concat(parts).filter(is_among_first)


def share_out(rows: Array, wanted: Array, hints: Array, found_digests: Array, found_rows: Array) -> Array:
    """Fill each -1 in `rows` with a found row that has the `wanted` digest, if there is one.

    Identical rows that had different numbers (`hints`) stay different rows, while enough of them are left.
    """
    open_places = np.flatnonzero(rows < 0)
    asked = pl.DataFrame({"digest": wanted[open_places], "hint": hints[open_places]})
    asked = asked.with_columns(turn=pl.col("hint").rank("dense").over("digest").cast(pl.Int64) - 1)
    found = pl.DataFrame({"digest": found_digests, "row": found_rows})
    free = found.filter(~np.isin(found_rows, rows)).with_columns(turn=pl.int_range(pl.len()).over("digest"))
    first = found.group_by("digest").agg(first=pl.min("row"))
    placed = asked.join(free, ["digest", "turn"], "left", maintain_order="left")
    placed = placed.join(first, "digest", "left", maintain_order="left")
    filled = rows.copy()
    filled[open_places] = placed["row"].fill_null(placed["first"]).fill_null(-1).to_numpy()
    return filled
