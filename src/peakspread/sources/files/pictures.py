"""A folder of pictures, as a table of their paths."""

import os
from pathlib import Path

import polars as pl

from peakspread.errors import InputError
from peakspread.sources.files.folders import files_in, is_picture
from peakspread.sources.names import listed
from peakspread.sources.table import MemoryTable, ReadOptions, Table

_SPLITS = {"train", "test", "val", "valid", "validation"}


def read(name: str, path: Path, options: ReadOptions) -> Table:
    """`file` is each path within the folder. `folder`, if there are subfolders, names the top one."""
    files = files_in(path)
    pictures = [file for file in files if is_picture(file)]
    try:
        cells = pl.DataFrame({"file": [file.as_posix() for file in pictures]})
    except UnicodeEncodeError as error:
        raise InputError(
            f"The name of {error.object!a} in {name} is not valid text. Rename the file."
        ) from None
    folders = _top_folders(pictures)
    if any(folders):
        cells = cells.with_columns(folder=pl.Series(folders))
    table = MemoryTable(name, cells)
    table.image_columns = ["file"]
    table.default_features = ["file"]
    if others := [repr(file.as_posix()) for file in files if not is_picture(file)]:
        count = "1 file" if len(others) == 1 else f"{len(others):,} files"
        table.notes.append(f"Passed over {count} without the ending of a picture: {listed(others)}.")
    return table


def _top_folders(pictures: list[Path]) -> list[str | None]:
    """For each picture, the first folder below the one that holds them all, or None if it lies loose."""
    root = os.path.commonpath([file.parent for file in pictures])
    chains = [file.parent.relative_to(root).parts for file in pictures]
    tops = {chain[0].lower() for chain in chains if chain}
    has_subfolders = any(len(chain) > 1 for chain in chains)
    if tops <= _SPLITS and has_subfolders:  # as in train/cat and test/cat
        chains = [chain[1:] for chain in chains]
    return [chain[0] if chain else None for chain in chains]
