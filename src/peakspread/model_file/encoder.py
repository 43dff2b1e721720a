"""How each column is read, as JSON values. The keys here are the format; the code's names are not."""

from peakspread.columns.encoder import Column, Encoder
from peakspread.columns.matrix import MatrixEncoder
from peakspread.columns.values import Notation
from peakspread.model_file.checks import Json


def pack_encoder(encoder: Encoder | MatrixEncoder) -> Json:
    if isinstance(encoder, MatrixEncoder):
        kind = "vectors" if encoder.is_embedding else "matrix"
        return {"kind": kind, "width": encoder.width, "names": encoder.header}
    columns = [
        {
            "name": c.name,
            "kind": c.kind,
            "levels": c.levels,
            "unit": c.unit,
            "length": c.length,
            "model": c.model,
            "read_as_format_1": c.format_1,
        }
        for c in encoder.columns
    ]
    decimal, date_order = encoder.notation
    return {"kind": "table", "columns": columns, "decimal_mark": decimal, "date_order": date_order}


def unpack_encoder(saved: Json) -> Encoder | MatrixEncoder:
    if saved["kind"] != "table":
        return MatrixEncoder(saved["width"], saved["kind"] == "vectors", tuple(saved["names"]))
    columns = [
        Column(c["name"], c["kind"], c["levels"], c["unit"], c["length"], c["model"], c["read_as_format_1"])
        for c in saved["columns"]
    ]
    return Encoder(columns, Notation(saved["decimal_mark"], saved["date_order"]))
