"""What a classifier that scores rows directly adds to its landmarks, as JSON values and named arrays."""

import numpy as np

from peakspread.assessment.calibration import Calibration
from peakspread.assessment.reliability import PRIOR_PRECISION
from peakspread.model.classifier import Classifier
from peakspread.model.direct import DirectClassifier
from peakspread.model.ensemble import Ensemble
from peakspread.model.shortcut import Shortcut, Student
from peakspread.model.students import FewTrees, Prototypes
from peakspread.model_file.checks import Arrays, Json, are_positions, floats, require
from peakspread.model_file.members import pack_model, pack_trees, unpack_model, unpack_trees
from peakspread.structure.design import MAX_INDICATORS, Design
from peakspread.structure.space import Space
from peakspread.structure.space.scaling import Scaling


def pack_direct(direct: DirectClassifier) -> tuple[Json, Arrays]:
    design, shortcut, members = direct.design, direct.shortcut, []
    arrays = {
        "design/flagged": design.flagged,
        "design/relevance": direct.relevance,
        "class_factors": direct.ensemble.factors,
        "calibration/curve": direct.calibration.curve,
        "calibration/support": direct.calibration.support,
    } | {f"design/indicators/{at}": slots for at, slots in enumerate(design.slots)}
    if design.scaling is not None:
        arrays["design/scaling"] = np.stack(
            [design.scaling.fill, design.scaling.origin, design.scaling.spread]
        )
    for at, (weight, model) in enumerate(direct.ensemble.models):
        kind, parts = pack_model(model)
        members.append({"kind": kind, "weight": weight})
        arrays |= _into(f"members/{at}/", parts)
    described = {"categories": len(design.slots), "point_weight": design.point_weight, "members": members}
    if shortcut is not None:
        described["shortcut_lead"] = shortcut.least_lead
        arrays |= _into("shortcut/", _pack_student(shortcut.student))
    return described, arrays


def _pack_student(student: Student) -> Arrays:
    if isinstance(student, Prototypes):
        return {"prototypes": student.means, "reach": student.reach, "votes": student.lines}
    return pack_trees(student.trees) | {"bounds": student.bounds}


def _unpack_student(arrays: Arrays, design: Design, n_components: int, n_classes: int) -> Student:
    if "prototypes" in arrays:
        require(n := len(arrays["prototypes"]))
        means, reach = floats(arrays["prototypes"], n, n_components), floats(arrays["reach"], n)
        return Prototypes(means, reach, floats(arrays["votes"], n, n_classes + 1))
    require(not design.point_weight)
    width = design.width(n_components)
    return FewTrees(unpack_trees(arrays, width, n_classes + 1), n_classes, floats(arrays["bounds"], 2, width))


def unpack_direct(plain: Classifier, described: Json, arrays: Arrays) -> DirectClassifier:
    (n_landmarks, n_components), n_classes = plain.index.points.shape, len(plain.known)
    design = _unpack_design(plain, described, arrays)
    width, models = design.width(n_components), []
    for at, member in enumerate(described["members"]):
        model = unpack_model(
            member["kind"], _within(f"members/{at}/", arrays), width, n_components, n_classes
        )
        models.append((float(member["weight"]), model))
    require(arrays["calibration/curve"].shape == PRIOR_PRECISION.shape[1:])
    shortcut = None
    if "shortcut_lead" in described:
        student = _unpack_student(_within("shortcut/", arrays), design, n_components, n_classes)
        shortcut = Shortcut(student, float(described["shortcut_lead"]))
    return DirectClassifier(
        **vars(plain),
        design=design,
        ensemble=Ensemble(tuple(models), floats(arrays["class_factors"], n_classes)),
        calibration=Calibration(
            arrays["calibration/curve"], floats(arrays["calibration/support"], n_landmarks)
        ),
        relevance=floats(arrays["design/relevance"], width),
        shortcut=shortcut,
    )


def _unpack_design(plain: Classifier, described: Json, arrays: Arrays) -> Design:
    space, lines, flagged = plain.index.space, arrays.get("design/scaling"), arrays["design/flagged"]
    slots = tuple(arrays[f"design/indicators/{at}"] for at in range(described["categories"]))
    require(all(len(part) and are_positions(part, MAX_INDICATORS) for part in slots))
    scaling = None
    if lines is not None and isinstance(space, Space):
        require(lines.shape == (3, len(space.numbers.scaling.fill)))
        fill, origin, spread = np.ascontiguousarray(lines, np.float64)
        scaling = Scaling(fill, origin, spread, True, space.numbers.scaling.limits)
    require(isinstance(space, Space) and are_positions(flagged, 0 if scaling is None else len(scaling.fill)))
    return Design(scaling, flagged, slots, float(described["point_weight"]))


def _into(folder: str, arrays: Arrays) -> Arrays:
    return {folder + name: array for name, array in arrays.items()}


def _within(folder: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(folder): array for name, array in arrays.items() if name.startswith(folder)}
