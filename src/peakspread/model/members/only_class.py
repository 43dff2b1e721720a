"""The member for labels that are all of one class."""

import numpy as np

from peakspread.model.members.member import Member, Opinion, Stage
from peakspread.model.training_set import TrainingSet


class OnlyClass(Member):
    """Gives every row the only class that is known."""

    stage = Stage.GRAPH

    def applies(self, training: TrainingSet) -> bool:
        return training.n_classes == 1

    def suffices(self, training: TrainingSet) -> bool:
        return True

    def fit(self, training: TrainingSet, consensus: Opinion | None) -> dict[str, Opinion]:
        of_clusters = np.ones((len(training.centers), 1), np.float32)
        held_out = np.ones((len(training.held_out), 1), np.float32)
        return {"only class": Opinion(of_clusters, held_out)}
