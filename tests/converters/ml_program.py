"""Runs a saved Core ML package in numpy, from its files alone.

Only the protobuf schema comes from coremltools, so a fault in the converter cannot hide here too.
Every result is rounded to its declared type, which shows up float16 overflow.
"""

import struct
from pathlib import Path

import numpy as np
from coremltools.proto import MIL_pb2, Model_pb2
from numpy.lib.stride_tricks import sliding_window_view

TYPES = {
    MIL_pb2.FLOAT16: np.float16,
    MIL_pb2.FLOAT32: np.float32,
    MIL_pb2.INT8: np.int8,
    MIL_pb2.UINT8: np.uint8,
    MIL_pb2.INT32: np.int32,
    MIL_pb2.BOOL: np.bool_,
    MIL_pb2.STRING: np.str_,
}
BLOB_SENTINEL = 0xDEADBEEF


class MLProgram:
    """Has the `predict` of coremltools' `MLModel`."""

    def __init__(self, package, compute_units=None):
        folder = Path(package, "Data", "com.apple.CoreML")
        self.compute_units = compute_units
        self.spec = Model_pb2.Model.FromString((folder / "model.mlmodel").read_bytes())
        self._blobs = (folder / "weights" / "weight.bin").read_bytes()
        main = self.spec.mlProgram.functions["main"]
        self.block = main.block_specializations[main.opset]

    def predict(self, inputs):
        (feature,) = self.spec.description.input
        kind, image = feature.type.imageType, inputs[feature.name]
        assert (image.mode, image.size) == (kind.ColorSpace.Name(kind.colorSpace), (kind.width, kind.height))
        values = {feature.name: np.asarray(image, np.float32).transpose(2, 0, 1)[None]}
        for operation in self.block.operations:
            arguments = {
                name: self._value(value) for name, value in operation.attributes.items() if name != "name"
            }
            for name, argument in operation.inputs.items():
                bound = [
                    values[one.name] if one.name else self._value(one.value) for one in argument.arguments
                ]
                arguments[name] = bound if name == "values" else bound[0]
            (output,) = operation.outputs
            dtype, shape = _declared(output.type)
            result = np.asarray(OPERATIONS[operation.type](**arguments)).astype(dtype)
            assert result.shape == shape, f"{output.name} is {result.shape}, and is declared {shape}"
            values[output.name] = _for_arithmetic(result)
        assert set(self.block.outputs) == {feature.name for feature in self.spec.description.output}
        return {name: values[name] for name in self.block.outputs}

    def _value(self, value):
        dtype, shape = _declared(value.type)
        if value.HasField("blobFileValue"):
            sentinel, _, size, start = struct.unpack_from("<IIQQ", self._blobs, value.blobFileValue.offset)
            assert sentinel == BLOB_SENTINEL
            flat = np.frombuffer(memoryview(self._blobs)[start : start + size], dtype)
        else:
            field = value.immediateValue.tensor.WhichOneof("value")
            items = getattr(value.immediateValue.tensor, field).values
            flat = np.frombuffer(items, dtype) if field == "bytes" else np.array(list(items), dtype)
        return _for_arithmetic(flat.reshape(shape))


def _declared(value_type):
    tensor = value_type.tensorType
    return TYPES[tensor.dataType], tuple(axis.constant.size for axis in tensor.dimensions)


def _for_arithmetic(array):
    return array.astype(np.float32) if array.dtype == np.float16 else array


