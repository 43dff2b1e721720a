"""Read a file of format 2, which release 0.2 wrote."""

from peakspread.model_file.checks import Arrays, Json
from peakspread.model_file.current import assemble
from peakspread.model_file.record import SavedModel
from peakspread.model_file.released.format_2_classifier import read_classifier
from peakspread.model_file.released.format_2_columns import read_encoder


def read(header: Json, arrays: Arrays) -> SavedModel:
    return assemble(header, read_encoder(header["input"]), read_classifier(header["classifier"], arrays))
