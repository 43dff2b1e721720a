"""AnnData, in a file or in memory."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from peakspread.errors import InputError
from peakspread.sources.files import open_table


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
