"""A logistic regression on n-grams, which imitates the ensemble without running a text model."""

from typing import NamedTuple

import numpy as np

from peakspread.features import Text
from peakspread.model.saving import Arrays, Dimensions, floats, pack_vocabulary, unpack_vocabulary
from peakspread.numerics.arrays import Array, Sparse
from peakspread.numerics.compiled import vector_kernel
from peakspread.numerics.probabilities import softmax
from peakspread.numerics.products import product
from peakspread.structure.placed_rows import PlacedRows
from peakspread.structure.vocabulary import Vocabulary, fit_vocabulary

N_EPOCHS = 4
LEARNING_RATE = 1.0
DAMPING = 0.01  # added to an n-gram's squared gradients, so that one rare n-gram cannot explain its row
MIN_FAMILIARITY = 0.8  # a text with less is unusual


class NgramRegression(NamedTuple):
    vocabulary: Vocabulary
    coefficients: Array  # (n_ngrams, n_classes)

    @staticmethod
    def inputs(rows: PlacedRows) -> Sparse:
        """The n-gram counts of all text columns, added up."""
        first, *others = (block.ngrams for block in rows.features.blocks_of(Text))
        return sum(others, first)

    @staticmethod
    def fit(counts: Sparse, votes: Array) -> "NgramRegression":
        """Learn the (n_rows, n_classes + 1) `votes`, except for the last column, which is for "unusual"."""
        vocabulary = fit_vocabulary(counts)
        tfidf = vocabulary.weigh(counts).tfidf
        probabilities = np.ascontiguousarray(votes[:, :-1], np.float32)
        coefficients = np.zeros((len(vocabulary), probabilities.shape[1]), np.float32)
        rng = np.random.default_rng(0)
        order = np.concatenate([rng.permutation(len(votes)) for _ in range(N_EPOCHS)])
        _descend(tfidf.indptr, tfidf.indices, tfidf.data, probabilities, order, coefficients)
        return NgramRegression(vocabulary, coefficients)

    def vote(self, counts: Sparse) -> Array:
        """Return (n_rows, n_classes + 1) votes. A text with few known n-grams is wholly unusual."""
        weighted = self.vocabulary.weigh(counts)
        is_unusual = self.vocabulary.familiarity(weighted) < MIN_FAMILIARITY
        return np.column_stack([softmax(product(weighted.tfidf, self.coefficients)), is_unusual])

    def to_arrays(self) -> Arrays:
        return pack_vocabulary(self.vocabulary) | {"ngram_weights": self.coefficients}

    @staticmethod
    def from_arrays(arrays: Arrays, dimensions: Dimensions) -> "NgramRegression":
        vocabulary = unpack_vocabulary(arrays)
        return NgramRegression(
            vocabulary, floats(arrays["ngram_weights"], len(vocabulary), dimensions.n_classes)
        )


@vector_kernel
def _descend(
    starts: Array, columns: Array, weights: Array, targets: Array, order: Array, coefficients: Array
) -> None:
    """Lower the cross entropy by AdaGrad (Duchi et al. 2011), with one step size for each n-gram.

    The first three arguments are the parts of a CSR matrix, whose rows are taken in this `order`.
    """
    n_classes = coefficients.shape[1]
    squared_gradients = np.full(len(coefficients), DAMPING, np.float32)
    errors = np.empty(n_classes, np.float32)
    for row in order:
        errors[:] = 0
        for entry in range(starts[row], starts[row + 1]):
            of_ngram = coefficients[columns[entry]]
            for one in range(n_classes):
                errors[one] += weights[entry] * of_ngram[one]
        errors[:] = np.exp(errors - errors.max())
        errors[:] = errors / errors.sum() - targets[row]
        squared_error = np.square(errors).sum()
        for entry in range(starts[row], starts[row + 1]):
            column = columns[entry]
            squared_gradients[column] += weights[entry] ** 2 * squared_error
            step = np.float32(LEARNING_RATE * weights[entry] / np.sqrt(squared_gradients[column]))
            of_ngram = coefficients[column]
            for one in range(n_classes):
                of_ngram[one] -= step * errors[one]
