"""Readying a float graph for full int8.

The converter's own calibration gives each tensor its extreme range, which leaves MobileNetV4's quiet
channels a level or two. Three known remedies are applied here, and none adds an operator: channels are
evened out through the weights on both sides, ranges drop rare outliers, and biases make up for the
rounding of the weights.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tensorflow.lite.python import schema_py_generated as schema

from cottonscout.photos import Pixels
from cottonscout_converters.activations import Activation, observe
from cottonscout_converters.flatbuffer import Op, add_constant, constant, kind_of

_WEIGHTED = (Op.CONV_2D, Op.DEPTHWISE_CONV_2D, Op.FULLY_CONNECTED)
# Scaling a channel before one of these is the same as scaling it after.
_SCALE_FREE_ACTIVATIONS = (schema.ActivationFunctionType.NONE, schema.ActivationFunctionType.RELU)
# Evening channels out fully would make the next layer's weights as uneven as they were.
_EVENING = 0.75
_QUIETEST = 1 / 32
# Calibration photos that all show leaves would otherwise leave `presence` no room to say no.
_LOGIT_REACH = 4.0
_RANGE_SHARES = np.geomspace(1, 0.05, 20)


def calibrate(model: Any, images: Sequence[Pixels]) -> None:
    """Rewrite the weights, and note on each tensor the range that the quantiser is to give it."""
    graph, seen = model.subgraphs[0], observe(model, images)
    scales: dict[int, NDArray] = {}
    for group in _free_groups(model, seen):
        loudness = np.max([_loudness(seen[index]) for index in group], 0)
        scales |= dict.fromkeys(group, np.maximum(loudness, _QUIETEST) ** _EVENING)
    for operator in graph.operators:
        if _is_weighted(model, operator):
            source, result = operator.inputs[0], operator.outputs[0]
            _rescale(model, operator, scales.get(source, 1), scales.get(result, 1), seen[source].mean)
    for index, activation in seen.items():
        scale = scales.get(index, 1)
        low, high = min(0, (activation.low / scale).min()), max(0, (activation.high / scale).max())
        if index in graph.outputs:
            low, high = min(low, -_LOGIT_REACH), max(high, _LOGIT_REACH)
        # What any other operator does with a clipped value is not known.
        share = _best_share(activation.sample / scale, low, high) if index in scales and high > low else 1
        graph.tensors[index].quantization = quantisation = schema.QuantizationParametersT()
        quantisation.min, quantisation.max = [low * share], [high * share]


def _free_groups(model: Any, seen: Mapping[int, Activation]) -> set[frozenset[int]]:
    """Sets of tensors whose channels can be scaled, all together, without changing the outputs."""
    graph = model.subgraphs[0]
    groups, fixed = {index: frozenset([index]) for index in seen}, {*graph.inputs, *graph.outputs}
    for operator in graph.operators:
        touched = [int(index) for index in (*operator.inputs, *operator.outputs) if index in seen]
        if _passes_channels_on(model, operator, touched):
            joined = frozenset().union(*(groups[index] for index in touched))
            groups |= dict.fromkeys(joined, joined)
        elif not _is_weighted(model, operator):
            fixed.update(touched)
        if getattr(operator.builtinOptions, "fusedActivationFunction", 0) not in _SCALE_FREE_ACTIVATIONS:
            fixed.update(operator.outputs)
    return {group for group in groups.values() if not group & fixed}


def _passes_channels_on(model: Any, operator: Any, touched: Sequence[int]) -> bool:
    kind, shapes = kind_of(model, operator), [tuple(model.subgraphs[0].tensors[i].shape) for i in touched]
    if kind == Op.MEAN:
        axes = constant(model, operator.inputs[1], np.int32)
        return bool(shapes) and axes is not None and len(shapes[0]) - 1 not in axes.ravel() % len(shapes[0])
    if kind == Op.ADD:
        return len(shapes) == 3 and len(set(shapes)) == 1
    return kind in (Op.RELU, Op.RESIZE_BILINEAR)


def _is_weighted(model: Any, operator: Any) -> bool:
    """Whether it has stored weights whose last axis is its input's channels, which grouped layers lack."""
    if kind_of(model, operator) not in _WEIGHTED:
        return False
    weights = constant(model, operator.inputs[1])
    return (
        weights is not None and weights.shape[-1] == model.subgraphs[0].tensors[operator.inputs[0]].shape[-1]
    )


def _loudness(activation: Activation) -> NDArray[np.float32]:
    """Each channel's size beside the largest: halfway between its peak and its usual size."""
    peak = np.maximum(np.abs(activation.low), np.abs(activation.high))
    size = np.sqrt(peak * np.sqrt(activation.mean_square))
    return size / size.max() if size.any() else np.ones_like(size)


def _rescale(
    model: Any, operator: Any, before: NDArray | int, after: NDArray | int, mean_input: NDArray
) -> None:
    source, weights_index, bias_index = operator.inputs
    weights, bias = constant(model, weights_index), constant(model, bias_index)
    assert weights is not None
    output_axis = weights.ndim - 1 if kind_of(model, operator) == Op.DEPTHWISE_CONV_2D else 0
    summed = tuple(axis for axis in range(weights.ndim) if axis != output_axis)
    weights = weights * before / np.expand_dims(after * np.ones(weights.shape[output_axis]), summed)
    step = np.maximum(np.abs(weights).max(summed, keepdims=True), 1e-12) / 127
    drift = ((np.round(weights / step) * step - weights) * (mean_input / before)).sum(summed)
    bias = (0 if bias is None else bias) / after - drift
    operator.inputs = [source, add_constant(model, weights), add_constant(model, bias)]


def _best_share(values: NDArray[np.float32], low: float, high: float) -> float:
    """The share of the range at which clipping and rounding together lose least."""

    def loss(share: float) -> float:
        step = (high - low) * share / 255
        return float(np.mean((np.round(values.clip(low * share, high * share) / step) * step - values) ** 2))

    return min(_RANGE_SHARES.tolist(), key=loss)
