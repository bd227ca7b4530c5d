"""Class losses for labels that may allow several classes."""

from typing import Any

from keras import ops

_RULED_OUT = -1e9


def class_loss(allowed: Any, logits: Any, gamma: float = 0.0) -> Any:
    """Each row's focal loss on the summed probability of its allowed classes; 0 where none is allowed.

    With `gamma` 0 it is cross-entropy, and can be given to `Model.compile` as it is.
    """
    allowed = ops.cast(allowed, "bool")
    loss = ops.logsumexp(logits, -1) - ops.logsumexp(ops.where(allowed, logits, _RULED_OUT), -1)
    loss = ops.where(ops.any(allowed, -1), loss, 0.0)
    # The floor keeps the gradient finite for a gamma below 1.
    return ops.maximum(1 - ops.exp(-loss), 1e-7) ** gamma * loss if gamma else loss
