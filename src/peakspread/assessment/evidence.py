"""What a model hands over to be judged by."""

from typing import NamedTuple

from peakspread.numerics.arrays import Array


class Evidence(NamedTuple):
    """Probabilities here are uncalibrated. Their columns, and the `classes`, are positions in `known`."""

    held_out: Array  # (n_held_out, n_known): each held-out row's probabilities, as if it had no label
    classes: Array  # (n_held_out,) the class that each of those rows was given
    label_counts: Array  # (n_known,) of all the labels that the model learned from
    sample: Array  # (n_sample, n_known): the probabilities of a random sample of the unlabeled rows
    known: Array  # (n_known,) the numbers of the classes that the model can give

    @property
    def hits(self) -> Array:
        """Mark the held-out rows that the model got right."""
        hits: Array = self.held_out.argmax(axis=1) == self.classes
        return hits
