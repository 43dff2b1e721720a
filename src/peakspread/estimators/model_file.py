"""Save and load fitted models. docs/model-file.md describes the format."""

import json
import os
import zipfile
import zlib
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from peakspread.atomic import atomic_path
from peakspread.estimators.labeler import Labeler
from peakspread.estimators.labels import Labels
from peakspread.model_file.classifier import pack_classifier, unpack_classifier
from peakspread.model_file.format_1 import migrate_classifier

FORMAT = "peakspread model"
VERSION = 1
KEPT_ATTRIBUTES = ("n_features_in_", "scaled_", "estimated_accuracy_", "accuracy_interval_")
MACHINE_PARAMETERS = ("device", "n_jobs", "verbose")


class SavableLabeler(Labeler):
    def save(self, path: str | os.PathLike[str], metadata: dict[str, Any] | None = None) -> None:
        """Write what prediction needs, with no pickle. The file holds a sample of the feature rows.

        `metadata` must be fit for JSON; the loaded model has it as `metadata_`.
        """
        check_is_fitted(self)
        names, (described, arrays) = self._labels.names, pack_classifier(self._classifier)
        parameters = {
            name: value for name, value in self.get_params().items() if name not in MACHINE_PARAMETERS
        }
        if parameters.get("class_prior") is not None:
            parameters["class_prior"] = self._proportions[np.argsort(names)]
        header = {
            "format": FORMAT,
            "version": VERSION,
            "estimator": type(self).__name__,
            "parameters": parameters,
            "attributes": {name: getattr(self, name) for name in KEPT_ATTRIBUTES if hasattr(self, name)},
            "feature_names": getattr(self, "feature_names_in_", None),
            "classes": names,
            "class_dtype": names.dtype.str if names.dtype.kind != "T" else "O",
            "classifier": described,
            "metadata": getattr(self, "metadata_", {}) if metadata is None else metadata,
        }
        text = json.dumps(header, default=lambda value: value.tolist())
        with atomic_path(path) as temporary, temporary.open("wb") as file:
            np.savez(file, allow_pickle=False, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def read_model(path: str | os.PathLike[str], estimators: dict[str, type[SavableLabeler]]) -> Any:
    with open(path, "rb") as file:
        try:
            with np.load(file, allow_pickle=False) as archive:
                header = json.loads(archive["header"].tobytes())
                if header["format"] != FORMAT:
                    raise ValueError("it holds something else")
                if header["version"] <= VERSION:
                    return _restore(estimators[header["estimator"]], header, dict(archive))
        except _DAMAGE as error:
            raise ValueError(f"{path} is not a peakspread model, or it is damaged.") from error
    raise ValueError(
        f"{path} was saved by a newer peakspread, in model format {header['version']}. "
        f"This one reads formats up to {VERSION}; upgrade it."
    )


_DAMAGE = (
    ValueError,
    LookupError,
    TypeError,
    OSError,
    EOFError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)


def _restore(estimator: type[SavableLabeler], header: dict[str, Any], arrays: dict[str, Any]) -> Any:
    model = estimator(**header["parameters"])
    names, no_rows = np.array(header["classes"], header["class_dtype"]), np.empty(0, np.int64)
    classifier = (
        unpack_classifier(header["classifier"], arrays)
        if "classifier" in header
        else migrate_classifier(header, arrays)
    )
    if classifier.n_classes != len(names):
        raise ValueError("its parts differ in size")
    model._classifier, model._labels = classifier, Labels(no_rows, no_rows, names)
    model.classes_, model.metadata_ = np.sort(names), header["metadata"]
    for name in KEPT_ATTRIBUTES:
        if (value := header["attributes"].get(name)) is not None:
            setattr(model, name, tuple(value) if isinstance(value, list) else value)
    if header["feature_names"] is not None:
        model.feature_names_in_ = np.array(header["feature_names"], object)
    if header["parameters"].get("class_prior") is not None:
        model._proportions = np.array(model.class_prior)[np.argsort(np.argsort(names))]
    return model
