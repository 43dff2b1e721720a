"""`device` reaches the PyTorch back end, and a device that is not there is an error."""

import sys

import numpy as np
import pytest
from sklearn.datasets import make_blobs

import peakspread
from peakspread import PeakSpreading

X, TRUTH = make_blobs(2000, n_features=20, centers=5, cluster_std=5, random_state=0)
Y = np.where(np.arange(len(X)) < 40, TRUTH, -1)


@pytest.fixture
def searches(monkeypatch):
    """The sizes of the PyTorch searches made. Without a GPU, PyTorch's CPU device stands in for one."""
    torch = pytest.importorskip("torch")
    from peakspread.structure.neighbors import gpu

    sizes, real = [], torch.cuda.is_available()

    class Watched(gpu.Gpu):
        def __init__(self, points, device):
            super().__init__(points, device if real else "cpu")

        def search(self, queries, k):
            sizes.append(len(queries))
            return super().search(queries, k)

    monkeypatch.setattr(gpu, "Gpu", Watched)
    if not real:
        monkeypatch.setattr("peakspread.machine.check_device", lambda device: None)
    return sizes


@pytest.mark.parametrize("device", ["cuda", "cuda:0"])
def test_a_fit_on_the_device_agrees_with_the_cpu(searches, device):
    on_cpu = PeakSpreading().fit(X, Y).transduction_
    assert not searches
    on_device = PeakSpreading(device=device).fit(X, Y).transduction_
    assert sum(searches) >= len(X)
    assert np.mean(on_device == on_cpu) > 0.99


def test_a_loaded_model_moves_to_the_device_and_back(searches, tmp_path):
    PeakSpreading().fit(X, Y).save(tmp_path / "model")
    model, new = peakspread.load(tmp_path / "model"), X[:300] + 0.5
    on_cpu = model.predict(new)
    assert np.mean(model.set_params(device="cuda").predict(new) == on_cpu) > 0.99
    np.testing.assert_array_equal(model.set_params(device="cpu").predict(new), on_cpu)
    assert searches == [300]


@pytest.mark.parametrize("device", ["gpu", "mps", "cuda:", "cuda:-1", "CUDA", None, 0])
def test_an_unknown_device_is_refused(device):
    with pytest.raises(ValueError, match="device must be 'cpu', 'cuda' or 'cuda:N'"):
        PeakSpreading(device=device).fit(X, Y)


@pytest.mark.parametrize("n_columns", [2, 20])
def test_missing_pytorch_is_an_error_at_any_width(monkeypatch, n_columns):
    narrow = X[:, :n_columns]
    fitted = PeakSpreading().fit(narrow, Y).set_params(device="cuda")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ValueError, match="needs PyTorch"):
        fitted.predict(narrow)
    with pytest.raises(ValueError, match="needs PyTorch"):
        PeakSpreading(device="cuda").fit(narrow, Y)
    with pytest.raises(ValueError, match="needs PyTorch"):
        peakspread.suggest(narrow, 3, device="cuda")


@pytest.mark.parametrize(("n_gpus", "message"), [(0, "finds none"), (1, "the last is 'cuda:0'")])
def test_a_missing_gpu_is_an_error(monkeypatch, n_gpus, message):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: n_gpus > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: n_gpus)
    with pytest.raises(ValueError, match=message):
        PeakSpreading(device="cuda:1").fit(X[:, :2], Y)
