"""What is known of the classes besides their labels: their names, and their shares."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from peakspread import embedding
from peakspread.columns.choice import ListedClasses
from peakspread.columns.encoder import Encoder
from peakspread.columns.matrix import MatrixEncoder
from peakspread.embedding.names import class_phrases
from peakspread.errors import InputError
from peakspread.features import Features
from peakspread.machine import Machine
from peakspread.numerics.arrays import Array


def read_classes(classes: Collection[Any] | None) -> dict[Any, Any] | None:
    """Take a list of names, or a mapping from each name to a description or a vector."""
    if classes is None:
        return None
    if isinstance(classes, str) or not isinstance(classes, Collection):
        raise InputError(f"classes must list the class names, so it cannot be {classes!r}.")
    meanings = dict(classes) if isinstance(classes, Mapping) else dict.fromkeys(classes)
    return meanings or None


def has_vectors(classes: Mapping[Any, Any] | None) -> bool:
    return any(_is_vector(meaning) for meaning in (classes or {}).values())


def listed_classes(classes: Mapping[Any, Any] | None) -> ListedClasses:
    """What the choice of columns, and of their text models, must know of the listed classes."""
    if not classes or has_vectors(classes):
        return ListedClasses(are_vectors=has_vectors(classes))
    return ListedClasses(class_phrases(list(classes), list(classes.values())))


def _is_vector(meaning: Any) -> bool:
    return not isinstance(meaning, str | None)


def class_vectors(
    names: Array,
    described: Mapping[Any, Any],
    encoder: Encoder | MatrixEncoder,
    features: Features,
    machine: Machine,
) -> Array | None:
    """Place each class in the first embedding, by its given vector or by its name and description.

    The result has the shape (n_classes, n_dimensions), with NaN in the row of a class that has no place.
    """
    meanings = [described.get(name) for name in names.tolist()]
    if has_vectors(described):
        return _given_vectors(meanings, features)
    texts = [column for column in encoder.columns if column.kind == "text" and column.model]
    if not texts or not len(names):
        return None
    vectors = embedding.class_vectors(
        list(map(str, names)), meanings, texts[0].model, device=machine.device, n_jobs=machine.n_jobs
    )
    return None if np.isnan(vectors).all() else vectors


def _given_vectors(meanings: list[Any], features: Features) -> Array:
    if features.named_embedding is None:
        raise InputError("The classes are given as vectors, but no column holds embeddings.")
    length = features.embeddings[features.named_embedding].shape[1]
    for vector in (np.asarray(meaning) for meaning in meanings if meaning is not None):
        if vector.shape != (length,) or vector.dtype.kind not in "fiu" or not np.isfinite(vector).all():
            raise InputError(f"Each class's vector must have {length} numbers, as the table's embeddings do.")
    unknown = np.full(length, np.nan)
    return np.array([unknown if meaning is None else meaning for meaning in meanings], np.float32)


def class_shares(class_prior: Any, names: Array) -> Array | None:
    """Return the known class shares in the order of `names`, summing to 1."""
    if class_prior is None:
        return None
    classes = np.sort(names).tolist()
    if not hasattr(class_prior, "keys") and np.shape(class_prior) == (len(classes),):
        class_prior = dict(zip(classes, class_prior, strict=True))
    if not hasattr(class_prior, "keys") or set(class_prior.keys()) != set(classes):
        raise InputError(f"class_prior must give one share for each labeled class: {classes}.")
    shares = np.array([class_prior[name] for name in names.tolist()])
    if shares.dtype.kind not in "iuf" or not (np.isfinite(shares) & (shares > 0)).all():
        raise InputError("The shares in class_prior must be positive numbers.")
    return np.asarray(shares / shares.sum())
