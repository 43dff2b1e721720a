"""What a model file keeps of a job."""

import numpy as np

from peakspread.job.job import Job
from peakspread.model_file import SavedModel


def model_of(job: Job) -> SavedModel:
    """The fitted model, with nothing of the columns that were left out."""
    fit, settings, shares = job.fitted, job.settings, job.examples.class_prior
    if fit.assessment is None:
        parameters = {"metric": job.structure.metric, "scale": fit.scaled}
        return SavedModel(job.predictor, "IDPCLGC", parameters, scaled=fit.scaled)
    parameters = {
        "metric": settings.metric,
        "scale": settings.scale,
        "class_prior": None if shares is None else shares[np.argsort(job.labels.classes)],
    }
    return SavedModel(
        job.predictor,
        "PeakSpreading",
        parameters,
        scaled=bool(fit.scaled),
        accuracy=fit.assessment.accuracy,
        importances=fit.importances.tolist(),
    )
