"""Read the columns of a format 2 file."""

from peakspread.columns.encoder import Column, Encoder
from peakspread.columns.matrix import MatrixEncoder
from peakspread.columns.values import Notation
from peakspread.model_file.checks import Json


def read_encoder(saved: Json) -> Encoder | MatrixEncoder:
    if saved["kind"] != "table":
        return MatrixEncoder(saved["width"], saved["kind"] == "vectors", tuple(saved["names"]))
    columns = [
        Column(c["name"], c["kind"], c["levels"], c["unit"], c["length"], c["model"], c["read_as_format_1"])
        for c in saved["columns"]
    ]
    return Encoder(columns, Notation(saved["decimal_mark"], saved["date_order"]))
