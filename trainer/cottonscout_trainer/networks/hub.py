"""Published weights, fetched by name from Hugging Face and cached by its client."""

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file

from cottonscout.errors import CottonscoutError

Tensors = dict[str, NDArray[np.float32]]


class HubError(CottonscoutError):
    """Published weights are neither in the cache nor within reach."""


def hub_weights(repository: str) -> Tensors:
    try:
        path = hf_hub_download(repository, "model.safetensors")
    except OSError as error:
        raise HubError(
            f"cannot fetch {repository} from huggingface.co; the first training needs a network ({error})"
        ) from error
    return {name: tensor.astype(np.float32) for name, tensor in load_file(path).items()}
