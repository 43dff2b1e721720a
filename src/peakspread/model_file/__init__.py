"""Save and load predictors. docs/model-file.md describes the format."""

import json
import os
import zipfile
import zlib

import numpy as np

from peakspread.atomic import atomic_path
from peakspread.errors import InputError
from peakspread.model_file import current
from peakspread.model_file.checks import Arrays, Json
from peakspread.model_file.record import SavedModel
from peakspread.model_file.released import format_1, format_2

__all__ = ["SavedModel", "read_model", "write_model"]

FORMAT = "peakspread model"
VERSION = current.VERSION
_READERS = {1: format_1.read, 2: format_2.read, VERSION: current.read}
_DAMAGE = (
    ValueError,
    LookupError,
    TypeError,
    OSError,
    EOFError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)


def write_model(path: str | os.PathLike[str], model: SavedModel) -> None:
    """A model from a file of an earlier format is written in that format again, with its new metadata."""
    if model.released_file is None:
        header, arrays = current.write(model)
    else:
        header, arrays = model.released_file
        # Format 1 keeps the command's columns in its metadata, so that must stay as it is.
        header = header | {"saved_again_with" if header["version"] == 1 else "metadata": model.metadata}
    text = json.dumps({"format": FORMAT, **header}, default=_plain)
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return (value.astype(str) if value.dtype.kind == "M" else value).tolist()
    raise InputError(f"A model file holds only what JSON can, and so no {type(value).__name__}.")


def read_model(path: str | os.PathLike[str]) -> SavedModel:
    with open(path, "rb") as file:
        try:
            with np.load(file, allow_pickle=False) as archive:
                header = json.loads(archive["header"].tobytes())
                if header["format"] != FORMAT:
                    raise ValueError("it holds something else")
                if header["version"] <= VERSION:
                    return _read(header, {name: archive[name] for name in archive if name != "header"})
        except _DAMAGE as error:
            raise InputError(f"{path} is not a peakspread model, or it is damaged.") from error
    raise InputError(
        f"{path} was saved by a newer peakspread, in model format {header['version']}. "
        f"This one reads formats up to {VERSION}; upgrade it."
    )


def _read(header: Json, arrays: Arrays) -> SavedModel:
    model = _READERS[header["version"]](header, arrays).checked()
    return model if header["version"] == VERSION else model._replace(released_file=(header, arrays))
