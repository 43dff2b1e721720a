"""On a large table, let a student of the ensemble answer for the rows that it is sure of."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from peakspread.model.students import FewTrees, Prototypes
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import leads

TESTED = 4  # every so many rows are kept back, to find how sure the student must be
LOSS = 0.002  # the accuracy that the shortcut may be expected to cost
LEAST_USE = 0.25  # the share of rows that it must answer to save any time
UNUSUAL = 0.01  # of the votes

Student = FewTrees | Prototypes


class Shortcut(NamedTuple):
    student: Student
    least_lead: float  # a guess with less is left to the ensemble

    def guess(self, X: Array) -> tuple[Array, Array]:
        """Return probabilities, and the best class's lead over the next; −1 for an unusual row."""
        votes = self.student.vote(X)
        table = votes[:, :-1].copy()
        return table, np.where(votes[:, -1] > UNUSUAL, -1, leads(table))


def fit_shortcut(
    teach: Callable[[Array, Array], Student], X: Array, table: Array, unusual: Array
) -> Shortcut | None:
    """Imitate the ensemble's `table` of probabilities for the rows `X`, if that is worth while."""
    tested, codes = np.arange(len(X)) % TESTED == 0, table.argmax(axis=1)
    student = teach(X[~tested], np.column_stack([table, unusual])[~tested])
    guesses, lead = Shortcut(student, 0).guess(X[tested])
    order = np.argsort(-lead, stable=True)[: np.count_nonzero(lead >= 0)]
    losses = table[tested].max(axis=1) - table[tested][np.arange(len(lead)), guesses.argmax(axis=1)]
    rarity = len(X) / (4 * table.shape[1]) / np.bincount(codes)[codes[tested]]
    n_sure = np.searchsorted(np.cumsum((losses * np.maximum(rarity, 1))[order]), LOSS * len(lead))
    return Shortcut(student, float(lead[order[n_sure - 1]])) if n_sure > LEAST_USE * len(lead) else None
