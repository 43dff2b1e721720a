"""Work out which columns of a label file stand for which columns of the table."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from peakspread.columns.identifiers import identifier_columns
from peakspread.errors import InputError
from peakspread.labels.joining import join
from peakspread.labels.keys import KeyedTable, are_numbers, find_identifier
from peakspread.labels.label_files import CHECK, ROW, LabelFile
from peakspread.sources.names import find_column, matching, plain_name

Pairs = dict[str, str]  # the file's name for each of some columns of the table

_SAVED_INDEX = ["column_1", "Unnamed: 0", "index"]  # pandas and R number the lines that they save


def find_id_column(stated: str, columns: Sequence[str]) -> str:
    return find_column(stated, columns, "as the identifier", "id-column")


def stated_pair(file: LabelFile, keyed: KeyedTable) -> Pairs:
    """The identifier that the user named in the table or in the file, with its partner in the other."""
    names = file.others.columns
    if keyed.id_column is None or not names:
        return {}
    ours = matching([keyed.id_column], keyed.table.columns)
    theirs = matching([keyed.id_column], names)
    if ours and theirs:
        return {find_id_column(keyed.id_column, ours): find_id_column(keyed.id_column, theirs)}
    if file.words(ROW) is not None:
        return {}
    if not ours:
        return _pair_by_values(file, keyed, _identifiers(keyed.opening), theirs)
    return _pair_by_values(file, keyed, ours, names) or {ours[0]: find_id_column(keyed.id_column, names)}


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
    theirs = _identifiers(unshared.drop(matching(_SAVED_INDEX, unshared.columns)))
    if not theirs:
        return {}
    pair = _pair_by_values(file, keyed, _identifiers(keyed.opening), theirs)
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
    """The columns that may tell rows apart, first those that plainly do."""
    found = identifier_columns(cells)
    others = (column for column in cells if column.name not in found and not column.dtype.is_nested())
    return found + [column.name for column in others if _may_identify(column)]


def _may_identify(cells: pl.Series) -> bool:
    """Whether they are whole numbers that never repeat, or words or texts that mostly do not."""
    distinct = cells.drop_nulls().unique(maintain_order=True)
    if are_numbers(cells):
        return len(distinct) == cells.count()
    return 2 * len(distinct) > cells.count() and bool(identifier_columns(distinct.to_frame()))


def _letters(name: str) -> str:
    """CustomerID is customer_id."""
    return re.sub(r"[\s.-]", "", plain_name(name))
