"""A folder of pictures, as a table of their paths."""

import os
from pathlib import Path

import polars as pl

from peakspread.errors import InputError
from peakspread.sources.files.folders import PICTURE_SUFFIXES, files_in
from peakspread.sources.table import MemoryTable, ReadOptions, Table


def read(name: str, path: Path, options: ReadOptions) -> Table:
    """`file` is each path within the folder. `folder`, if there are subfolders, names the one it lies in."""
    files = [file for file in files_in(path) if file.suffix.lower() in PICTURE_SUFFIXES]
    try:
        cells = pl.DataFrame({"file": [file.as_posix() for file in files]})
    except UnicodeEncodeError as error:
        raise InputError(
            f"The name of {error.object!a} in {name} is not valid text. Rename the file."
        ) from None
    top = Path(os.path.commonpath([file.parent for file in files]))
    subfolders = [None if file.parent == top else file.parent.name for file in files]
    table = MemoryTable(name, cells.with_columns(folder=pl.Series(subfolders)) if any(subfolders) else cells)
    table.image_columns = table.default_features = ["file"]
    return table
