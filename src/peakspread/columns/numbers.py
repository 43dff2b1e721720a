"""Read numbers from cells, with either decimal mark and with the marks that group thousands."""

import polars as pl

from peakspread.columns.spellings import completed

# To be filled with the thousands mark and the decimal mark.
GROUPED = r"^[-+]?[1-9]\d{{0,2}}(,\d\d)*(\{0}\d{{3}})+(\{1}\d*)?$"  # India groups in twos


def _number_text(cells: pl.Series) -> pl.Series:
    """The cells without currency signs and spaces between thousands, and with any minus sign first."""
    text = cells.str.normalize("NFKC").str.replace("−", "-")
    text = text.str.replace_all(r"[\p{Sc}%]", "").str.strip_chars()
    text = text.str.replace_all(r"[ '’](\d{3})\b", "${1}")
    return text.str.replace(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", "-${1}${2}")  # as accountants write losses


def both_readings(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each cell's value if the decimal mark is a point, and if it is a comma."""
    text = _number_text(cells)

    def reading(mark: str, other: str) -> pl.Series:
        valid = ~text.str.contains(other, literal=True) | text.str.contains(GROUPED.format(other, mark))
        bare = text.str.replace_all(other, "", literal=True).str.replace(mark, ".", literal=True)
        return bare.cast(pl.Float64, strict=False).set(~valid.fill_null(False), None)

    return reading(".", ","), reading(",", ".")


def plain_numbers(cells: pl.Series, decimal: str | None) -> pl.Series:
    """The quick reading of text cells: null unless a program would write the number so."""
    if decimal == ",":
        cells = cells.str.replace(".", "x", literal=True).str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)


def to_numbers(cells: pl.Series, decimal: str | None) -> pl.Series:
    """Null where a cell is no number, or where it is one like 1,234 and `decimal` is None."""
    if cells.dtype != pl.String:
        return cells.cast(pl.Float64)

    def read(text: pl.Series) -> pl.Series:
        point, comma = both_readings(text)
        best = comma.fill_null(point) if decimal == "," else point.fill_null(comma)
        return best if decimal else best.set((point != comma).fill_null(False), None)

    return completed(plain_numbers(cells, decimal), cells, read)
