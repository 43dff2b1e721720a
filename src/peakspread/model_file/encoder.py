"""How a table or a matrix is read, as JSON values. Each kind of column says what it saves."""

from peakspread.columns.encoder import Encoder
from peakspread.columns.kinds import KINDS
from peakspread.columns.matrix import MatrixEncoder
from peakspread.columns.values import Notation
from peakspread.model_file.checks import Json


def pack_encoder(encoder: Encoder | MatrixEncoder) -> Json:
    if isinstance(encoder, MatrixEncoder):
        kind = "vectors" if encoder.is_embedding else "matrix"
        return {"kind": kind, "width": encoder.width, "names": encoder.header}
    return {
        "kind": "table",
        "columns": [{"kind": column.kind, "fields": column.saved()} for column in encoder.columns],
        "decimal_mark": encoder.notation.decimal,
        "date_order": encoder.notation.date_order,
    }


def unpack_encoder(saved: Json) -> Encoder | MatrixEncoder:
    if saved["kind"] != "table":
        return MatrixEncoder(saved["width"], saved["kind"] == "vectors", tuple(saved["names"]))
    columns = [KINDS[column["kind"]](**column["fields"]) for column in saved["columns"]]
    return Encoder(columns, Notation(saved["decimal_mark"], saved["date_order"]))
