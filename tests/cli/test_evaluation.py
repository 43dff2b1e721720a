import numpy as np
import pytest
from matplotlib.image import imread
from sklearn.datasets import make_blobs

from peakspread import PeakSpreading
from peakspread.cli.evaluation import format_curves, plot_curves
from peakspread.features import Features
from peakspread.job import evaluation
from peakspread.job.evaluation import Curves
from peakspread.model.examples import Examples
from peakspread.model.targets import Targets
from peakspread.structure.building import build_structure

DRAWN = np.array([[0.5, 0.9], [0.7, 0.9]])
RUNS = {
    "peakspread, suggested": np.array([[0.75, 1]]),
    "peakspread, random": DRAWN,
    "1-NN, random": DRAWN - 0.1,
    "logistic regression, random": DRAWN - 0.2,
}
CURVES = Curves(np.array([3, 1_200]), RUNS, 5_000, 3)


def evaluate(X, y, n_pool=None, **options):
    """The first `n_pool` rows are the pool."""
    places = np.arange(len(X))
    places[n_pool or len(X) :] = -1
    examples = Examples(Features.of(X), Targets.of_classes(y, y.max() + 1), places, np.zeros(len(y), bool))
    return evaluation.evaluate(build_structure(Features.of(X[:n_pool]), **options), examples)


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr(evaluation, "DRAWS", 2)
    monkeypatch.setattr(evaluation, "LABELS_A_CLASS", (1, 20))


def test_every_method_learns_distant_blobs():
    X, y = make_blobs(300, centers=[[0, 0], [30, 0], [0, 30]], random_state=0)
    curves = evaluate(X, y)
    assert (curves.n_rows, curves.n_classes) == (300, 3)
    assert curves.label_counts.tolist() == [3, 60]
    assert all(runs[:, -1].min() > 0.95 for runs in curves.by_name.values())


def test_a_point_of_the_curve_equals_a_fresh_fit_scored_on_the_hidden_rows():
    X, y = make_blobs(200, cluster_std=3, random_state=0)
    curves = evaluate(X, y, scale=True)
    shown = np.isin(np.arange(200), np.random.default_rng(1).permutation(200)[: curves.label_counts[1]])
    fresh = PeakSpreading(scale=True).fit(X, np.where(shown, y, -1))
    assert curves.by_name["peakspread, random"][1, 1] == pytest.approx(
        (fresh.transduction_ == y)[~shown].mean()
    )


def test_labels_that_mean_nothing_score_as_chance():
    rng = np.random.default_rng(0)
    curves = evaluate(rng.random((320, 2)), rng.integers(4, size=320))
    assert all(runs[:, -1].mean() < 0.36 for runs in curves.by_name.values())


def test_labels_outside_the_pool_take_part():
    X, y = make_blobs(2_000, centers=20 * np.eye(3), random_state=0)
    X[::7, 0] = np.nan
    curves = evaluate(X, y, n_pool=200)
    assert (curves.n_rows, curves.n_classes, curves.label_counts[-1]) == (2_000, 3, 50)
    assert curves.by_name["peakspread, suggested"][0, -1] > 0.9


def test_two_rows_give_a_result():
    assert evaluate(np.array([[0.0], [1.0]]), np.array([0, 1])).by_name["peakspread, suggested"] == 0


def test_a_single_class_is_refused():
    with pytest.raises(ValueError, match="two classes"):
        evaluate(np.eye(3), np.array([1, 1, 1]))


def test_the_table_gives_means_and_spreads():
    assert format_curves(CURVES).splitlines()[-4:] == [
        "         peakspread    peakspread          1-NN   logistic regression",
        "labels    suggested        random        random                random",
        "     3         75.0   60.0 (10.0)   50.0 (10.0)           40.0 (10.0)",
        " 1,200        100.0   90.0 ( 0.0)   80.0 ( 0.0)           70.0 ( 0.0)",
    ]


def test_the_plots_format_follows_its_name(tmp_path):
    plot_curves(CURVES, tmp_path / "curves.png")
    plot_curves(CURVES, tmp_path / "curves.svg")
    with pytest.raises(ValueError, match="not supported"):
        plot_curves(CURVES, tmp_path / "curves.doc")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["curves.png", "curves.svg"]
    assert imread(tmp_path / "curves.png").std() > 0
    assert "logistic regression" in (tmp_path / "curves.svg").read_text("utf-8")
