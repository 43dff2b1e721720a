import io
import os
import sys

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw

from peakspread.embedding import embed_images, images, pictures, thumbnail
from peakspread.errors import InputError


def saved(picture, kind="PNG", **options):
    picture.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def drawing(shape="ellipse", color="red"):
    picture = Image.new("RGB", (120, 80), "white")
    getattr(ImageDraw.Draw(picture), shape)((30, 5, 80, 55), fill=color)
    return picture


class MeanColor:
    """Stands in for a model."""

    def __init__(self):
        self.n_seen = 0

    def encode(self, picture):
        self.n_seen += 1
        return np.asarray(picture).mean(axis=(0, 1))


@pytest.fixture
def model(monkeypatch):
    pytest.importorskip("torch")
    model = MeanColor()
    monkeypatch.setattr(images, "_load_model", lambda *_: model)
    return model


def test_paths_and_bytes_share_a_cache_that_goes_by_content(model, tmp_path):
    red, blue = (saved(Image.new("RGB", (9, 9), color)) for color in ("red", "blue"))
    (tmp_path / "a.png").write_bytes(red)
    vectors, unreadable = embed_images(["a.png", red, tmp_path / "a.png", blue], tmp_path)
    assert (vectors.tolist(), unreadable) == ([[255, 0, 0]] * 3 + [[0, 0, 255]], {})
    n_seen = model.n_seen
    (tmp_path / "a.png").write_bytes(blue)
    assert embed_images(["a.png"], tmp_path).vectors.tolist() == [[0, 0, 255]]
    assert model.n_seen == n_seen


def test_each_unreadable_cell_is_explained_on_every_run(model, tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_BYTES", 50_000)
    (tmp_path / "large.png").write_bytes(bytes(50_001))
    jpeg = saved(drawing(), "JPEG")
    reasons = [
        ("absent.png", "no such file"),
        ("a\0b", "no such file"),
        (os.devnull, "no such file"),
        ("large.png", "more than 50,000 bytes"),
        (b"P5 10000 9000 255 ", "more than 80,000,000 pixels"),
        (b"P5 90000 90000 255 ", "more than 80,000,000 pixels"),
        (b"words", "none of JPEG"),
        (b"words", "none of JPEG"),
        (jpeg[:-200], "damaged"),
    ]
    for _ in range(2):
        vectors, unreadable = embed_images([cell for cell, _ in reasons] + [None, "", jpeg], tmp_path)
        assert np.isnan(vectors).all(axis=1).tolist() == [True] * (len(reasons) + 2) + [False]
        assert list(unreadable) == list(range(len(reasons)))
        assert all(reason in unreadable[position] for position, (_, reason) in enumerate(reasons))


def test_no_readable_picture_still_has_the_right_width(model):
    assert embed_images([]).vectors.shape == (0, 3)
    assert embed_images([b"words"]).vectors.shape == (1, 3)


def test_a_picture_is_turned_upright_and_its_thumbnail_has_no_metadata():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "secret"
    sideways = saved(drawing().rotate(90, expand=True), exif=exif)
    assert pictures.decode(sideways, 224).tobytes() == drawing().tobytes()
    small = thumbnail(saved(drawing(), "JPEG", exif=exif, comment="secret"), size=30)
    assert Image.open(io.BytesIO(small)).size == (20, 30)
    assert b"secret" not in small
    assert thumbnail(b"words") is thumbnail(None) is thumbnail("absent.png") is None


def test_deep_gray_is_not_clipped_and_clear_parts_are_white():
    deep = Image.fromarray(np.array([[1000, 2000, 3000]], np.uint16))
    assert np.asarray(pictures.decode(saved(deep), 224))[0, :, 0].tolist() == [0, 127, 255]
    assert pictures.decode(saved(Image.new("RGBA", (1, 1))), 224).getpixel((0, 0)) == (255, 255, 255)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"pip install '\.\[images\]'"):
        embed_images([saved(drawing())], model="any/model")


def test_the_default_model_puts_like_pictures_together(real_image_model):
    cells = [
        saved(drawing(*look)) for look in [("ellipse", "red"), ("ellipse", "tomato"), ("rectangle", "blue")]
    ]
    vectors = embed_images(cells).vectors
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.1
