"""Decide from a sample of the rows which columns are features, and of what kind."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from peakspread.columns import content
from peakspread.columns.earlier_results import EXPLANATION_COLUMNS as EXPLANATION_COLUMNS
from peakspread.columns.earlier_results import RESULT_COLUMNS as RESULT_COLUMNS
from peakspread.columns.earlier_results import earlier_results
from peakspread.columns.judging import judge, judge_as_category
from peakspread.columns.kinds import (
    KINDS,
    CategoryColumn,
    Column,
    ImageColumn,
    NumberColumn,
    TextColumn,
)
from peakspread.columns.spellings import is_text
from peakspread.columns.strings import are_sentences, are_short_strings
from peakspread.errors import InputError
from peakspread.sources.names import find_column, listed
from peakspread.sources.source import Source
from peakspread.sources.table import MAX_COLUMNS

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


class ListedClasses(NamedTuple):
    """What the user said of the classes, as far as it bears on the columns."""

    phrases: Sequence[str] = ()  # each name in words, with its description
    are_vectors: bool = False


def choose_columns(
    table: Source,
    cells: pl.DataFrame,
    n_rows: int,
    overrides: Overrides,
    text_model: str,
    classes: ListedClasses,
) -> tuple[list[Column], dict[str, str]]:
    """Return the features in the order of `KINDS`, and the reason for each column that is left out."""
    choices = _as_told(table, cells, n_rows, overrides, text_model)
    for name in earlier_results(table.columns, cells).intersection(cells.columns):
        choices.setdefault(name, "earlier result")
    untold = [column for column in cells.get_columns() if column.name not in choices]
    for column in untold:
        choice = _with_content(column, judge(column, n_rows, insist=False), table, text_model)
        choices[column.name] = _beside_class_vectors(choice) if classes.are_vectors else choice
    choices |= _lone_strings(choices, cells, classes, text_model)
    if table.is_frame and not _features(choices) and all(column.dtype.is_numeric() for column in untold):
        # Bare numbers in Python are a matrix, whatever they look like.
        choices |= {column.name: NumberColumn(column.name) for column in untold}
    features = _features(choices)
    left_out = {name: reason for name in cells.columns if isinstance(reason := choices[name], str)}
    _check_size(features, left_out)
    return _in_order(features, cells, overrides.text), left_out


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


def _in_order(features: list[Column], cells: pl.DataFrame, named_texts: Sequence[str]) -> list[Column]:
    """By kind, and then as in the table. Class names are compared with the first text, so texts differ.

    Those with a model lead. Among them come first those that the user named, and then the longest.
    """
    kinds = list(KINDS)
    positions = {name: position for position, name in enumerate(cells.columns)}

    def rank(column: Column) -> tuple[float, ...]:
        kind = kinds.index(column.kind)
        position = positions[column.name]
        if not isinstance(column, TextColumn):
            return kind, position
        n_words = content.words_a_row(cells[column.name])
        return kind, not column.model, column.name not in named_texts, -n_words, position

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
            choices[name] = _as_feature(column, n_rows, table, text_model)
        elif name in overrides.identifiers and not content.holds_pictures(column, table.folder):
            choices[name] = "identifier"
        elif only:
            choices[name] = "not chosen"
    return choices


def _with_content(cells: pl.Series, choice: Column | str, table: Source, text_model: str) -> Column | str:
    """Find the pictures and texts among the columns that were judged a category, or no feature."""
    recur = isinstance(choice, CategoryColumn)
    if isinstance(choice, CategoryColumn):
        if len(choice.levels) - 1 <= _CHOICES:
            return choice
    elif isinstance(choice, Column) or choice in ("constant", "empty"):
        return choice
    if content.holds_pictures(cells, table.folder):
        return ImageColumn(cells.name)
    if content.names_pictures(cells):
        return LOST_PICTURES
    if not is_text(cells):
        return choice
    if are_sentences(cells, recur):
        return TextColumn(cells.name, text_model)
    if are_short_strings(cells, recur):
        return TextColumn(cells.name, model="")
    return choice


def _as_feature(cells: pl.Series, n_rows: int, table: Source, text_model: str) -> Column | str:
    """A column that the user chose is of the kind that it would be anyway, but is not left out."""
    choice = _with_content(cells, judge(cells, n_rows, insist=False), table, text_model)
    return choice if isinstance(choice, TextColumn) else judge(cells, n_rows, insist=True)


def _beside_class_vectors(choice: Column | str) -> Column | str:
    """Classes that are given as vectors lie in the table's own embedding, so no other may come before it."""
    if isinstance(choice, TextColumn):
        return TextColumn(choice.name, model="")
    return "pictures beside class vectors" if isinstance(choice, ImageColumn) else choice


def _lone_strings(choices: Choices, cells: pl.DataFrame, classes: ListedClasses, text_model: str) -> Choices:
    """Give a model to short strings that are all the table has, where n-grams would have little to go by.

    That is so if the strings do not recur, as keywords do not, or if class names are to label them.
    """
    features = _features(choices)
    if not all(isinstance(feature, TextColumn) and not feature.model for feature in features):
        return {}
    with_models: Choices = {}
    for column in (cells[feature.name] for feature in features):
        recur = isinstance(judge_as_category(column, insist=False), CategoryColumn)
        has_words = content.words_a_row(column) >= 0.5
        if has_words and (any(classes.phrases) or not recur):
            with_models[column.name] = TextColumn(column.name, text_model)
    return with_models
