"""A model of one AnnData labels another only where their features mean the same."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.decomposition import PCA

from peakspread import InputError, PeakSpreading, load, read_table

anndata = pytest.importorskip("anndata")
h5py = pytest.importorskip("h5py")


def cells(seed=0, shares=(1, 1, 1), n_genes=30):
    """Three types of cell, each with a third of the genes raised. `obs.label` has a few of `obs.truth`."""
    rng = np.random.default_rng(seed)
    codes = np.r_[np.arange(12) % 3, rng.choice(3, 108, p=np.divide(shares, sum(shares)))]
    counts = rng.poisson(1 + 20 * (np.arange(n_genes) * 3 // n_genes == codes[:, None]))
    truth = np.array(["B", "NK", "T"], object)[codes]
    labels = np.where(np.arange(120) < 12, truth, None)
    obs = pd.DataFrame({"truth": truth, "label": labels}, [f"cell{row}" for row in range(120)])
    genes = pd.DataFrame(index=[f"g{gene}" for gene in range(n_genes)])
    return anndata.AnnData(counts.astype("f4"), obs, genes)


def with_pca(data, pca=None, keep_loadings=False):
    pca = pca or PCA(8).fit(np.log1p(data.X))
    data.obsm["X_pca"] = pca.transform(np.log1p(data.X))
    if keep_loadings:
        data.varm["PCs"] = pca.components_.T
    return pca


def is_right(labels, data):
    return list(labels) == list(data.obs["truth"])


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_an_object_is_read_as_it_is(layout, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    data = cells()
    data.X = layout(data.X)
    data.obs["mixed"] = [1, "a", None] * 40
    data.uns["cannot be written"] = object()
    view = data[:100]
    before = data.obs.copy()
    assert is_right(PeakSpreading().fit(view, "label").transduction_, view)
    assert view.is_view
    pd.testing.assert_frame_equal(data.obs, before)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_a_backed_object_stays_with_its_file(layout, tmp_path):
    data = cells()
    data.X = layout(data.X)
    data.write_h5ad(tmp_path / "in.h5ad")
    backed = anndata.read_h5ad(tmp_path / "in.h5ad", backed="r")
    model = PeakSpreading().fit(backed, "label")
    assert is_right(model.transduction_, data)
    assert is_right(model.predict(backed[10:50]), data[10:50])
    assert backed.filename == tmp_path / "in.h5ad"
    backed.file.close()


@pytest.mark.parametrize("n_genes", [30, 1200])
def test_genes_are_matched_by_name(n_genes, tmp_path):
    PeakSpreading().fit(cells(n_genes=n_genes), "label").save(tmp_path / "model.npz")
    model = load(tmp_path / "model.npz")
    new = cells(1, n_genes=n_genes)
    extra = anndata.AnnData(np.full((120, 2), 900, "f4"), new.obs, pd.DataFrame(index=["x", "y"]))
    shuffled = anndata.concat([extra, new[:, ::-1]], axis=1)
    shuffled.obsm["X_pca"] = np.zeros((120, 4))
    np.testing.assert_allclose(model.predict_proba(shuffled), model.predict_proba(new), atol=1e-4)
    assert is_right(model.predict(new[:, 2:]), new)
    with pytest.raises(InputError, match=f"lacks {n_genes // 2} of the model's {n_genes:,} genes: g0, g1"):
        model.predict(new[:, n_genes // 2 :])
    new.X = np.log1p(new.X)
    with pytest.raises(InputError, match="fitted on raw counts"):
        model.predict(new)


@pytest.mark.parametrize("keep_loadings", [False, True])
def test_only_the_same_axes_pass(keep_loadings):
    data = cells()
    pca = with_pca(data, keep_loadings=keep_loadings)
    model = PeakSpreading().fit(data[:80], "label")
    projected = cells(1, (5, 2, 1))
    with_pca(projected, pca, keep_loadings)
    for same in (data, data[::-1], data[80:], data[:1], projected):
        assert is_right(model.predict(same), same)

    other = cells(1, (5, 2, 1))
    with_pca(other, keep_loadings=keep_loadings)
    flipped = data.copy()
    flipped.obsm["X_pca"] = -data.obsm["X_pca"]
    flipped.varm = {name: -loadings for name, loadings in data.varm.items()}
    for different in (other, flipped, *[other[:30]] * keep_loadings):
        with pytest.raises(InputError, match="PCA of its own, so its obsm/X_pca"):
            model.predict(different)


def test_what_is_built_on_another_pca_is_refused():
    both = [cells(), cells(1)]
    for data in both:
        with_pca(data)
        data.obsm["X_harmony"] = data.obsm["X_pca"] + 1
    model = PeakSpreading().fit(read_table(both[0], features=["X_harmony"]), "label")
    assert is_right(model.predict(both[0]), both[0])
    with pytest.raises(InputError, match="its obsm/X_harmony does not have the axes"):
        model.predict(both[1])


@pytest.mark.parametrize("feature", ["X", "counts", "X_frame", "x sparse"])
def test_the_command_takes_any_entry_or_layer(cli, feature):
    data = cells()
    data.layers["counts"] = sparse.csc_matrix(data.X)
    data.obsm["X_frame"] = data.to_df()
    data.obsm["X_sparse"] = sparse.csr_matrix(data.X)
    data.obsm["X_pca"] = np.random.default_rng(0).normal(size=(120, 5))
    data.write_h5ad("in.h5ad")
    output = cli.table("label", "in.h5ad", "--features", feature, "--save-model", "model.npz")
    assert output.columns == ["obs_names", "truth", "label", "predicted_label", "confidence", "status"]
    assert is_right(output["predicted_label"], data)
    data[:, ::-1].copy().write_h5ad("new.h5ad")
    assert is_right(cli.table("predict", "model.npz", "new.h5ad")["predicted_label"], data)
    assert "has X, X_frame, X_pca, X_sparse, counts" in cli.refusal("label", "in.h5ad", "--features", "umap")


def test_nullable_strings_are_written_back(cli):
    data = cells()
    data.obs["barcode"] = pd.array(data.obs_names, "string")
    with anndata.settings.override(allow_write_nullable_strings=True):
        data.write_h5ad("in.h5ad")
    cli.summary("label", "in.h5ad", "-o", "out.h5ad")
    obs = anndata.read_h5ad(Path("out.h5ad")).obs
    assert is_right(obs["predicted_label"], data)
    assert obs["barcode"].tolist() == data.obs_names.tolist()


@pytest.mark.parametrize("part", ["obs", "obs/label", "X"])
def test_a_newer_version_gets_a_message(cli, part):
    data = cells()
    data.X = sparse.csr_matrix(data.X)
    data.write_h5ad("in.h5ad")
    with h5py.File("in.h5ad", "r+") as file:
        file[part].attrs["encoding-version"] = "9.0.0"
    assert "pip install --upgrade anndata" in cli.refusal("label", "in.h5ad")
