import io
import os
import struct
import sys

import numpy as np
import polars as pl
import pytest
from PIL import ExifTags, Image, ImageDraw, ImageOps

from peakspread.columns.content import holds_pictures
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


def seen(content):
    """The red channel of what the model and the page are given."""
    return np.asarray(pictures.as_seen(pictures.decode(content, 224)))[..., 0]


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_each_orientation_is_applied_once(kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    content = saved(drawing(color="blue"), kind, exif=exif)
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
    np.testing.assert_array_equal(seen(content), np.asarray(expected)[..., 0])


def test_odd_exif_costs_no_picture():
    turned = struct.pack("<HHIHH", ExifTags.Base.Orientation, 3, 1, 6, 0)
    resolution_as_text = struct.pack("<HHI4s", ExifTags.Base.XResolution, 2, 3, b"72")
    odd = b"Exif\0\0II*\0\x08\0\0\0\x02\0" + turned + resolution_as_text + bytes(4)
    assert seen(saved(drawing(), "JPEG", exif=odd)).shape == (120, 80)
    assert seen(saved(drawing(), exif=b"Exif\0\0no tags at all")).shape == (80, 120)


@pytest.mark.parametrize(("dtype", "outlier"), [("u2", 65535), ("u2", 0), ("f4", -1e30), ("f4", np.nan)])
def test_deep_gray_keeps_its_contrast_beside_an_outlier(dtype, outlier):
    values = np.repeat(np.array([[1000, 1100, 1200]], dtype), 100, axis=0)
    values[0, 0] = outlier
    assert seen(saved(Image.fromarray(values), "TIFF"))[-1].tolist() == [0, 127, 255]


def test_a_few_marks_on_a_flat_background_stay_visible():
    values = np.full((100, 100), 500, np.uint16)
    values[5, :20] = 700
    values[50, 50] = 65535
    assert seen(saved(Image.fromarray(values)))[4:6, 0].tolist() == [0, 255]


@pytest.mark.parametrize(
    ("inks", "expected"),
    [([], [255]), (["black"], [0, 255]), (["white"], [255, 128]), (["black", "white"], [0, 255, 128])],
)
def test_what_is_transparent_gets_a_background_that_hides_nothing(inks, expected):
    icon = Image.new("RGBA", (len(inks) + 1, 1))
    for at, ink in enumerate(inks):
        icon.paste(ink, (at, 0, at + 1, 1))
    assert seen(saved(icon))[0].tolist() == expected


@pytest.mark.parametrize(
    ("size", "expected"),
    [((50, 50), (224, 224)), ((420, 594), (224, 322)), ((800, 100), (896, 112)), ((9000, 10), (7168, 14))],
)
def test_the_model_sees_the_whole_picture_in_its_proportions(size, expected):
    page = Image.new("RGB", size, "white")
    page.paste("black", (0, 0, size[0] // 10, size[1] // 3))
    prepared = images.WHOLE.apply(page)
    assert prepared.size == expected
    assert prepared.getpixel((0, 0)) == (0, 0, 0)


def test_heic_is_read_and_found_in_a_column(tmp_path):
    heif = pytest.importorskip("pillow_heif")
    heif.from_pillow(drawing(color="blue")).save(tmp_path / "IMG_1.HEIC")
    difference = seen((tmp_path / "IMG_1.HEIC").read_bytes()) - np.asarray(drawing(color="blue"), int)[..., 0]
    assert np.abs(difference).mean() < 5
    assert holds_pictures(pl.Series(["IMG_1.HEIC"]), tmp_path)


def test_a_path_may_have_backslashes(tmp_path):
    (tmp_path / "cats").mkdir()
    (tmp_path / "cats" / "a.png").write_bytes(b"content")
    assert pictures.read_bytes(".\\cats\\a.png", tmp_path) == b"content"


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
