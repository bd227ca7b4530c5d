"""SMOTE on training features."""

import numpy as np
from imblearn.over_sampling import SMOTE
from numpy.typing import NDArray

from cottonscout_trainer.heads import Rows

NEIGHBOURS = 5


def sole_class(rows: Rows) -> NDArray[np.intp]:
    """Each row's class, or -1 where its label allows several."""
    return np.where(rows.allowed.sum(1) == 1, rows.allowed.argmax(1), -1)


def class_counts(rows: Rows) -> NDArray[np.intp]:
    return np.bincount(sole_class(rows) + 1, minlength=rows.allowed.shape[1] + 1)[1:]


def smote(rows: Rows, seed: int = 0) -> Rows:
    """The rows, then made ones that bring each class up to the largest. Partial labels breed none."""
    classes, counts = sole_class(rows), class_counts(rows)
    target = int(counts.max())
    features, allowed = [rows.features], [rows.allowed]
    for index, count in enumerate(counts.tolist()):
        if not 0 < count < target:
            continue
        own = classes == index
        if count == 1:  # It has no neighbour to move towards.
            made = rows.features[own].repeat(target - 1, 0)
        else:
            # Class by class, so that a tiny one does not cut the neighbours of the others.
            sampler = SMOTE(
                sampling_strategy={1: target},
                k_neighbors=min(NEIGHBOURS, count - 1),
                random_state=seed + index,
            )
            made = sampler.fit_resample(rows.features.astype(np.float32), own.astype(int))[0][len(own) :]
        features.append(made.astype(rows.features.dtype))
        allowed.append(rows.allowed[own][:1].repeat(len(made), 0))
    return Rows(np.concatenate(features), np.concatenate(allowed))
