import numpy as np
import pytest

from peakspread.embedding import class_vectors, embed_texts
from peakspread.embedding.names import _meanings


@pytest.mark.parametrize(
    ("names", "meanings"),
    [
        (["card_arrival", "topUpFailed", "LOST-CARD"], ["card arrival", "top up failed", "lost card"]),
        (["A", 3, "B2", "-1", "2.5"], [""] * 5),
        (["class_1", "class2", "Class C"], [""] * 3),
        (["topic sport", "topic 7"], ["topic sport", ""]),
        (["urgent", "not urgent"], ["urgent", "not urgent"]),
        (["猫", "犬", "C#", "C++"], ["猫", "犬", "c#", "c++"]),
        ([True, False], ["", ""]),
        (["yes", "no", "billing"], ["yes", "no", "billing"]),
    ],
)
def test_names_become_words_and_codes_become_nothing(names, meanings):
    assert _meanings(names) == meanings


def test_a_description_gives_a_code_its_meaning(real_text_model):
    vectors = class_vectors(["A", "B", "weather_forecast"], ["money {owed}, invoices", None, None])
    similarity = embed_texts(["My bill is wrong", "Will it rain?"]).vectors @ vectors.T
    assert np.isnan(vectors[1]).all()
    assert list(np.nanargmax(similarity, axis=1)) == [0, 2]
