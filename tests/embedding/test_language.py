"""Which of the default models a column gets."""

import numpy as np
import polars as pl
import pytest

from peakspread import PeakSpreading, load
from peakspread.embedding import ENGLISH_MODEL, MULTILINGUAL_MODEL, language
from peakspread.embedding.language import choose_text_model

pytestmark = pytest.mark.usefixtures("real_text_model")

ENGLISH = ["My parcel has still not arrived", "I was charged twice for one order", "thanks 😍"]
CRYPTIC = [
    "bosch kgn39vl35g serie 4 frost free fridge freezer inox",
    "NullPointerException in Hibernate SessionFactory with nginx and kubernetes",
    "2024-01-31 12:00:01 WARN dfs.DataNode: blk_-160899968 timed out on eth0",
    "omg lol @jdoe thats sooo tru #mondays https://t.co/x1Yz",
    "Methylphenidate pharmacokinetics in hyperkinetic adolescents",
]
FOREIGN = [
    "Mein Paket ist immer noch nicht angekommen",
    "Mi paquete todavía no ha llegado",
    "Mon colis n'est toujours pas arrivé",
    "Paket saya masih belum sampai juga",
    "Kifurushi changu bado hakijafika",
    "Har yanzu kayana bai iso ba, don Allah a taimaka",
    "Моя посылка не пришла",
    "พัสดุยังมาไม่ถึง",
    "मेरा पार्सल नहीं आया",
    "我的iPhone还没到",
    "好",
]


@pytest.mark.parametrize("text", FOREIGN)
def test_a_tenth_in_another_language_needs_the_multilingual_model_and_a_stray_text_does_not(text):
    assert choose_text_model([text] * 10 + ENGLISH * 30) == MULTILINGUAL_MODEL
    assert choose_text_model([text] + ENGLISH * 30) == ENGLISH_MODEL


@pytest.mark.parametrize("texts", [[], ["12345", "🎉"], *([text] for text in CRYPTIC)])
def test_cryptic_english_keeps_the_english_model(texts):
    assert choose_text_model(texts) == ENGLISH_MODEL


def test_plain_english_loads_no_identifier(monkeypatch):
    monkeypatch.delattr(language, "_language_identifier")
    assert choose_text_model(ENGLISH, ["billing", "delivery"]) == ENGLISH_MODEL


@pytest.mark.parametrize(
    ("names", "model"),
    [
        (["rechnung", "lieferung"], MULTILINGUAL_MODEL),
        (["facturation", "livraison"], MULTILINGUAL_MODEL),
        (["猫", "犬"], MULTILINGUAL_MODEL),
        (["kubernetes", "nginx"], ENGLISH_MODEL),
        (["churn", "upsell"], ENGLISH_MODEL),
        (["", ""], ENGLISH_MODEL),
    ],
)
def test_class_names_count_too(names, model):
    assert choose_text_model(ENGLISH + CRYPTIC, names) == model


TOPICS = {
    "english": (
        ["It will rain tomorrow", "A storm brings snow and wind", "The sun shines and it is hot"],
        ["She plays the piano", "The band sang a new song", "I love this guitar solo"],
    ),
    "german": (
        ["Morgen wird es regnen", "Ein Sturm bringt Schnee und Wind", "Die Sonne scheint und es ist heiß"],
        ["Sie spielt gern Klavier", "Die Band sang ein neues Lied", "Ich liebe dieses Gitarrensolo"],
    ),
}


def table_in(language):
    texts = [f"{text} ({number})" for topic in TOPICS[language] for text in topic for number in range(5)]
    return pl.DataFrame({"message": texts})


@pytest.mark.usefixtures("real_multilingual_model")
@pytest.mark.parametrize(
    ("language", "names"),
    [("german", ["weather", "music"]), ("english", ["天气", "音乐"]), ("german", ["météo", "musique"])],
)
def test_names_in_one_language_label_texts_in_another(language, names, tmp_path):
    table = table_in(language)
    model = PeakSpreading(text="message", classes=names).fit(table, None)
    assert model.transduction_.tolist() == np.repeat(names, 15).tolist()
    model.save(tmp_path / "model.npz")
    loaded = load(tmp_path / "model.npz")
    assert loaded.text_models_ == model.text_models_ == {"message": MULTILINGUAL_MODEL}
    assert loaded.predict(table_in("english")).tolist() == model.transduction_.tolist()


@pytest.mark.usefixtures("real_multilingual_model")
def test_each_column_has_its_own_model_unless_one_is_named(cli):
    labels = ["a", *[None] * 28, "b"]
    table_in("english").with_columns(de=table_in("german")["message"], label=pl.Series(labels)).write_csv(
        "in.csv"
    )
    command = ["label", "in.csv", "--text-column", "message", "--text-column", "de"]
    assert cli.summary(*command)["text_models"] == {"message": ENGLISH_MODEL, "de": MULTILINGUAL_MODEL}
    assert f"Text model for de: {ENGLISH_MODEL}" in cli.run(*command, "--text-model", ENGLISH_MODEL).err
