"""Several heads that read the same features and answer as one."""

from collections.abc import Sequence
from typing import Any, Literal

import keras
from keras import ops

from cottonscout_trainer.heads import Head

Vote = Literal["weighted", "majority"]

_LEAST_SHARE = 1e-4  # Keeps the logarithm finite in the half precision that Core ML runs in.


@keras.saving.register_keras_serializable("cottonscout")
class Ballot(keras.layers.Layer):
    """The members' logits -> the logarithm of each class's share of the vote."""

    def __init__(self, vote: Vote, accuracies: Sequence[float], **options: Any) -> None:
        super().__init__(**options)
        self.vote = vote
        self.shares = tuple(
            accuracy / sum(accuracies) if sum(accuracies) else 1 / len(accuracies) for accuracy in accuracies
        )

    def call(self, members: Sequence[Any]) -> Any:
        tally = sum(share * ops.softmax(logits) for share, logits in zip(self.shares, members, strict=True))
        if self.vote == "majority":
            votes = sum(ops.cast(x >= ops.max(x, -1, keepdims=True), "float32") for x in members)
            # The weighted mean counts for less than one vote's lead: it breaks ties and grades confidence.
            tally = (votes + tally) / (len(members) + 1)
        return ops.log(tally + _LEAST_SHARE)


def ensemble(heads: Sequence[Head], vote: Vote) -> keras.Model:
    """Features -> logits."""
    features = keras.Input(heads[0].mean.shape)
    members = [head.model(f"member{number}")(features) for number, head in enumerate(heads, 1)]
    return keras.Model(
        features, Ballot(vote, [head.val_accuracy for head in heads])(members), name="ensemble"
    )
