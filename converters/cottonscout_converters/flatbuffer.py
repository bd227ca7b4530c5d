"""Edits to a converted TFLite graph that the converter has no setting for."""

from typing import Any

import numpy as np
from tensorflow.lite.python import schema_py_generated as schema

Op = schema.BuiltinOperator

# The version of the dense operator for float inputs and int8 weights with one scale.
_HYBRID_DENSE_VERSION = 9


def split_channel_scales(model: Any) -> None:
    """Move each dynamic int8 dense layer's channel scales into a multiplication after it.

    tflite-runtime 2.14 cannot load a dense layer with a scale for each channel, and one scale for the
    whole layer ruins a transformer. This form gives the former's numbers with the latter's operator.
    """
    graph = model.subgraphs[0]
    weights_seen: dict[int, np.ndarray] = {}
    operators = []
    for operator in graph.operators:
        operators.append(operator)
        if _kind(model, operator) != Op.FULLY_CONNECTED:
            continue
        source, weights, bias = operator.inputs
        quantisation = graph.tensors[weights].quantization
        if graph.tensors[weights].type != schema.TensorType.INT8:
            continue
        # Layers may share weights, whose scales are gone by the second time that they are met.
        scales = weights_seen.setdefault(weights, np.array(quantisation.scale, np.float32))
        common = scales.max()
        factors = scales / common
        quantisation.scale, quantisation.zeroPoint = [common], [0]
        if bias >= 0:
            values = np.frombuffer(bytes(model.buffers[graph.tensors[bias].buffer].data), np.float32)
            operator.inputs = [source, weights, _add_constant(model, values / factors)]

        result = operator.outputs[0]
        operator.outputs = [_add_tensor(model, graph.tensors[result].shape)]
        scaling = schema.OperatorT()
        scaling.opcodeIndex = _opcode(model, Op.MUL)
        scaling.inputs, scaling.outputs = [operator.outputs[0], _add_constant(model, factors)], [result]
        scaling.builtinOptionsType, scaling.builtinOptions = (
            schema.BuiltinOptions.MulOptions,
            schema.MulOptionsT(),
        )
        scaling.builtinOptions.fusedActivationFunction = operator.builtinOptions.fusedActivationFunction
        operator.builtinOptions.fusedActivationFunction = schema.ActivationFunctionType.NONE
        operators.append(scaling)
    graph.operators = operators
    for code in model.operatorCodes:
        if code.builtinCode == Op.FULLY_CONNECTED:
            code.version = min(code.version, _HYBRID_DENSE_VERSION)


def take_bytes(model: Any) -> None:
    """Turn the float input into an 8-bit one.

    The converter's own ways, a cast or a change from unsigned to signed, run outside XNNPACK, where
    they take an eighth of a small network's time.
    """
    graph = model.subgraphs[0]
    (index,) = graph.inputs
    image = graph.tensors[index]
    floats = _add_tensor(model, image.shape)
    for operator in graph.operators:
        operator.inputs = [floats if source == index else source for source in operator.inputs]
    image.type, image.quantization = schema.TensorType.UINT8, schema.QuantizationParametersT()
    image.quantization.scale, image.quantization.zeroPoint = [1.0], [0]
    reading = schema.OperatorT()
    reading.opcodeIndex, reading.inputs, reading.outputs = _opcode(model, Op.DEQUANTIZE), [index], [floats]
    graph.operators.insert(0, reading)


def _kind(model: Any, operator: Any) -> int:
    return model.operatorCodes[operator.opcodeIndex].builtinCode


def _opcode(model: Any, kind: int) -> int:
    for index, code in enumerate(model.operatorCodes):
        if code.builtinCode == kind:
            return index
    code = schema.OperatorCodeT()
    code.builtinCode = code.deprecatedBuiltinCode = kind
    model.operatorCodes.append(code)
    return len(model.operatorCodes) - 1


def _add_tensor(model: Any, shape: Any) -> int:
    tensors = model.subgraphs[0].tensors
    tensor = schema.TensorT()
    tensor.name, tensor.shape, tensor.type = f"added_{len(tensors)}", shape, schema.TensorType.FLOAT32
    tensors.append(tensor)
    return len(tensors) - 1


def _add_constant(model: Any, values: np.ndarray) -> int:
    buffer = schema.BufferT()
    buffer.data = values.astype(np.float32).view(np.uint8)
    model.buffers.append(buffer)
    index = _add_tensor(model, values.shape)
    model.subgraphs[0].tensors[index].buffer = len(model.buffers) - 1
    return index