def _windows(x, size, strides, pad_type, pad, fill):
    """Batch x channels x rows x columns x the window."""
    if pad_type == "same":
        totals = [
            max(0, (-(-side // stride) - 1) * stride + window - side)
            for side, stride, window in zip(x.shape[2:], strides, size, strict=True)
        ]
        pad = [(total // 2, total - total // 2) for total in totals]
    else:
        pad = {"valid": np.zeros((2, 2), int), "custom": np.reshape(pad, (2, 2))}[str(pad_type)]
    padded = np.pad(x, [(0, 0), (0, 0), *pad], constant_values=fill)
    return sliding_window_view(padded, tuple(size), (2, 3))[:, :, :: strides[0], :: strides[1]]


def _conv(x, weight, strides, pad_type, dilations, groups, pad=(0, 0, 0, 0), bias=0.0):
    assert (dilations == 1).all()
    (windows,) = _windows(x, weight.shape[2:], strides, pad_type, pad, 0)
    rows, columns = windows.shape[1:3]
    patches = windows.transpose(0, 3, 4, 1, 2).reshape(groups, -1, rows * columns)
    result = weight.reshape(groups, len(weight) // groups, -1) @ patches
    return result.reshape(1, -1, rows, columns) + np.reshape(bias, (-1, 1, 1))


def _max_pool(x, kernel_sizes, strides, pad_type, ceil_mode, pad=(0, 0, 0, 0)):
    assert not ceil_mode
    return _windows(x, kernel_sizes, strides, pad_type, pad, -np.inf).max((4, 5))


def _avg_pool(x, kernel_sizes, strides, pad_type, ceil_mode, exclude_padding_from_average, pad=(0, 0, 0, 0)):
    assert not ceil_mode
    fill = np.nan if exclude_padding_from_average else 0
    return np.nanmean(_windows(x, kernel_sizes, strides, pad_type, pad, fill), (4, 5))


def _upsample_bilinear(x, scale_factor_height, scale_factor_width, align_corners, half_pixel_centers=True):
    assert half_pixel_centers and not align_corners
    for axis, factor in ((2, scale_factor_height), (3, scale_factor_width)):
        old = x.shape[axis]
        new = int(old * float(factor))
        at = ((np.arange(new) + 0.5) * old / new - 0.5).clip(0, old - 1)
        weights = np.maximum(0, 1 - np.abs(at - np.arange(old)[:, None])).astype(np.float32)
        x = (x.swapaxes(axis, 3) @ weights).swapaxes(axis, 3)
    return x


def _slice_by_index(x, begin, end, stride=None, begin_mask=None, end_mask=None, squeeze_mask=None):
    def at(flags, axis, default=False):
        return default if flags is None else flags[axis]

    return x[
        tuple(
            begin[axis]
            if at(squeeze_mask, axis)
            else slice(
                None if at(begin_mask, axis) else begin[axis],
                None if at(end_mask, axis) else end[axis],
                at(stride, axis, 1),
            )
            for axis in range(x.ndim)
        )
    ]


def _pad(x, pad, mode, constant_val=0.0):
    widths = [(0, 0)] * (x.ndim - len(pad) // 2) + pad.reshape(-1, 2).tolist()
    return np.pad(x, widths, str(mode), **({"constant_values": constant_val} if mode == "constant" else {}))


def _batch_norm(x, mean, variance, epsilon, gamma=1.0, beta=0.0):
    return np.moveaxis((np.moveaxis(x, 1, -1) - mean) / np.sqrt(variance + epsilon) * gamma + beta, -1, 1)


def _layer_norm(x, axes, epsilon, gamma=1.0, beta=0.0):
    assert [axis % x.ndim for axis in axes] == [x.ndim - 1]
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + epsilon) * gamma + beta


def _dequantize(quantized_data, zero_point, scale, axis):
    data = np.moveaxis(quantized_data.astype(np.float32), int(axis), -1)
    return np.moveaxis((data - zero_point) * scale, -1, int(axis))


def _softmax(x, axis):
    weights = np.exp(x - x.max(int(axis), keepdims=True))
    return weights / weights.sum(int(axis), keepdims=True)


def _gelu(x, mode):
    assert mode == "TANH_APPROXIMATION"
    return x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x * x * x)))


def _sigmoid(x):
    return (1 + np.tanh(x / 2)) / 2


def _concat(values, axis, interleave):
    assert not interleave
    return np.concatenate(values, int(axis))


def _matmul(x, y, transpose_x, transpose_y):
    return (x.swapaxes(-1, -2) if transpose_x else x) @ (y.swapaxes(-1, -2) if transpose_y else y)


def _reduction(function):
    return lambda x, axes, keep_dims: function(x, tuple(axes), keepdims=bool(keep_dims))


OPERATIONS = {
    "const": lambda val: val,
    "constexpr_affine_dequantize": _dequantize,
    "cast": lambda x, dtype: x,
    "identity": lambda x: x,
    "add": lambda x, y: x + y,
    "sub": lambda x, y: x - y,
    "mul": lambda x, y: x * y,
    "real_div": lambda x, y: x / y,
    "maximum": lambda x, y: np.maximum(x, y),
    "minimum": lambda x, y: np.minimum(x, y),
    "greater_equal": lambda x, y: x >= y,
    "square": lambda x: x * x,
    "sqrt": lambda x: np.sqrt(x),
    "rsqrt": lambda x, epsilon: 1 / np.sqrt(x + epsilon),
    "log": lambda x, epsilon: np.log(x + epsilon),
    "relu": lambda x: np.maximum(x, 0),
    "leaky_relu": lambda x, alpha: np.where(x > 0, x, alpha * x),
    "tanh": lambda x: np.tanh(x),
    "sigmoid": _sigmoid,
    "silu": lambda x: x * _sigmoid(x),
    "gelu": _gelu,
    "softmax": _softmax,
    "reduce_mean": _reduction(np.mean),
    "reduce_sum": _reduction(np.sum),
    "reduce_max": _reduction(np.max),
    "reduce_min": _reduction(np.min),
    "reshape": lambda x, shape: x.reshape(shape),
    "transpose": lambda x, perm: x.transpose(perm),
    "expand_dims": lambda x, axes: np.expand_dims(x, tuple(axes)),
    "squeeze": lambda x, axes: x.squeeze(tuple(axes)),
    "slice_by_index": _slice_by_index,
    "concat": _concat,
    "pad": _pad,
    "linear": lambda x, weight, bias=0.0: x @ weight.T + bias,
    "matmul": _matmul,
    "conv": _conv,
    "max_pool": _max_pool,
    "avg_pool": _avg_pool,
    "batch_norm": _batch_norm,
    "layer_norm": _layer_norm,
    "upsample_bilinear": _upsample_bilinear,
}
