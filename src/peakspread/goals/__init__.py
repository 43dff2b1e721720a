"""What the user wants of the labeling. A goal says which rows to ask about next, and when to stop.

A new goal is a module here, with a branch in `choose_goal`.
"""

from peakspread.goals.accuracy import AccuracyGoal
from peakspread.goals.coverage import CoverageGoal
from peakspread.goals.goal import Advice, Goal
from peakspread.model.learner import Fit
from peakspread.structure.structure import Structure

__all__ = ["Advice", "Goal", "choose_goal"]


def choose_goal(structure: Structure, fit: Fit | None) -> Goal:
    """`fit` is None while there is nothing to learn from."""
    return CoverageGoal(structure) if fit is None else AccuracyGoal(fit)
