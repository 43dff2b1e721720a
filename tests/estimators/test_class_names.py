"""Texts and class names from end to end, with the real model."""

import numpy as np
import polars as pl
import pytest

from peakspread import PeakSpreading, load
from peakspread.errors import InputError

MESSAGES = {
    "weather": ["Will it rain tomorrow?", "How cold is it outside", "Is a storm coming tonight?"],
    "playMusic": ["Put on some jazz", "I want to hear the new Adele album", "Skip this song"],
    "book_a_table": [
        "Reserve dinner for four at eight",
        "Any free seats at the pizzeria?",
        "Cancel our lunch booking",
    ],
}
TABLE = pl.DataFrame({"text": [text for texts in MESSAGES.values() for text in texts]})
TRUTH = [name for name, texts in MESSAGES.items() for _ in texts]


def test_names_alone_label_texts_and_the_model_can_be_saved(real_text_model, tmp_path):
    model = PeakSpreading(text="text", classes=list(MESSAGES)).fit(TABLE, None)
    assert model.transduction_.tolist() == TRUTH
    model.save(tmp_path / "model.npz")
    new = pl.DataFrame({"text": ["Is it sunny in Rome?", "Play the Beatles"]})
    assert load(tmp_path / "model.npz").predict(new).tolist() == ["weather", "playMusic"]


def test_codes_for_names_give_what_any_other_codes_give(real_text_model):
    def confidence(*names):
        y = [label for name in names for label in (name, None, None)]
        return PeakSpreading(text="text").fit(TABLE, y).confidence_

    np.testing.assert_array_equal(confidence("A", "B", "C"), confidence("class_7", "class_2", "class_3"))


@pytest.mark.parametrize("vector", [[1, 0], [1, np.nan, 0], [np.inf, 0, 0], ["x", "y", "z"]])
def test_a_class_vector_must_be_numbers_of_the_right_length(vector):
    with pytest.raises(InputError, match="must have 3 numbers"):
        PeakSpreading(classes={"a": vector, "b": [0, 1, 1]}).fit(np.eye(3), None)
