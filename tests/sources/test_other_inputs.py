"""Databases, single-cell files and folders of pictures are tables too."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from peakspread.errors import InputError
from peakspread.sources.files import open_table


def database(script):
    with closing(sqlite3.connect("my #1?.db")) as connection:
        connection.executescript(script)
    return Path("my #1?.db")


def test_a_database_table_is_read_in_order_and_left_unchanged(files):
    path = database('''
        CREATE TABLE "my ""pets""" (id INTEGER PRIMARY KEY AUTOINCREMENT, "a b" REAL, mixed, photo, label);
        CREATE INDEX backwards ON "my ""pets""" ("a b", mixed, photo, label);
        INSERT INTO "my ""pets""" VALUES (1, 9, 'x', x'ff', NULL), (2, 0.5, 7, NULL, NULL);
    ''')
    before = path.read_bytes()
    cells = files.read(path)
    assert cells.columns == ["id", "a b", "mixed", "photo", "label"]
    assert cells.rows() == [(1, 9.0, "x", b"\xff", None), (2, 0.5, "7", None, None)]
    assert (path.read_bytes(), list(Path().iterdir())) == (before, [path])


def test_one_of_several_tables_must_be_named(files):
    path = database("""
        CREATE TABLE a (x); CREATE TABLE Pets (y); INSERT INTO Pets VALUES (1), (2);
        CREATE VIEW big AS SELECT y FROM Pets WHERE y > 1;
    """)
    assert files.refusal(path).options == ("table",)
    assert "Choose one of a, Pets, big" in str(files.refusal(path, table="a; DROP TABLE a"))
    assert files.read(path, table="pets").rows() == [(1,), (2,)]
    assert files.read(path, table="big").rows() == [(2,)]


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


def cells_file(X, genes=None, **obsm):
    anndata = pytest.importorskip("anndata")
    n_cells, n_genes = X.shape
    obs = pd.DataFrame(
        {"label": pd.Categorical(["T", "B"] + [None] * (n_cells - 2)), "depth": np.arange(n_cells)},
        [f"cell{row}" for row in range(n_cells)],
    )
    var = pd.DataFrame(index=[f"g{gene}" for gene in (range(n_genes) if genes is None else genes)])
    anndata.AnnData(X, obs, var, obsm=obsm, uns={"by": "me"}).write_h5ad("in.h5ad")
    return anndata


def test_anndata_gives_obs_and_its_components_and_is_copied_with_the_results(files):
    X, pca = np.ones((3, 5), np.float32), np.arange(6.0).reshape(3, 2)
    anndata = cells_file(X, X_umap=-pca, X_pca=pca)
    with open_table("in.h5ad") as table:
        assert list(table.default_features) == ["X_pca"]
    assert files.read("in.h5ad").row(1) == ("cell1", "B", 1, [2, 3])
    added = {"class": ["T", "B", None], "sure": [1.0, 1.0, 0.5]}
    result = anndata.read_h5ad(files.copy("in.h5ad", "out.h5ad", added))
    assert result.obs.iloc[1].to_dict() == {"label": "B", "depth": 1, "class": "B", "sure": 1.0}
    assert (result.uns["by"], list(result.obsm), result.X.tolist()) == ("me", ["X_pca", "X_umap"], X.tolist())
    assert files.read(files.copy("in.h5ad", "out.csv")).columns == ["obs_names", "label", "depth", "new"]
    with pytest.raises(InputError, match="copy of an"):
        files.copy("out.csv", "other.h5ad")


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_counts_are_normalized_and_other_values_are_not(files, layout):
    counts = np.array([[1, 3, 0], [0, 0, 0], [10, 30, 0]], np.float32)
    cells_file(layout(counts))
    expected = np.log1p([[2500, 7500, 0], [0, 0, 0], [2500, 7500, 0]])
    np.testing.assert_allclose(files.read("in.h5ad")["X"].to_numpy(), expected, rtol=1e-6)
    cells_file(layout(counts / 4))
    np.testing.assert_array_equal(files.read("in.h5ad")["X"].to_numpy(), counts / 4)


def test_many_genes_are_folded_by_name_and_keep_their_distances(files):
    X = sparse.random(20, 20_000, 0.05, "csr", np.float32, np.random.default_rng(0))
    cells_file(X)
    folded = files.read("in.h5ad")["X"].to_numpy()
    assert folded.shape == (20, 1024)
    distances = [np.linalg.norm(rows[1:] - rows[0], axis=1) for rows in (folded, X.toarray())]
    np.testing.assert_allclose(*distances, rtol=0.1)
    cells_file(X[:, ::-1], range(19_999, -1, -1))
    np.testing.assert_allclose(files.read("in.h5ad")["X"].to_numpy(), folded, atol=1e-5)
