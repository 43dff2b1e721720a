"""A model that cannot be had gives one message, which says what to do."""

import logging
import re
from unittest.mock import Mock

import pytest

from peakspread.embedding import MULTILINGUAL_MODEL, embed_images, embed_texts, images, text_models
from peakspread.errors import InputError

hub = pytest.importorskip("huggingface_hub")


def embed_a_text():
    pytest.importorskip("onnxruntime")
    text_models.load_text_model.cache_clear()
    embed_texts(["hello"])


def embed_a_foreign_text():
    pytest.importorskip("onnx")
    text_models.load_text_model.cache_clear()
    embed_texts(["hallo"], MULTILINGUAL_MODEL)


def embed_a_picture():
    pytest.importorskip("transformers")
    images._load_model.cache_clear()
    embed_images([b"P5 1 1 255 x"])


@pytest.fixture
def download(monkeypatch):
    """Stands in for the hub. A library that is imported meanwhile keeps it, so it must work afterward."""
    stand_in = Mock(wraps=hub.hf_hub_download)
    monkeypatch.setattr(hub, "hf_hub_download", stand_in)
    yield stand_in
    stand_in.side_effect = None


@pytest.mark.parametrize("embed", [embed_a_text, embed_a_foreign_text, embed_a_picture])
def test_a_download_that_breaks_off(embed, download, monkeypatch, caplog):
    def break_off(model, file, revision):
        assert re.fullmatch("[0-9a-f]{40}", revision)
        logging.getLogger("huggingface_hub.file_download").warning("Trying to resume")
        raise Exception("peer closed connection\nmore details")

    monkeypatch.setattr(logging.getLogger("huggingface_hub"), "propagate", True)
    download.side_effect = break_off
    with pytest.raises(
        InputError, match=r"Cannot download .*: peer closed connection\. Check the connection"
    ):
        embed()
    assert not caplog.records


@pytest.mark.parametrize("embed", [embed_a_text, embed_a_foreign_text, embed_a_picture])
def test_damaged_files(embed, download, tmp_path):
    def give_a_page(model, file, revision):
        path = tmp_path / "the-model" / "snapshots" / revision / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("<html>Sign in</html>")
        return str(path)

    download.side_effect = give_a_page
    with pytest.raises(InputError, match="is damaged") as caught:
        embed()
    assert f"Delete the folder {tmp_path / 'the-model'}, and run" in str(caught.value)
