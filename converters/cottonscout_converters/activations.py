"""What each tensor of a float TFLite graph holds on calibration images."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tensorflow.lite.python import schema_py_generated as schema
from tensorflow.lite.tools.flatbuffer_utils import convert_object_to_bytearray
from tqdm import tqdm

from cottonscout.backends.litert import open_interpreter
from cottonscout.engine import default_threads
from cottonscout.photos import Pixels

_SAMPLED_VALUES = 100_000


@dataclass(frozen=True)
class Activation:
    """Each is by channel, the last axis."""

    low: NDArray[np.float32]
    high: NDArray[np.float32]
    mean: NDArray[np.float32]
    mean_square: NDArray[np.float32]
    sample: NDArray[np.float32]
    """Rows from random places of every image."""


def observe(model: Any, images: Sequence[Pixels]) -> dict[int, Activation]:
    """By tensor index, for the input and every float tensor that is computed."""
    graph = model.subgraphs[0]
    (image_index,) = map(int, graph.inputs)
    computed = [int(index) for operator in graph.operators for index in operator.outputs]
    watched = [index for index in computed if graph.tensors[index].type == schema.TensorType.FLOAT32]
    # XNNPACK keeps only a graph's outputs, so a copy has every tensor as one.
    exposed, exposed_graph = copy.copy(model), copy.copy(graph)
    exposed_graph.outputs, exposed.subgraphs = watched, [exposed_graph, *model.subgraphs[1:]]
    exposed.signatureDefs = []
    interpreter = open_interpreter(
        model_content=convert_object_to_bytearray(exposed), num_threads=default_threads()
    )

    rng = np.random.default_rng(0)
    seen: dict[int, list[tuple[NDArray, ...]]] = {index: [] for index in (image_index, *watched)}
    for image in tqdm(images, "Calibrating", leave=False, disable=None):
        interpreter.set_tensor(image_index, image[np.newaxis].astype(np.float32))
        interpreter.invoke()
        for index, notes in seen.items():
            values = np.atleast_1d(interpreter.get_tensor(index))
            rows = values.reshape(-1, values.shape[-1])
            picked = rng.integers(0, len(rows), 1 + _SAMPLED_VALUES // (len(images) * rows.shape[1]))
            notes.append((rows.min(0), rows.max(0), rows.mean(0), np.square(rows).mean(0), rows[picked]))
    return {index: _summary(*zip(*notes, strict=True)) for index, notes in seen.items()}


def _summary(*notes: Sequence[NDArray]) -> Activation:
    lows, highs, means, mean_squares, samples = notes
    return Activation(
        np.min(lows, 0),
        np.max(highs, 0),
        np.mean(means, 0),
        np.mean(mean_squares, 0),
        np.concatenate(samples),
    )
