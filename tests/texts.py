"""Made-up texts with known classes, and a stand-in for a text model."""

import zlib
from functools import cache

import numpy as np

from peakspread.embedding import EmbeddedTexts

WORDS_OF_CLASS = {
    "billing": ["invoice", "refund", "charged", "payment", "receipt", "price"],
    "delivery": ["parcel", "courier", "arrived", "tracking", "shipped", "late"],
    "account": ["password", "login", "locked", "profile", "username", "reset"],
}
CLASSES = np.array(list(WORDS_OF_CLASS))
FILLERS = [
    "please",
    "the",
    "today",
    "help",
    "with",
    "again",
    "thanks",
    "about",
    "my",
    "was",
    "hello",
    "still",
]
LENGTH = 64  # of the stand-in's vectors


def classes_of(n_rows):
    """The classes take turns."""
    return CLASSES[np.arange(n_rows) % len(CLASSES)]


def first_labels(n_rows, n_labeled=12):
    return [name if row < n_labeled else None for row, name in enumerate(classes_of(n_rows).tolist())]


def messages(n_rows, seed=0, n_telling=3, n_fillers=4):
    """Each has some words of its row's class among words that tell nothing."""
    rng = np.random.default_rng(seed)
    texts = []
    for name in classes_of(n_rows):
        words = [*rng.choice(WORDS_OF_CLASS[name], n_telling), *rng.choice(FILLERS, n_fillers)]
        texts.append(" ".join(rng.permutation(words)))
    return texts


def short_strings(n_rows, seed=0, n_fillers=1):
    """Like the names of shops."""
    return [text.title() for text in messages(n_rows, seed, 2, n_fillers)]


class FakeModel:
    """A text's vector is the sum of its words' random vectors. `seen` lists the texts that it was given."""

    def __init__(self):
        self.seen = []

    def embed_texts(self, texts, model, **options):
        self.seen += texts
        words = [(text or "").lower().split() for text in texts]
        vectors = np.array([_unit_sum(some) for some in words], np.float32).reshape(-1, LENGTH)
        openings = np.array([_unit_sum(some[:1]) for some in words], np.float32).reshape(-1, LENGTH)
        return EmbeddedTexts(vectors, openings[:, :8])

    def class_vectors(self, names, descriptions, model, **options):
        """Only a description means anything."""
        return np.array([_unit_sum((text or "").split()) for text in descriptions], np.float32)


def _unit_sum(words):
    if not words:
        return np.full(LENGTH, np.nan)
    total = np.sum([_vector_of(word) for word in words], axis=0)
    return total / np.linalg.norm(total)


@cache
def _vector_of(word):
    return np.random.default_rng(zlib.crc32(word.encode())).normal(size=LENGTH)
