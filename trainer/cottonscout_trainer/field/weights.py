"""A tier's trained weights in a file. Frozen hub weights are left out and fetched by name."""

from collections.abc import Collection, Iterator
from pathlib import Path

import keras
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from cottonscout.drafts import replacing
from cottonscout.errors import BundleError
from cottonscout.manifest import TierName
from cottonscout_trainer.field.networks import CLASS_LAYERS


def weights_path(folder: Path, tier: TierName) -> Path:
    return folder / f"{tier}.safetensors"


def save_weights(network: keras.Model, path: Path) -> None:
    # Vectors are a thousandth of the file, and a batch norm's variances can leave float16's range.
    tensors = {
        name: np.ascontiguousarray(variable.numpy(), np.float16 if variable.ndim > 1 else np.float32)
        for name, variable in _trained_variables(network, ())
    }
    with replacing(path) as draft:
        save_file(tensors, draft)
        draft.chmod(0o644)


def load_weights(network: keras.Model, path: Path, skip: Collection[str] = ()) -> None:
    try:
        tensors = load_file(path)
        for name, variable in _trained_variables(network, skip):
            variable.assign(tensors[name].astype(np.float32))
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise BundleError(f"{path} does not hold the {network.name} tier's weights: {error}") from error


def _trained_variables(network: keras.Model, skip: Collection[str]) -> Iterator[tuple[str, keras.Variable]]:
    for layer in network.layers:
        if (layer.trainable or layer.name in CLASS_LAYERS) and layer.name not in skip:
            for index, variable in enumerate(layer.weights):
                yield f"{layer.name}.{index}", variable
