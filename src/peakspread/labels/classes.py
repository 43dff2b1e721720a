"""Turn the cells of label columns into classes, whichever way each is spelled."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import polars as pl

from peakspread.columns.values import word_keys
from peakspread.errors import InputError
from peakspread.labels.annotations import class_array
from peakspread.labels.labels import check_class_count
from peakspread.labels.markers import bare, find_markers
from peakspread.labels.runs import Run, coded_rows, count_values, run_of_cells
from peakspread.labels.spelling import refuse_several, refuse_two_cases
from peakspread.numerics.arrays import Array
from peakspread.sources.names import find_column, listed, matching

LABEL_NAMES = ("label", "class", "target")
_SPELLINGS = 10  # of one class, at the most


def find_label_column(columns: Sequence[str], stated: str | None) -> str | None:
    if stated is not None:
        return find_column(stated, columns, "for the labels", "label-column")
    found = matching(LABEL_NAMES, columns)
    if len(found) > 1:
        raise InputError(f"Each of the columns {listed(found)} may hold the labels.", "label-column")
    return found[0] if found else None


class LabelColumn:
    """The cells of one label column, read in one pass."""

    def __init__(self, batches: Iterable[pl.Series]) -> None:
        self.runs: list[Run] = []
        self.counts: Counter[str] = Counter()  # by the text of the cell
        for cells in batches:
            self.runs.append(run_of_cells(cells))
            for text, count in count_values(self.runs[-1:]).items():
                self.counts[text or ""] += count
            check_class_count(len(self.counts) // _SPELLINGS)
        # The counts of the texts that name a class.
        self.labels = Counter({text: count for text, count in self.counts.items() if text.strip()})

    def drop_stated_markers(self, unlabeled: Sequence[str]) -> None:
        stated = set(class_keys(unlabeled))
        for text, key in zip(list(self.labels), class_keys(self.labels), strict=True):
            if key in stated:
                del self.labels[text]

    def drop_usual_markers(self, n_rows: int, names: Collection[str], mostly_labeled: bool) -> None:
        """`names` are those of the listed classes. If `mostly_labeled`, a minority of -1 is a class."""
        counts: Counter[str] = Counter()
        for text, count in self.labels.items():
            counts[bare(text)] += count
        if mostly_labeled and 2 * counts["-1"] <= n_rows:
            del counts["-1"]
        listed_keys = set(class_keys(names))
        keys = zip(self.labels, class_keys(self.labels), strict=True)
        vouched = {*names, *(bare(text) for text, key in keys if key in listed_keys)}
        markers = find_markers(counts, n_rows, vouched, in_file=True)
        self.labels = Counter(
            {text: count for text, count in self.labels.items() if bare(text) not in markers}
        )

    def blanks(self) -> Counter[str]:
        """The number of cells with each marker of unlabeled rows."""
        blanks: Counter[str] = Counter()
        for text in sorted(self.counts.keys() - self.labels.keys()):
            blanks[text.strip()] += self.counts[text]
        return blanks


class Classes:
    """The classes of one or more label columns. Each goes by its listed or its most common spelling."""

    def __init__(self, columns: Sequence[LabelColumn], listed_names: Collection[Any]) -> None:
        counts = sum((column.labels for column in columns), Counter())
        name_of = _names(counts, listed_names)
        code_of_name = {name: code for code, name in enumerate(dict.fromkeys(name_of.values()))}
        check_class_count(len(code_of_name))
        self._code_of = {text: code_of_name[name] for text, name in name_of.items()}
        names = list(code_of_name)
        if not listed_names:
            refuse_several(names)
            refuse_two_cases([column.labels for column in columns])
            dtypes = [run.dtype for column in columns if column.labels for run in column.runs]
            names = _typed(pl.Series(names, dtype=pl.String), dtypes).to_list()
        self.names = class_array(names)

    def of(self, column: LabelColumn) -> tuple[Array, Array]:
        """The positions of the column's labeled cells, and their classes as positions in `names`."""
        return coded_rows(column.runs, {text: self._code_of[text] for text in column.labels})


def class_keys(texts: Iterable[str]) -> list[str]:
    """What the spellings of one class share."""
    visible = pl.Series(list(texts), dtype=pl.String).str.replace_all(r"[\x00\p{Cf}]", "")
    return word_keys(visible).to_list()


def _names(counts: Counter[str], listed_names: Collection[Any]) -> dict[str, Any]:
    """Each text's class: the listed name that it equals or alone resembles, else its most common spelling."""
    key_of = dict(zip(counts, class_keys(counts), strict=True))
    name_of_key: dict[str, Any] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        name_of_key.setdefault(key_of[text], text.strip())
    exact = {str(name): name for name in listed_names}
    listed_keys = class_keys(exact)
    for key, name in zip(listed_keys, exact.values(), strict=True):
        if listed_keys.count(key) == 1:
            name_of_key[key] = name
    return {text: exact.get(text.strip(), name_of_key[key]) for text, key in key_of.items()}


def _typed(names: pl.Series, dtypes: list[pl.DataType]) -> pl.Series:
    """Classes keep the type of their columns, if these agree."""
    dtypes = [dtype for dtype in dtypes if dtype != pl.Null]
    if all(dtype == pl.Boolean for dtype in dtypes):
        return names == "true"
    if not all(dtype.is_numeric() for dtype in dtypes):
        return names
    are_whole = all(dtype.is_integer() for dtype in dtypes)
    numbers = names.cast(pl.Int64 if are_whole else pl.Float64, strict=False)
    return names if numbers.null_count() else numbers
