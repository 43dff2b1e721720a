"""What a classifier holds besides its landmarks: the design, the models, the calibration and the student.

The keys here are the format; the code's names are not. Each model spells out its own arrays.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from peakspread.model.calibration import Calibration
from peakspread.model.classifier import Classifier
from peakspread.model.ensemble import Ensemble
from peakspread.model.members.member import Model
from peakspread.model.saving import Dimensions, are_positions, floats, require
from peakspread.model.student import Student
from peakspread.model.student.ngrams import NgramRegression
from peakspread.model.student.prototypes import Prototypes
from peakspread.model.student.trees import FewTrees
from peakspread.model_file.checks import Arrays, Json
from peakspread.structure.design import MAX_INDICATORS, Design
from peakspread.structure.space import Space
from peakspread.structure.space.scaling import Scaling

ModelTypes = Mapping[str, type[Model]]  # the class that reads each kind of model


def pack_ensemble(classifier: Classifier) -> tuple[Json, Arrays]:
    """Only for a classifier that has a design."""
    design = classifier.design
    assert design is not None
    assert classifier.calibration is not None
    arrays = {
        "design/flagged": design.flagged,
        "calibration/curve": classifier.calibration.curve,
        "calibration/support": classifier.calibration.support,
    }
    for number, indicators in enumerate(design.indicator_of_level):
        arrays[f"design/indicators/{number}"] = indicators
    if design.scaling is not None:
        arrays["design/scaling"] = np.stack(
            [design.scaling.fill, design.scaling.origin, design.scaling.spread]
        )
    if classifier.relevance is not None:
        arrays["design/relevance"] = classifier.relevance
    if classifier.ensemble.class_factors is not None:
        arrays["class_factors"] = classifier.ensemble.class_factors
    members = []
    for number, (weight, model) in enumerate(classifier.ensemble.models):
        members.append({"kind": model.KIND, "weight": weight})
        arrays |= _into(f"members/{number}/", model.to_arrays())
    described = {
        "categories": len(design.indicator_of_level),
        "point_weight": design.point_weight,
        "members": members,
    }
    if classifier.student is not None:
        described["shortcut_lead"] = classifier.student.min_margin
        arrays |= _into("shortcut/", classifier.student.imitator.to_arrays())
    return described, arrays


def unpack_ensemble(
    plain: Classifier, described: Json, arrays: Arrays, model_types: ModelTypes
) -> Classifier:
    """Undo `pack_ensemble`, adding its parts to the `plain` classifier of the landmarks."""
    n_landmarks, n_components = plain.index.points.shape
    design = _unpack_design(plain, described, arrays)
    dimensions = Dimensions(design.width(n_components), n_components, len(plain.known), n_landmarks)
    models = []
    for number, member in enumerate(described["members"]):
        model = model_types[member["kind"]].from_arrays(_within(f"members/{number}/", arrays), dimensions)
        models.append((float(member["weight"]), model))
    factors = floats(arrays["class_factors"], dimensions.n_classes) if "class_factors" in arrays else None
    relevance = (
        floats(arrays["design/relevance"], dimensions.n_design) if "design/relevance" in arrays else None
    )
    require(arrays["calibration/curve"].shape == (2,))
    student = None
    if "shortcut_lead" in described:
        parts = _within("shortcut/", arrays)
        kind = Prototypes if "prototypes" in parts else NgramRegression if "buckets" in parts else FewTrees
        imitator = kind.from_arrays(parts, dimensions)
        student = Student(imitator, float(described["shortcut_lead"]))
    return replace(
        plain,
        ensemble=Ensemble(plain.ensemble.of_landmarks, tuple(models), factors),
        design=design,
        calibration=Calibration(
            arrays["calibration/curve"], floats(arrays["calibration/support"], n_landmarks)
        ),
        relevance=relevance,
        student=student,
    )


def _unpack_design(plain: Classifier, described: Json, arrays: Arrays) -> Design:
    space = plain.index.space
    require(isinstance(space, Space))
    assert isinstance(space, Space)
    indicators = tuple(arrays[f"design/indicators/{number}"] for number in range(described["categories"]))
    require(all(len(part) and are_positions(part, MAX_INDICATORS) for part in indicators))
    scaling = None
    if "design/scaling" in arrays:
        require(arrays["design/scaling"].shape == (3, len(space.numbers.scaling.fill)))
        fill, origin, spread = np.ascontiguousarray(arrays["design/scaling"], np.float64)
        scaling = Scaling(fill, origin, spread, True, space.numbers.scaling.limits)
    flagged = arrays["design/flagged"]
    require(are_positions(flagged, 0 if scaling is None else len(scaling.fill)))
    return Design(scaling, flagged, indicators, float(described["point_weight"]))


def _into(folder: str, arrays: Arrays) -> Arrays:
    return {folder + name: array for name, array in arrays.items()}


def _within(folder: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(folder): array for name, array in arrays.items() if name.startswith(folder)}
