"""Turn the cells of label columns into classes, whichever way each is spelled."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import polars as pl

from peakspread.columns.values import word_keys
from peakspread.errors import InputError
from peakspread.labels.labels import check_class_count, class_array
from peakspread.labels.markers import Marks, bare, find_marks
from peakspread.labels.runs import Run, coded_rows, count_values, run_of_cells
from peakspread.labels.spelling import refuse_several
from peakspread.numerics.arrays import Array
from peakspread.sources.names import find_column, listed, matching

LABEL_NAMES = ("label", "class", "target")
_SPELLINGS = 10  # of one class, at the most
_SYMBOL = 2  # letters. In so short a name, letter case often has a meaning: Co is cobalt and CO a gas


def find_label_column(columns: Sequence[str], stated: str | None) -> str | None:
    if stated is not None:
        return find_column(stated, columns, "for the labels", "label-column")
    found = matching(LABEL_NAMES, columns)
    if len(found) > 1:
        raise InputError(f"Each of the columns {listed(found)} may hold the labels.", "label-column")
    return found[0] if found else None


def two_cases(name: str, other: str, why: str) -> InputError:
    return InputError(
        f"The labels {name!r} and {other!r} differ only in letter case, {why}. "
        "Spell them alike if they are one class, and list all the classes if they are two.",
        "classes",
    )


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
        self.labels: Counter[str] = Counter()  # the counts of the texts that name a class
        self.suspects: set[str] = set()

    def sort_out(
        self, n_rows: int, unlabeled: Sequence[str] | None, names: Collection[str], mostly_labeled: bool
    ) -> None:
        """Find the `labels`. `names` are those of the listed classes."""
        filled = [text for text in self.counts if text.strip()]
        keys = dict(zip(filled, _keys(filled), strict=True))
        if unlabeled is None:
            counts: Counter[str] = Counter()
            for text in filled:
                counts[bare(text)] += self.counts[text]
            if mostly_labeled and 2 * counts["-1"] <= n_rows:
                del counts["-1"]
            known = set(_keys(names))
            vouched = {*names, *(bare(text) for text in filled if keys[text] in known)}
            marks = find_marks(counts, n_rows, vouched, in_file=True)
        else:
            stated = set(_keys(unlabeled))
            marks = Marks({bare(text) for text in filled if keys[text] in stated}, set())
        self.labels = Counter({text: self.counts[text] for text in filled if bare(text) not in marks.markers})
        self.suspects = {text for text in filled if bare(text) in marks.suspects}

    def blanks(self) -> Counter[str]:
        blanks: Counter[str] = Counter()
        for text in sorted(self.counts.keys() - self.labels.keys()):
            blanks[text.strip()] += self.counts[text]
        return blanks


class Classes:
    """The classes of one or more label columns. Each goes by its listed or its most common spelling."""

    def __init__(self, columns: Sequence[LabelColumn], given_names: Collection[Any]) -> None:
        counts = sum((column.labels for column in columns), Counter())
        keys = dict(zip(counts, _keys(counts), strict=True))
        exact = {str(name): name for name in given_names}
        listed_keys = _keys(exact)
        loose = {
            k: name for k, name in zip(listed_keys, exact.values(), strict=True) if listed_keys.count(k) == 1
        }
        usual = {keys[text]: text.strip() for text in sorted(counts, key=lambda t: (-counts[t], t))[::-1]}
        named = {text: exact.get(text.strip(), loose.get(key, usual[key])) for text, key in keys.items()}
        code_of = {name: code for code, name in enumerate(dict.fromkeys(named.values()))}
        check_class_count(len(code_of))
        self.code_of = {text: code_of[name] for text, name in named.items()}
        self.names = class_array(list(code_of))
        if not given_names:
            refuse_several(code_of)
            dtypes = [run.dtype for column in columns if column.labels for run in column.runs]
            self.names = class_array(_typed(pl.Series(list(code_of), dtype=pl.String), dtypes).to_list())

    def in_two_cases(self, column: LabelColumn) -> list[dict[str, Array]]:
        """For each class that this column has in several letter cases, the lines with each spelling."""
        groups: dict[tuple[int, str], Counter[str]] = {}
        for text, count in column.labels.items():
            groups.setdefault((self.code_of[text], text.strip().lower()), Counter())[text.strip()] += count
        varied = {name: counts for (_, name), counts in groups.items() if len(counts) > 1}
        symbols = [name for name in varied if sum(map(str.isalpha, name)) <= _SYMBOL]
        for name in symbols if len(symbols) == len(varied) else []:  # else the writer minds no case at all
            (first, most), (second, next_most) = varied[name].most_common(2)
            if 2 * next_most > most:
                raise two_cases(first, second, "and both are in use")
        return [
            {
                spelling: coded_rows(column.runs, {t: 0 for t in column.labels if t.strip() == spelling})[0]
                for spelling, count in counts.items()
                if count > 1 or name in symbols  # one odd spelling is a slip
            }
            for name, counts in varied.items()
        ]

    def of(self, column: LabelColumn) -> tuple[Array, Array]:
        """The column's labeled lines, and their classes."""
        return coded_rows(column.runs, {text: self.code_of[text] for text in column.labels})


def _keys(texts: Iterable[str]) -> list[str]:
    visible = pl.Series(list(texts), dtype=pl.String).str.replace_all(r"[\x00\p{Cf}]", "")
    return word_keys(visible).to_list()


def _typed(names: pl.Series, dtypes: list[pl.DataType]) -> pl.Series:
    """Classes keep the type of their columns, if these agree."""
    dtypes = [dtype for dtype in dtypes if dtype != pl.Null]
    if all(dtype == pl.Boolean for dtype in dtypes):
        return names == "true"
    if not all(dtype.is_numeric() for dtype in dtypes):
        return names
    numbers = names.cast(
        pl.Int64 if all(dtype.is_integer() for dtype in dtypes) else pl.Float64, strict=False
    )
    return names if numbers.null_count() else numbers
