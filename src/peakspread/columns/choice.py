"""Decide from a sample of the rows which columns are features, and of what kind."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from peakspread.columns import content
from peakspread.columns.categories import FEW_LEVELS
from peakspread.columns.encoder import KINDS, Column
from peakspread.columns.kinds import GRADES, TYPE_ROWS, category, judge, known_values
from peakspread.columns.spellings import spread
from peakspread.embedding import DEFAULT_IMAGE_MODEL
from peakspread.errors import InputError
from peakspread.sources.names import find_column, listed
from peakspread.sources.source import Source
from peakspread.sources.table import MAX_COLUMNS

RESULT_COLUMNS = ("predicted_label", "confidence", "status")
EXPLANATION_COLUMNS = ("runner_up", "nearest_labeled_row")
FREE_TEXT, PICTURES, LOST_PICTURES = "free text", "pictures", "pictures that are not found"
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
        return Overrides(
            *(
                [
                    find_column(name, columns, f"by `{option}`")
                    for entry in entries
                    for name in ([entry] if entry in columns else entry.split(","))
                ]
                for option, entries in self._asdict().items()
            )
        )


def choose_columns(
    table: Source, cells: pl.DataFrame, n_rows: int, overrides: Overrides, text_model: str
) -> tuple[list[Column], dict[str, str]]:
    """Return the features, and the reason for each column that is left out."""
    choices = _as_told(table, cells, n_rows, overrides, text_model)
    earlier = set(_earlier_results(table.columns))
    untold = [column for column in cells.get_columns() if column.name not in choices]
    choices |= {c.name: "earlier result" if c.name in earlier else judge(c, n_rows, False) for c in untold}
    untold = [column for column in untold if column.name not in earlier]
    choices |= _content(table, cells, untold, choices, text_model)
    if table.is_frame and not _features(choices) and all(column.dtype.is_numeric() for column in untold):
        # Bare numbers in Python are a matrix, whatever they look like.
        choices |= {column.name: Column(column.name, "number") for column in untold}
    features = _features(choices)
    left_out = {name: reason for name in cells.columns if isinstance(reason := choices[name], str)}
    if not features:
        reasons = listed([f"{name} ({reason})" for name, reason in left_out.items()]) or "there is no other"
        raise InputError(
            f"No column can serve as a feature: {reasons}. Add one, or name one to use.",
            *("features", "text-column", "image-column"),
        )
    if (width := sum(feature.length for feature in features)) > MAX_COLUMNS:
        raise InputError(
            f"The features fill {width:,} columns; the limit is {MAX_COLUMNS:,}. Leave some out.", "ignore"
        )
    places = {name: place for place, name in enumerate(cells.columns)}

    def order(column: Column) -> tuple[int, float]:
        """Class names are compared with the first text, so that is the longest."""
        is_text = column.kind == "text"
        return KINDS.index(column.kind), -content.words_a_row(cells[column.name]) if is_text else places[
            column.name
        ]

    return sorted(features, key=order), left_out


def _features(choices: Choices) -> list[Column]:
    return [choice for choice in choices.values() if isinstance(choice, Column)]


def _as_told(
    table: Source, cells: pl.DataFrame, n_rows: int, overrides: Overrides, text_model: str
) -> Choices:
    """What the user said of some columns, or failing that, the table's format."""
    only = set(overrides.features or table.default_features or ())
    pictures = [name for name in table.image_columns if name in only or not only]
    choices: Choices = {}
    for column in cells.get_columns():
        name = column.name
        if name in overrides.ignore:
            choices[name] = "ignored"
        elif name in overrides.text:
            choices[name] = Column(name, "text", model=text_model)
        elif name in overrides.categorical:
            choices[name] = category(column, insist=True)
        elif name in (*overrides.images, *pictures) or (
            name in only and content.holds_pictures(column, table.folder)
        ):
            choices[name] = Column(name, "image", model=DEFAULT_IMAGE_MODEL)
        elif (
            name in overrides.identifiers
            and name not in only
            and not content.holds_pictures(column, table.folder)
        ):
            choices[name] = "identifier"
        elif only:
            choices[name] = judge(column, n_rows, insist=True) if name in only else "not chosen"
    return choices


def _content(
    table: Source, cells: pl.DataFrame, untold: list[pl.Series], choices: Choices, text_model: str
) -> Choices:
    """Name the columns of texts and pictures, and embed those that say more than all the other features."""
    named: Choices = {}
    words: dict[str, float] = {}
    for column in untold:
        name, choice = column.name, choices[column.name]
        n_levels = len(choice.levels) - 1 if isinstance(choice, Column) else np.inf
        if n_levels <= _CHOICES or choice in ("constant", "empty"):
            continue
        if content.holds_pictures(column, table.folder):
            named[name], words[name] = PICTURES, content.PICTURE_WORDS
        elif content.names_pictures(column):
            named[name] = LOST_PICTURES
        elif (count := content.words_a_row(column)) >= (
            content.SENTENCE_WORDS if n_levels <= FEW_LEVELS else 0.5
        ):
            words[name] = count
            if isinstance(choice, str) and count >= 1.5:
                named[name] = FREE_TEXT
    others = [feature for feature in _features(choices | named) if feature.name not in words]
    if not words or any(feature.kind in ("text", "image", "embedding") for feature in others):
        return named
    longest = max(words, key=words.__getitem__)
    if words[longest] <= content.words_needed(len(others), sum(_is_measurement(f, cells) for f in others)):
        return named
    # A subject goes with its message, but a caption is no reason for a second model.
    for name in words:
        if named.get(name) == PICTURES:
            named[name] = Column(name, "image", model=DEFAULT_IMAGE_MODEL)
        elif name == longest or (named.get(longest) != PICTURES and words[name] > 3):
            named[name] = Column(name, "text", model=text_model)
    return named


def _is_measurement(feature: Column, cells: pl.DataFrame) -> bool:
    if feature.kind != "number":
        return False
    values = known_values(feature, spread(cells[feature.name], TYPE_ROWS))
    return len(np.unique(values)) > min(GRADES, len(values) // 2)


def _earlier_results(columns: list[str]) -> list[str]:
    """The columns that a run of ours added, so that its output can be labeled again."""
    stems = [re.sub(r"_\d+$", "", name) for name in columns]
    starts = [at for at in range(len(columns)) if tuple(stems[at : at + 3]) == RESULT_COLUMNS]
    ends = [at + (5 if tuple(stems[at + 3 : at + 5]) == EXPLANATION_COLUMNS else 3) for at in starts]
    return [name for start, end in zip(starts, ends, strict=True) for name in columns[start:end]]
