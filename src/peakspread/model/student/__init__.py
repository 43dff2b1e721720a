"""On a large table, a cheap model imitates the ensemble and answers for the rows that it is sure of."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from peakspread.model.student.ngrams import NgramRegression
from peakspread.model.student.prototypes import Prototypes
from peakspread.model.student.trees import FewTrees
from peakspread.numerics.arrays import Array, Matrix
from peakspread.numerics.probabilities import margins
from peakspread.structure.placed_rows import PlacedRows

TEST_EVERY = 4  # every so many rows are kept back, to find how sure the student must be
MAX_LOSS = 0.002  # the accuracy that the student may be expected to cost
MAX_TEXT_LOSS = 0.02  # where it spares a text model, which takes a hundred times as long as the ensemble
MIN_ANSWERED = 0.25  # the share of the rows that it must answer to save any time
UNUSUAL_VOTE = 0.01  # a row with a larger vote for "unusual" counts as unusual

# Each gives a row a vote for each class, and a last one for "unusual".
Imitator = FewTrees | Prototypes | NgramRegression


class Guess(NamedTuple):
    probabilities: Array  # (n_rows, n_classes)
    is_sure: Array  # the probabilities can stand for the ensemble's
    is_usual: Array  # the row has its values, and is like rows that the labels vouch for

    @property
    def is_answered(self) -> Array:
        return np.asarray(self.is_sure & self.is_usual)


class Student(NamedTuple):
    imitator: Imitator
    min_margin: float  # between a row's best two classes; a guess with less is left to the ensemble

    @property
    def reads_only_ngrams(self) -> bool:
        """Whether the rows that it answers need not be embedded."""
        return isinstance(self.imitator, NgramRegression)

    def guess(self, rows: PlacedRows) -> Guess:
        guess = self.guess_from(self.imitator.inputs(rows))
        if self.reads_only_ngrams:  # too little of a row to vouch for one that it does not answer
            return guess._replace(is_usual=guess.is_answered)
        is_complete = rows.index.completeness(rows.features) == 1
        return guess._replace(is_usual=guess.is_usual & is_complete)

    def guess_from(self, inputs: Matrix) -> Guess:
        """Guess from the form of the rows that the imitator reads."""
        votes = self.imitator.vote(inputs)
        probabilities = votes[:, :-1].copy()
        return Guess(probabilities, margins(probabilities) >= self.min_margin, votes[:, -1] <= UNUSUAL_VOTE)


def fit_student(
    fit_imitator: Callable[[Matrix, Array], Imitator],
    inputs: Matrix,
    probabilities: Array,
    is_unusual: Array,
    max_loss: float = MAX_LOSS,
) -> Student | None:
    """Imitate the ensemble's `probabilities` for these `inputs`, or return None if that saves little."""
    is_tested = np.arange(len(probabilities)) % TEST_EVERY == 0
    wanted_votes = np.column_stack([probabilities, is_unusual])
    imitator = fit_imitator(inputs[~is_tested], wanted_votes[~is_tested])

    guess = Student(imitator, min_margin=0).guess_from(inputs[is_tested])
    guesses = guess.probabilities.argmax(axis=1)
    tested = probabilities[is_tested]
    expected_losses = tested.max(axis=1) - tested[np.arange(len(tested)), guesses]
    # A loss in a rare class counts for more, or the student could give that whole class away.
    classes = probabilities.argmax(axis=1)
    rarity = len(probabilities) / (4 * probabilities.shape[1]) / np.bincount(classes)[classes[is_tested]]
    expected_losses *= np.maximum(rarity, 1)

    # Answer the usual rows, from the surest on, for as long as the losses stay within the budget.
    usual = np.flatnonzero(guess.is_usual)
    guess_margins = margins(guess.probabilities)
    surest_first = usual[np.argsort(-guess_margins[usual], stable=True)]
    n_answered = np.searchsorted(np.cumsum(expected_losses[surest_first]), max_loss * len(tested))
    if n_answered <= MIN_ANSWERED * len(tested):
        return None
    return Student(imitator, float(guess_margins[surest_first[n_answered - 1]]))
