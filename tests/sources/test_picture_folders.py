"""A folder or an archive of pictures."""

import shutil
import zipfile
from pathlib import Path

import pytest

from peakspread.sources.files import open_table


def pictures(*names):
    for name in names:
        Path("photos", name).parent.mkdir(parents=True, exist_ok=True)
        Path("photos", name).write_bytes(name.encode())


@pytest.mark.parametrize("source", ["photos", "photos.zip"])
def test_a_folder_of_pictures_lists_them_with_their_subfolders(files, source):
    pictures("all/cat/10.jpg", "all/cat/9.PNG", "all/new.jpg", "all/cat/._9.jpg", "notes.txt", ".cache/1.jpg")
    shutil.make_archive("photos", "zip", "photos")
    with open_table(source) as table:
        [(_, cells)] = table.batches()
        assert cells.rows() == [("all/cat/9.PNG", "cat"), ("all/cat/10.jpg", "cat"), ("all/new.jpg", None)]
        assert (table.folder / cells["file"][0]).read_bytes() == b"all/cat/9.PNG"
        assert list(table.image_columns) == list(table.default_features) == ["file"]


def test_paths_in_a_file_start_at_its_folder(files):
    pictures("a.jpg")
    assert files.read("photos").columns == ["file"]
    files.parse("file,label\na.jpg,cat\n", "photos/list.csv")
    with open_table(Path("photos/list.csv")) as table:
        assert table.folder == Path("photos")


def test_a_folder_of_other_files_is_refused(files):
    pictures("a.csv", "b.csv")
    assert "no Parquet files and no pictures" in str(files.refusal("photos"))


@pytest.mark.parametrize(
    "folders",
    [
        {"cat/monday/a.jpg": "cat", "cat/b.jpg": "cat", "dog/monday/x/a.jpg": "dog", "new.jpg": None},
        {"set/train/cat/a.jpg": "cat", "set/Val/dog/monday/a.jpg": "dog", "set/test/a.jpg": None},
        {"train/monday/a.jpg": "train", "bus/monday/a.jpg": "bus"},
        {"valid/a.jpg": "valid", "test/a.jpg": "test"},
    ],
)
def test_the_top_folder_is_the_class(files, folders):
    pictures(*folders)
    assert dict(files.read("photos").rows()) == folders


def test_files_that_are_passed_over_are_counted_and_named(files):
    pictures("a.ppm", "b.HEIC", "cat/c.cr2", "notes.txt", ".DS_Store")
    with open_table("photos") as table:
        assert table.count_rows() == 2
        assert table.notes == [
            "Passed over 2 files without the ending of a picture: 'cat/c.cr2', 'notes.txt'."
        ]


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
@pytest.mark.parametrize("slash", ["/", "\\"])
def test_names_in_an_archive_need_no_flag(files, encoding, slash):
    name = f"größe{slash}é.jpg".encode(encoding)
    stand_in = "x" * len(name)
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr(stand_in, b"one")
        archive.writestr("猫/a.jpg", b"two")
    Path("in.zip").write_bytes(Path("in.zip").read_bytes().replace(stand_in.encode(), name))
    assert files.read("in.zip").rows() == [("größe/é.jpg", "größe"), ("猫/a.jpg", "猫")]
