"""Find the given labels that are probably wrong.

A label may disagree with its held-out result because the row is hard, or because it is a slip. Slips fall on
easy rows as often as on hard ones, so the labels show how common they are (Dawid and Skene 1979).
"""

from typing import NamedTuple

import numpy as np

from peakspread.assessment.evidence import Evidence
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import softmax
from peakspread.numerics.sampling import spread_rows

SLIP_RATES = np.geomspace(0.002, 0.15, 12)  # equally likely before the labels are seen
# The powers that may turn held-out results into the true class's probabilities. A mean of members is less
# sure than it could be, and slips among their labels blur it further, so high ones are likelier.
POWERS = np.geomspace(0.7, 10, 8)
LOG_PRIOR = -np.square(np.log(POWERS / 5) / 0.4) / 2
FLOOR = 0.005
LISTED = (0.33, 0.6)  # the least doubt of a suspect, with a good model and with a poor one
MAX_FITTED = 2000


class Suspects(NamedTuple):
    """Given labels that are probably wrong, worst first."""

    which: Array  # positions among the examples
    likely: Array  # class codes
    doubt: Array  # the probability that the label is wrong


def find_suspects(evidence: Evidence, error_rate: float) -> Suspects:
    """The more often the model itself errs, the more doubt it takes to list a label."""
    checked = evidence.checked()
    held_out, codes = evidence.held_out[checked], evidence.seeds.codes[checked]
    likely = held_out.argmax(axis=1)
    missed = np.flatnonzero(likely != codes)
    if not len(missed):
        return Suspects(missed, missed, np.empty(0))
    some = spread_rows(len(codes), MAX_FITTED)
    log_likelihood = np.log(np.add(*_explanations(held_out[some], codes[some]))).sum(axis=2)
    posterior = softmax((log_likelihood + LOG_PRIOR).reshape(1, -1)).reshape(log_likelihood.shape)
    right, slipped = _explanations(held_out[missed], codes[missed])
    doubt = np.tensordot(posterior, slipped / (right + slipped), 2).clip(0, 1)
    worst = np.argsort(-doubt, stable=True)[: np.count_nonzero(doubt > np.clip(1.5 * error_rate, *LISTED))]
    return Suspects(
        evidence.taught[checked[missed[worst]]], evidence.known[likely[missed[worst]]], doubt[worst]
    )


def _explanations(held_out: Array, codes: Array) -> tuple[Array, Array]:
    """The chance of each label as the truth and as a slip, of shape (slip rates, powers, labels)."""
    logs, n_classes = np.log(held_out + FLOOR / held_out.shape[1]), held_out.shape[1]
    true = np.array([softmax(power * logs)[np.arange(len(codes)), codes] for power in POWERS])
    rates = SLIP_RATES[:, None, None]
    return (1 - rates) * true, rates * (1 - true) / (n_classes - 1)
