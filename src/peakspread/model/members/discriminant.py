"""The model that self-training leaves for new rows: a linear discriminant, corrected near the labels."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from peakspread.features import Embedding
from peakspread.model.members.name_ridge import kernel_of
from peakspread.model.saving import (
    Arrays,
    Dimensions,
    are_positions,
    floats,
    pack_sparse,
    pack_vocabulary,
    require,
    unpack_sparse,
    unpack_vocabulary,
)
from peakspread.numerics.arrays import Array, Sparse
from peakspread.numerics.probabilities import fade, mean_of_rows, normalized, softmax
from peakspread.numerics.products import product, sparse_product
from peakspread.structure.placed_rows import PlacedRows
from peakspread.structure.views import ngrams_of, openings_of, vectors_of
from peakspread.structure.vocabulary import Vocabulary

STRANGENESS_POWER = 4  # a text that is half as familiar as usual keeps a sixteenth of its confidence


class Inputs(NamedTuple):
    """Some rows of one column, as the model reads them."""

    dense: Array  # (n_rows, n_dense): the embedding, and then the opening less the mean opening
    tfidf: Sparse  # (n_rows, n_ngrams)
    trust: Array  # (n_rows,) from 0 for an empty cell or for junk, to 1


@dataclass(frozen=True, eq=False)
class Reader:
    """Turns one column's block into `Inputs`."""

    mean_opening: Array  # (opening_length,)
    vocabulary: Vocabulary

    def read(self, block: Embedding) -> Inputs:
        vectors = vectors_of(block)
        openings = openings_of(block)
        require(openings.shape[1] == len(self.mean_opening))
        weighted = self.vocabulary.weigh(ngrams_of(block))
        if len(self.vocabulary):
            trust = self.vocabulary.familiarity(weighted) ** STRANGENESS_POWER
        else:
            trust = np.any(vectors, axis=1).astype(np.float32)
        return Inputs(np.hstack([vectors, openings - self.mean_opening]), weighted.tfidf, np.asarray(trust))


@dataclass(frozen=True, eq=False)
class Discriminant:
    """Its logits are linear in the inputs, plus a kernel regression on the labeled rows, its *centers*."""

    KIND: ClassVar[str] = "kernel discriminant"

    column: int  # the position of its block among the embeddings
    reader: Reader
    dense_coefficients: Array  # (n_dense, n_classes)
    ngram_coefficients: Array  # (n_ngrams, n_classes)
    intercepts: Array  # (n_classes,)
    # The centers' inputs, weighted so that their products with a row's inputs add up to one cosine.
    dense_centers: Array  # (n_dense, n_centers)
    ngram_centers: Sparse  # (n_ngrams, n_centers)
    center_coefficients: Array  # (n_centers, n_classes)
    residuals: Array  # (n_landmarks, n_classes): what its probabilities miss at each landmark

    def probabilities(self, rows: PlacedRows) -> Array:
        """A row is corrected as its nearest landmarks are. An empty cell or junk gets even odds."""
        inputs = self._read(rows)
        table = softmax(self.logits(inputs)) + mean_of_rows(self.residuals, rows.anchors.landmarks)
        return fade(normalized(table.clip(0)), inputs.trust)

    def trust(self, rows: PlacedRows) -> Array:
        """An empty cell is no junk: the other columns may tell enough."""
        trust = self._read(rows).trust
        is_empty = np.isnan(rows.features.embeddings[self.column][:, 0])
        return np.where(is_empty, np.float32(1), trust)

    def _read(self, rows: PlacedRows) -> Inputs:
        blocks = rows.features.blocks_of(Embedding)
        require(self.column < len(blocks))
        return self.reader.read(blocks[self.column])

    def logits(self, inputs: Inputs) -> Array:
        linear = product(inputs.dense, self.dense_coefficients) + product(
            inputs.tfidf, self.ngram_coefficients
        )
        return np.asarray(linear + self.intercepts + product(self.kernel(inputs), self.center_coefficients))

    def kernel(self, inputs: Inputs) -> Array:
        """The rows' similarities to the centers, of shape (n_rows, n_centers)."""
        cosines = product(inputs.dense, self.dense_centers)
        cosines += sparse_product(inputs.tfidf, self.ngram_centers)
        return kernel_of(cosines)

    def to_arrays(self) -> Arrays:
        arrays = {
            "column": np.array([self.column]),
            "mean_opening": self.reader.mean_opening,
            "weights": self.dense_coefficients,
            "ngram_weights": self.ngram_coefficients,
            "intercepts": self.intercepts,
            "centers": self.dense_centers,
            "center_weights": self.center_coefficients,
            "residuals": self.residuals,
        }
        return arrays | pack_vocabulary(self.reader.vocabulary) | pack_sparse(self.ngram_centers)

    @classmethod
    def from_arrays(cls, arrays: Arrays, dimensions: Dimensions) -> Self:
        n_classes = dimensions.n_classes
        n_dense = len(arrays["weights"])
        n_centers = len(arrays["center_weights"])
        vocabulary = unpack_vocabulary(arrays)
        require(are_positions(arrays["column"]))
        return cls(
            column=int(arrays["column"][0]),
            reader=Reader(floats(arrays["mean_opening"], arrays["mean_opening"].size), vocabulary),
            dense_coefficients=floats(arrays["weights"], n_dense, n_classes),
            ngram_coefficients=floats(arrays["ngram_weights"], len(vocabulary), n_classes),
            intercepts=floats(arrays["intercepts"], n_classes),
            dense_centers=floats(arrays["centers"], n_dense, n_centers),
            ngram_centers=unpack_sparse(arrays, len(vocabulary), n_centers),
            center_coefficients=floats(arrays["center_weights"], n_centers, n_classes),
            residuals=floats(arrays["residuals"], dimensions.n_landmarks, n_classes),
        )
