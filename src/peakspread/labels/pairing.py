"""Work out which columns of a label file stand for which columns of the table."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from peakspread.columns.identifiers import identifier_columns, is_identifier_name
from peakspread.errors import InputError
from peakspread.labels.joining import join
from peakspread.labels.keys import KeyedTable, are_numbers, find_identifier
from peakspread.labels.label_files import CHECK, ROW, LabelFile
from peakspread.sources.names import find_column, matching, plain_name
from peakspread.sources.table import as_text

Pairs = dict[str, str]  # the file's name for each of some columns of the table


def find_id_column(stated: str, columns: Sequence[str]) -> str:
    return find_column(stated, columns, "as the identifier", "id-column")


def stated_pair(file: LabelFile, keyed: KeyedTable) -> Pairs:
    """The identifier that the user named in the table or in the file, with its partner in the other."""
    names = file.others.columns
    if keyed.id_column is None or not names:
        return {}
    theirs = matching([keyed.id_column], names)
    if keyed.stated_identifier is None:
        ours = _identifiers(keyed.opening)
        return _pair_by_values(file, keyed, ours, theirs) if file.words(ROW) is None else {}
    ours = [find_id_column(keyed.id_column, keyed.table.columns)]
    if not theirs and file.words(ROW) is not None:
        return {}
    if not theirs and len(names) == 1:
        return {ours[0]: names[0]}
    by_values = {} if theirs else _pair_by_values(file, keyed, ours, _identifiers(file.others))
    return by_values or {ours[0]: find_id_column(keyed.id_column, names)}


def shared_columns(file: LabelFile, keyed: KeyedTable) -> Pairs:
    """The columns that both have under one name, and an identifier or pictures under any name."""
    table = keyed.table
    names = [name for name in file.others.columns if not matching([name], [ROW, CHECK])]
    theirs = {_letters(name): name for name in reversed(names)}
    ours = [name for name in table.columns if name != keyed.label_column]
    shared = {
        name: name if name in names else theirs[_letters(name)] for name in ours if _letters(name) in theirs
    }
    if list(shared) == ["column_1"] and "column_2" in table.columns:
        shared = {}  # pandas' index has no name either, but it is not the first column of an array
    unshared = file.others.select(name for name in names if name not in shared.values())
    if unshared.width == 0 or file.words(ROW) is not None or keyed.identifier in shared:
        return shared
    if keyed.pictures and not shared:
        return {keyed.pictures[0]: (identifier_columns(unshared) or names)[0]}
    if shared and identifier_columns(file.others.select(shared.values())):
        return shared
    return shared | _renamed_identifier(file, unshared, keyed)


def _renamed_identifier(file: LabelFile, unshared: pl.DataFrame, keyed: KeyedTable) -> Pairs:
    """Words that both hold are one identifier. Numbers overlap by chance, so for them the user must say."""
    theirs = [name for name in _identifiers(unshared) if not _is_saved_index(unshared[name])]
    pair = _pair_by_values(file, keyed, _identifiers(keyed.opening), theirs) if theirs else {}
    for our_name, their_name in pair.items():
        if are_numbers(unshared[their_name]) and not _agree_in_order(file, keyed, our_name, their_name):
            raise InputError(
                f"Column {their_name!r} of {file.name} may hold the {our_name!r} of {keyed.table.name}. "
                "Name the identifier if it does, and remove the column if the labels are in the "
                "table's order.",
                f"id-column {our_name}",
            )
    their_identifier = find_identifier(unshared.select(theirs))
    if not pair and their_identifier and keyed.identifier:
        raise InputError(
            f"Column {their_identifier!r} of {file.name} does not match {keyed.identifier!r} or any other "
            f"identifier of {keyed.table.name}. Write them alike, or remove the column if the labels are in "
            "the table's order."
        )
    return pair


def _pair_by_values(file: LabelFile, keyed: KeyedTable, ours: Sequence[str], theirs: Sequence[str]) -> Pairs:
    """The first of `ours` that holds most values of one of `theirs`."""
    for our_name in ours:
        for their_name in theirs:
            values = file.others[their_name].drop_nulls().alias(our_name).to_frame()
            if 2 * (join(values, keyed)["n"] == 1).sum() > values.height:
                return {our_name: their_name}
    return {}


def _agree_in_order(file: LabelFile, keyed: KeyedTable, our_name: str, their_name: str) -> bool:
    rows = join(file.others[their_name].alias(our_name).to_frame(), keyed)["row"].to_numpy()
    return np.array_equal(rows, np.arange(keyed.n_rows))


def _identifiers(cells: pl.DataFrame) -> list[str]:
    """The columns that may tell rows apart: identifiers, and other whole numbers that never repeat."""
    found = identifier_columns(cells)
    flat = (column for column in cells if column.name not in found and not column.dtype.is_nested())
    return found + [column.name for column in flat if are_numbers(column) and column.is_unique().all()]


def _is_saved_index(cells: pl.Series) -> bool:
    """pandas and R number the lines that they save, from 0 or 1."""
    if is_identifier_name(cells.name) or not are_numbers(cells):
        return False
    numbers = as_text(cells).str.strip_chars().cast(pl.Float64, strict=False).to_numpy()
    return bool(numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())


def _letters(name: str) -> str:
    """CustomerID is customer_id."""
    return re.sub(r"[\s.-]", "", plain_name(name))
