"""Turn texts, pictures and class names into vectors. Importing this loads nothing heavy."""

from peakspread.embedding.images import DEFAULT_IMAGE_MODEL, embed_images
from peakspread.embedding.names import class_vectors
from peakspread.embedding.pictures import thumbnail
from peakspread.embedding.text import DEFAULT_TEXT_MODEL, EmbeddedTexts, embed_texts

__all__ = [
    "DEFAULT_IMAGE_MODEL",
    "DEFAULT_TEXT_MODEL",
    "EmbeddedTexts",
    "class_vectors",
    "embed_images",
    "embed_texts",
    "thumbnail",
]
