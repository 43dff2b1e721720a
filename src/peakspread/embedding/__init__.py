"""Turn texts, pictures and class names into vectors. Importing this loads nothing heavy."""

from peakspread.embedding.images import DEFAULT_IMAGE_MODEL, embed_images
from peakspread.embedding.language import AUTO
from peakspread.embedding.names import class_vectors
from peakspread.embedding.pictures import thumbnail
from peakspread.embedding.text import EmbeddedTexts, embed_texts
from peakspread.embedding.text_models import ENGLISH_MODEL, MULTILINGUAL_MODEL

DEFAULT_TEXT_MODEL = AUTO

__all__ = [
    "AUTO",
    "DEFAULT_IMAGE_MODEL",
    "DEFAULT_TEXT_MODEL",
    "ENGLISH_MODEL",
    "MULTILINGUAL_MODEL",
    "EmbeddedTexts",
    "class_vectors",
    "embed_images",
    "embed_texts",
    "thumbnail",
]
