"""When texts and pictures are embedded, with stand-ins for the models."""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from peakspread import PeakSpreading
from peakspread.embedding import EmbeddedTexts
from peakspread.embedding.text_models import load_text_model

N = 60
RNG = np.random.default_rng(0)
WORDS = ["my", "card", "was", "lost", "please", "send", "refund", "today", "never", "came", "the", "order"]
MEASURED = {name: RNG.normal(size=N) for name in "xyz"}
TICKET = {
    "id": np.arange(N),
    "day": [f"2024-01-{1 + row % 28:02}" for row in range(N)],
    "channel": ["mail", "chat"] * (N // 2),
    "amount": MEASURED["x"],
}


def sentences(n_words, words=WORDS, space=" "):
    return [space.join(np.random.default_rng(row).choice(words, n_words)) for row in range(N)]


@pytest.mark.parametrize(
    ("others", "cells", "verdict"),
    [
        ({}, sentences(2), "text"),
        ({"id": np.arange(N)}, sentences(8), "text"),
        (TICKET, sentences(8), "text"),
        (TICKET, sentences(8, ["我的", "卡片", "丢了", "退款", "订单"], ""), "text"),
        (TICKET, sentences(8, ["मेरा", "कार्ड", "खो", "गया"]), "text"),
        (TICKET, sentences(8)[:20] * 3, "text"),
        (MEASURED, sentences(40), "text"),
        (MEASURED, sentences(8), "free text"),
        (TICKET, sentences(2), "free text"),
        (TICKET, sentences(8)[:5] + [None] * (N - 5), "identifier"),
        (TICKET, sentences(8)[:3] * 20, "category"),
        (TICKET, [f"https://example.org/my/card/was/lost/{row}" for row in range(N)], "identifier"),
        (MEASURED, [f"IMG_{row}.jpg" for row in range(N)], "pictures that are not found"),
    ],
)
def test_a_text_is_used_where_it_outweighs_the_other_columns(read, others, cells, verdict):
    assert read(others | {"a": cells}).verdicts["a"] == verdict


def test_the_longest_text_leads_and_a_named_one_stands_alone(read):
    cells = {"from": sentences(2), "subject": sentences(4), "body": sentences(20)}
    assert read(cells).encoder.names == ["body", "subject"]
    assert read(cells, text=["subject"]).encoder.names == ["subject"]


def test_python_hears_of_a_text_that_is_left_out(read, caplog):
    with caplog.at_level("WARNING", "peakspread.columns"):
        read(MEASURED | {"remark": sentences(8)})
    assert "'remark' is left out: free text" in caplog.text


def test_a_text_column_needs_no_flag_and_blanks_are_missing(cli, monkeypatch):
    seen = []

    def embed(texts, model, **options):
        assert model == "tiny"
        seen.extend(texts)
        counts = [[t.count("a"), t.count("b")] if t else [np.nan] * 2 for t in texts]
        return EmbeddedTexts(np.array(counts, np.float32))

    monkeypatch.setattr("peakspread.columns.kinds.text.embed_texts", embed)
    monkeypatch.setattr("peakspread.embedding.class_vectors", lambda *_, **__: np.full((2, 2), np.nan))
    texts = ["a " * 9 * n + "b" * n if n % 2 else "b " * 9 * n + "a" * n for n in range(1, 41)]
    pl.DataFrame({"text": [*texts, "NA"], "label": ["A"] + [None] * 38 + ["B", None]}).write_csv("in.csv")
    result = cli.table("label", "in.csv", "--text-model", "tiny")
    assert result["predicted_label"][:40].to_list() == ["A", "B"] * 20
    assert seen[40] is None


def test_without_the_extra_a_table_of_texts_is_refused(cli, monkeypatch):
    load_text_model.cache_clear()
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    pl.DataFrame(TICKET | {"message": sentences(8), "label": ["a", "b"] + [None] * (N - 2)}).write_csv(
        "in.csv"
    )
    assert "pip install '.[text]'" in cli.refusal("label", "in.csv")


@pytest.fixture
def pictures(tmp_path, monkeypatch):
    """Red and blue pictures by turns, and a model that sees their color."""
    image = pytest.importorskip("PIL.Image")
    pytest.importorskip("torch")
    model = SimpleNamespace(encode=lambda picture: np.asarray(picture)[0, 0] / 255)
    monkeypatch.setattr("peakspread.embedding.images._load_model", lambda *_: model)
    (tmp_path / "data").mkdir()
    for row in range(20):
        color = (200, row, 2 * row) if row % 2 else (2 * row, row, 200)
        image.new("RGB", (4, 4), color).save(tmp_path / "data" / f"{row}.png")
    return [f"{row}.png" for row in range(20)]


def test_pictures_are_recognized_as_paths_bytes_and_records(read, pictures, tmp_path):
    folder = tmp_path / "data"
    contents = [(folder / name).read_bytes() for name in pictures]
    records = [{"bytes": content, "path": None} for content in contents]
    readings = [
        read({"a": cells, "w": MEASURED["x"][:20]}, folder=folder) for cells in (pictures, contents, records)
    ]
    for reading in readings:
        assert reading.verdicts["a"] == "image"
        assert reading.features().embeddings[0].argmax(axis=1).tolist() == [2, 0] * 10
    many = {f"m{at}": RNG.normal(size=20) for at in range(10)} | {"a": pictures}
    assert read(many, folder=folder).left_out == {"a": "pictures"}
    assert read(many, folder=folder, image_columns=["a"]).verdicts["a"] == "image"
    assert read(many, folder=folder, images=["a"]).verdicts["a"] == "image"


def test_an_unreadable_picture_is_named_and_left_unlabeled(cli, pictures, caplog):
    Path("data/5.png").write_text("no picture")
    y = ["blue", "red"] * 2 + [None] * 16
    pl.DataFrame({"file": pictures, "label": y}).write_csv("data/in.csv")
    expected = ["blue", "red"] * 10
    expected[5] = None
    for command in (["label", "--save-model", "m.npz"], ["predict", "m.npz"]):
        status, out, err = cli.run(command[0], *command[1:], "data/in.csv")
        assert status == 0
        assert "Row 6 is left unlabeled: the picture '5.png' cannot be read" in err
        assert pl.read_csv(out)["predicted_label"].to_list() == expected
    with caplog.at_level("WARNING", "peakspread.columns"):
        PeakSpreading().fit(pl.DataFrame({"file": [f"data/{name}" for name in pictures]}), y)
    assert "'data/5.png' cannot be read" in caplog.text


def test_no_readable_picture_at_all_is_refused(cli, pictures):
    pl.DataFrame({"file": pictures, "label": ["a", "b"] + [None] * 18}).write_csv("in.csv")
    assert "file (pictures that are not found)" in cli.refusal("label", "in.csv")
    assert "'0.png' cannot be read" in cli.refusal("label", "in.csv", "--image-column", "file")
