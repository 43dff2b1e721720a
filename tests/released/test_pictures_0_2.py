"""A model of release 0.2 goes on seeing pictures as that release showed them."""

from pathlib import Path

import numpy as np
from PIL import Image

from peakspread.model_file import read_model

MODEL = Path(__file__).parent / "0.2" / "models" / "pictures.npz"


def prepared(picture):
    [column] = read_model(MODEL).predictor.encoder.columns
    return np.asarray(column.preparation.apply(picture))


def test_only_the_middle_square_is_seen():
    page = Image.new("RGB", (100, 300), "white")
    page.paste("black", (0, 0, 100, 90))
    assert prepared(page).shape == (224, 224, 3)
    assert prepared(page).min() == 255


def test_white_lies_on_white_and_deep_gray_is_scaled_to_its_extremes():
    assert prepared(Image.new("RGBA", (9, 9), (255, 255, 255, 100))).min() == 255
    values = np.repeat(np.array([[0] * 112 + [1000] * 112], np.uint16), 224, axis=0)
    values[0, 0] = 51_000
    assert prepared(Image.fromarray(values))[-1, -1, 0] == 5
