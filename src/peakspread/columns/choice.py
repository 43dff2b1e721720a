"""Decide from a sample of the rows which columns are features, and of what kind."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from peakspread.columns import content
from peakspread.columns.earlier_results import EXPLANATION_COLUMNS as EXPLANATION_COLUMNS
from peakspread.columns.earlier_results import RESULT_COLUMNS as RESULT_COLUMNS
from peakspread.columns.earlier_results import earlier_results
from peakspread.columns.judging import judge, judge_as_category, known_values
from peakspread.columns.kinds import (
    KINDS,
    CategoryColumn,
    Column,
    ImageColumn,
    NumberColumn,
    TextColumn,
    VectorColumn,
)
from peakspread.columns.kinds.category import FEW_LEVELS
from peakspread.columns.sample import GRADES, SAMPLE_CELLS
from peakspread.columns.spellings import spread
from peakspread.errors import InputError
from peakspread.sources.names import find_column, listed
from peakspread.sources.source import Source
from peakspread.sources.table import MAX_COLUMNS

FREE_TEXT = "free text"
PICTURES = "pictures"
LOST_PICTURES = "pictures that are not found"
_CHOICES = 10  # so few levels are a category even if each is a sentence

Choices = dict[str, Column | str]  # each column's feature, or the reason for none


class Overrides(NamedTuple):
    """What the user said of the columns."""

    features: Sequence[str] = ()
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    text: Sequence[str] = ()
    images: Sequence[str] = ()
    identifiers: Sequence[str] = ()  # no features, unless they name pictures or the user says so

    def among(self, columns: Sequence[str]) -> "Overrides":
        """Spell each name as the table does. A comma separates names unless it is part of one."""
        found = {}
        for option, entries in self._asdict().items():
            names = [
                name for entry in entries for name in ([entry] if entry in columns else entry.split(","))
            ]
            found[option] = [find_column(name, columns, f"by `{option}`") for name in names]
        return Overrides(**found)


def choose_columns(
    table: Source, cells: pl.DataFrame, n_rows: int, overrides: Overrides, text_model: str
) -> tuple[list[Column], dict[str, str]]:
    """Return the features in the order of `KINDS`, and the reason for each column that is left out."""
    choices = _as_told(table, cells, n_rows, overrides, text_model)
    for name in earlier_results(table.columns, cells).intersection(cells.columns):
        choices.setdefault(name, "earlier result")
    untold = [column for column in cells.get_columns() if column.name not in choices]
    choices |= {column.name: judge(column, n_rows, insist=False) for column in untold}
    choices |= _content(table, cells, untold, choices, text_model)
    if table.is_frame and not _features(choices) and all(column.dtype.is_numeric() for column in untold):
        # Bare numbers in Python are a matrix, whatever they look like.
        choices |= {column.name: NumberColumn(column.name) for column in untold}
    features = _features(choices)
    left_out = {name: reason for name in cells.columns if isinstance(reason := choices[name], str)}
    _check_size(features, left_out)
    return _in_order(features, cells), left_out


def _features(choices: Choices) -> list[Column]:
    return [choice for choice in choices.values() if isinstance(choice, Column)]


def _check_size(features: list[Column], left_out: dict[str, str]) -> None:
    if not features:
        reasons = listed([f"{name} ({reason})" for name, reason in left_out.items()]) or "there is no other"
        raise InputError(
            f"No column can serve as a feature: {reasons}. Add one, or name one to use.",
            *("features", "text-column", "image-column"),
        )
    width = sum(feature.length for feature in features)
    if width > MAX_COLUMNS:
        raise InputError(
            f"The features fill {width:,} columns; the limit is {MAX_COLUMNS:,}. Leave some out.", "ignore"
        )


def _in_order(features: list[Column], cells: pl.DataFrame) -> list[Column]:
    """By kind, and then as in the table. The longest text leads, since class names are compared with it."""
    kinds = list(KINDS)
    positions = {name: position for position, name in enumerate(cells.columns)}

    def rank(column: Column) -> tuple[int, float, int]:
        n_words = content.words_a_row(cells[column.name]) if isinstance(column, TextColumn) else 0
        return kinds.index(column.kind), -n_words, positions[column.name]

    return sorted(features, key=rank)


def _as_told(
    table: Source, cells: pl.DataFrame, n_rows: int, overrides: Overrides, text_model: str
) -> Choices:
    """What the user said of some columns, or failing that, the table's format."""
    only = set(overrides.features or table.default_features or ())
    images = {*overrides.images, *(name for name in table.image_columns if name in only or not only)}
    choices: Choices = {}
    for column in cells.get_columns():
        name = column.name
        if name in overrides.ignore:
            choices[name] = "ignored"
        elif name in overrides.text:
            choices[name] = TextColumn(name, text_model)
        elif name in overrides.categorical:
            choices[name] = judge_as_category(column, insist=True)
        elif name in images or (name in only and content.holds_pictures(column, table.folder)):
            choices[name] = ImageColumn(name)
        elif name in only:
            choices[name] = judge(column, n_rows, insist=True)
        elif name in overrides.identifiers and not content.holds_pictures(column, table.folder):
            choices[name] = "identifier"
        elif only:
            choices[name] = "not chosen"
    return choices


def _content(
    table: Source, cells: pl.DataFrame, untold: list[pl.Series], choices: Choices, text_model: str
) -> Choices:
    """Name the columns of texts and pictures, and embed those that say more than all the other features."""
    found, words = _find_content(table, untold, choices)
    others = [feature for feature in _features(choices | found) if feature.name not in words]
    if not words or any(isinstance(feature, VectorColumn) for feature in others):
        return found
    longest = max(words, key=words.__getitem__)
    n_measurements = sum(_is_measurement(feature, cells) for feature in others)
    if words[longest] <= content.words_needed(len(others), n_measurements):
        return found
    # A subject goes with its message, but a caption is no reason for a second model.
    for name in words:
        if found.get(name) == PICTURES:
            found[name] = ImageColumn(name)
        elif name == longest or (found.get(longest) != PICTURES and words[name] > 3):
            found[name] = TextColumn(name, text_model)
    return found


def _find_content(
    table: Source, untold: list[pl.Series], choices: Choices
) -> tuple[Choices, dict[str, float]]:
    """Return what to call texts and pictures if they are left out, and the words a row of each candidate."""
    reasons: Choices = {}
    words: dict[str, float] = {}
    for column in untold:
        name = column.name
        choice = choices[name]
        if choice in ("constant", "empty"):
            continue
        if isinstance(choice, CategoryColumn):
            n_levels = len(choice.levels) - 1
        elif isinstance(choice, str):
            n_levels = len(column) + FEW_LEVELS  # its values are hardly shared
        else:
            continue
        if n_levels <= _CHOICES:
            continue
        if content.holds_pictures(column, table.folder):
            reasons[name] = PICTURES
            words[name] = content.PICTURE_WORDS
        elif content.names_pictures(column):
            reasons[name] = LOST_PICTURES
        else:
            n_words = content.words_a_row(column)
            if n_words >= (content.SENTENCE_WORDS if n_levels <= FEW_LEVELS else 0.5):
                words[name] = n_words
            if isinstance(choice, str) and n_words >= 1.5:
                reasons[name] = FREE_TEXT
    return reasons, words


def _is_measurement(feature: Column, cells: pl.DataFrame) -> bool:
    if not isinstance(feature, NumberColumn):
        return False
    values = known_values(feature, spread(cells[feature.name], SAMPLE_CELLS))
    return len(np.unique(values)) > min(GRADES, len(values) // 2)
