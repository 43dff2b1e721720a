"""Fit the learner's constants, and test them on data sets that the fit has not seen."""
