import gzip
from pathlib import Path

import numpy as np
import pytest

from benchmarks.paper import datasets, trials
from benchmarks.paper.__main__ import main
from benchmarks.paper.methods import METHODS


def test_quick_mode_writes_every_figure_and_table_and_resumes(tmp_path, monkeypatch):
    main(["--quick", "--out", str(tmp_path)])
    tables = (tmp_path / "tables.md").read_text(encoding="utf-8")
    for number in (1, 2, 3, 4):
        assert (tmp_path / f"paper-figure-{number}.png").read_bytes().startswith(b"\x89PNG")
        assert f"## Table {number}" in tables
    accuracy = tables.split("## Table 3")[1].split("##")[0]
    for method in METHODS:
        assert 60 < float(accuracy.split(f"| {method} | ")[1].split()[0]) <= 100
    assert "nan" not in tables

    monkeypatch.setattr(trials, "build", None)  # no trial can run again
    monkeypatch.setattr("benchmarks.paper.figures.draw_all", lambda *_: None)
    main(["--quick", "--out", str(tmp_path), "--resume"])
    assert (tmp_path / "tables.md").read_text(encoding="utf-8") == tables
    with pytest.raises(TypeError, match="not callable"):
        main(["--quick", "--out", str(tmp_path), "--resume", "EEKNN"])


@pytest.mark.parametrize("method", ["LGC", "BB-LGC", "improved-LGC", "LGC-(l0,K)", "EEKNN"])
def test_reusing_a_graph_scores_the_same_as_fresh_fits(method):
    X, truth = datasets.moons(300)
    labelings, estimator = list(datasets.draws(truth, 3, 3, seed=0)), METHODS[method].estimator()
    fresh = [100 * np.mean((estimator.fit(X, y).transduction_ == truth)[y < 0]) for y in labelings]
    np.testing.assert_allclose(trials.accuracies(estimator, X, truth, labelings), fresh)


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A folder laid out like the public one, holding a set of three rows."""
    (tmp_path / "toy.data.gz").write_bytes(gzip.compress(b"0.1 2\n3 4.25\n5 6\n", mtime=0))
    (tmp_path / "toy.labels0.gz").write_bytes(gzip.compress(b"2\n1\n2\n", mtime=0))
    table = np.array([[0.1, 2, 2], [3, 4.25, 1], [5, 6, 2]])
    monkeypatch.setitem(datasets.CHECKSUMS, "Toy", datasets.checksum(table))
    return tmp_path


def test_a_set_is_downloaded_once(source):
    for address in (source.as_uri(), (source / "gone").as_uri()):
        X, truth = datasets.public_set("Toy", source / "data", address)
        assert X.tolist() == [[0.1, 2], [3, 4.25], [5, 6]]
        assert truth.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [(gzip.compress(b"2\n1\n1\n", mtime=0), "checksum"), (b"<html>", "Could not download")],
)
def test_a_bad_download_is_refused_and_not_kept(source, labels, cause):
    (source / "toy.labels0.gz").write_bytes(labels)
    with pytest.raises(ValueError, match=cause):
        datasets.public_set("Toy", source / "data", source.as_uri())
    assert not (source / "data").exists()


def test_a_changed_file_stops_the_command(tmp_path, capsys):
    (tmp_path / "d31.csv").write_text("x1,x2,label\n1,2,1\n3,4,2\n")
    with pytest.raises(SystemExit, match="1"):
        main(["--data", str(tmp_path), "--out", str(tmp_path / "out")])
    assert "does not match its checksum" in capsys.readouterr().err


@pytest.mark.parametrize(("name", "n_classes"), [("D31", 31), ("S2", 15), ("Aggregation", 7), ("Flame", 2)])
def test_the_public_sets_match_their_checksums(name, n_classes):
    folder = Path(__file__).parents[3] / "shared/data"
    if not (folder / f"{name.lower()}.csv").exists():
        pytest.skip(f"needs ../shared/data/{name.lower()}.csv")
    assert datasets.public_set(name, folder)[1].max() + 1 == n_classes
