"""Which columns are texts and pictures, with stand-ins for the models."""

import sys
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from uuid import NAMESPACE_DNS, uuid5

import numpy as np
import polars as pl
import pytest

from peakspread import PeakSpreading
from peakspread.embedding import EmbeddedTexts
from peakspread.embedding.text_models import load_text_model

N = 60
WORDS = ["my", "card", "was", "lost", "please", "send", "refund", "today", "never", "came", "the", "order"]
MEASURED = dict(zip("xyz", np.random.default_rng(0).normal(size=(3, N)), strict=True))
TICKET = {
    "id": np.arange(N),
    "day": [f"2024-01-{1 + row % 28:02}" for row in range(N)],
    "channel": ["mail", "chat"] * (N // 2),
    "amount": MEASURED["x"],
}


def sentences(n_words, words=WORDS, space=" "):
    return [space.join(np.random.default_rng(row).choice(words, n_words)) for row in range(N)]


def verdict_on(reading, name):
    """The column's kind, or why it is left out. A text is "sentences" with a model and "strings" without."""
    models = {column.name: column.model for column in reading.encoder.columns if column.kind == "text"}
    if name in models:
        return "sentences" if models[name] else "strings"
    return reading.verdicts[name]


def each_row(template):
    return [template.format(n=row, word=WORDS[row % 12], other=WORDS[row // 12]) for row in range(N)]


CELLS = {
    "sentences": [
        sentences(8),
        sentences(3),
        sentences(8, ["我的", "卡片", "丢了", "退款", "订单"], ""),
        sentences(8, ["พัสดุ", "ยังมา", "ไม่ถึง", "คืนเงิน"], ""),
        sentences(8, ["मेरा", "कार्ड", "खो", "गया"]),
        sentences(8)[:20] * 3,
        sentences(8)[:5] + [None] * (N - 5),
        sentences(8)[:5] + ["NA"] * (N - 5),
        each_row("look at my {word} and the {other} https://t.co/x{n}"),
        each_row("12:00:{n} WARN disk {word} is not ready for {other}"),
    ],
    "strings": [
        sentences(2),
        [text.title() for text in sentences(4)],
        each_row("{word}{other}"),
        each_row("SHOP {word} {n}"),
        each_row("BOLT-M{n}-{word}"),
        sentences(3, list("王李张伟芳娜敏静"), ""),
        sentences(4, list("😍🎉😡👎☀"), ""),
    ],
    "category": [
        sentences(8)[:3] * 20,
        sentences(3)[:20] * 3,
        each_row("{word}"),
    ],
    "identifier": [
        each_row("C{n:04}"),
        each_row("{word}_{n}"),
        each_row("Sample {n}"),
        each_row("{word}.{other}@example.org"),
        each_row("https://example.org/{word}/{other}"),
        each_row("{word}/{other}"),
        each_row("my notes on the {word} and the {other}.pdf"),
        each_row(r"C:\My Files\{word} {other}"),
        each_row("data/{word} files/{other} {n}"),
        [str(uuid5(NAMESPACE_DNS, str(row))) for row in range(N)],
    ],
    "pictures that are not found": [each_row("IMG_{n}.jpg")],
}


@pytest.mark.parametrize(
    "others", [TICKET, MEASURED, {"vector": np.eye(N)}], ids=["ticket", "numbers", "vector"]
)
@pytest.mark.parametrize(("verdict", "cells"), [(key, cells) for key in CELLS for cells in CELLS[key]])
def test_a_column_of_words_is_judged_by_its_own_cells(read, others, verdict, cells):
    assert verdict_on(read(others | {"a": cells}), "a") == verdict


def test_short_strings_under_an_identifiers_name_stay_out(read):
    assert read(MEASURED | {"user_id": each_row("{word}{other}")}).left_out == {"user_id": "identifier"}


def recurring(n_levels, space=" "):
    return [space.join(words) for words in product(WORDS, repeat=2)][:n_levels] * 4


@pytest.mark.parametrize(
    ("cells", "verdict"),
    [(recurring(100), "category"), (recurring(101), "strings"), (recurring(140, ""), "category")],
)
def test_many_levels_of_several_words_are_short_strings(read, cells, verdict):
    assert verdict_on(read({"a": cells}), "a") == verdict


def test_short_strings_alone_get_a_model_where_they_need_one(read):
    assert verdict_on(read({"a": sentences(2)}), "a") == "sentences"
    assert verdict_on(read({"a": recurring(140)}, classes={"fuel": None, "food": None}), "a") == "sentences"
    assert verdict_on(read({"a": CELLS["strings"][-1]}), "a") == "strings"


def test_options_keep_a_text_a_text(read):
    cells = MEASURED | {"message": sentences(8), "shop": sentences(2)}
    chosen = read(cells, features=["message", "shop"])
    assert [verdict_on(chosen, name) for name in ("message", "shop")] == ["sentences", "strings"]
    assert verdict_on(read(cells, text=["shop"]), "shop") == "sentences"


def test_the_longest_text_with_a_model_leads_unless_one_is_named(read):
    cells = {"from": [text.title() for text in sentences(4)], "subject": sentences(3), "body": sentences(20)}
    assert read(cells).encoder.names == ["body", "subject", "from"]
    assert read(cells, text=["subject"]).encoder.names == ["subject", "body", "from"]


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
    message = cli.refusal("label", "in.csv")
    assert "pip install '.[text]'" in message
    assert "--ignore 'message'" in message
    assert "message" not in cli.summary("label", "in.csv", "--ignore", "message")["features"]


def test_short_strings_need_no_extra(cli, monkeypatch):
    load_text_model.cache_clear()
    for package in ("onnxruntime", "tokenizers", "huggingface_hub"):
        monkeypatch.setitem(sys.modules, package, None)
    shops = [f"{('SHELL', 'TESCO')[row % 2]} {row * 37}" for row in range(N)]
    truth = ["fuel", "food"] * (N // 2)
    labels = truth[:20] + [None] * (N - 20)
    pl.DataFrame({"shop": shops, "amount": MEASURED["x"], "label": labels}).write_csv("in.csv")
    assert cli.table("label", "in.csv", "--classes", "fuel", "food")["predicted_label"].to_list() == truth
    assert "Text model for shop: none, as it is read by its words" in cli.run("label", "in.csv").err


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
    many = {f"m{at}": np.random.default_rng(at).normal(size=20) for at in range(10)} | {"a": pictures}
    assert read(many, folder=folder).verdicts["a"] == "image"


def test_without_the_extra_a_picture_column_can_be_ignored(cli, pictures, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    table = {"file": pictures, "x": MEASURED["x"][:20], "label": ["a", "b"] + [None] * 18}
    pl.DataFrame(table).write_csv("data/in.csv")
    message = cli.refusal("label", "data/in.csv")
    assert "pip install '.[images]'" in message
    assert "--ignore 'file'" in message


def test_class_vectors_keep_the_tables_own_embedding_first(read, pictures, tmp_path):
    cells = {"photo": pictures, "caption": sentences(8)[:20], "vector": np.eye(20)}
    reading = read(cells, folder=tmp_path / "data", classes={"red": np.ones(20)})
    assert [(column.name, column.model) for column in reading.encoder.columns] == [
        ("caption", ""),
        ("vector", ""),
    ]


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
