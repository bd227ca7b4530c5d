"""Edits to a converted TFLite graph that the converter has no setting for."""

from typing import Any

import numpy as np
from tensorflow.lite.python import schema_py_generated as schema

from cottonscout_converters.flatbuffer import Op, add_constant, add_tensor, constant, kind_of, opcode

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
        if kind_of(model, operator) != Op.FULLY_CONNECTED:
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
        if (values := constant(model, bias)) is not None:
            operator.inputs = [source, weights, add_constant(model, values / factors)]

        result = operator.outputs[0]
        operator.outputs = [add_tensor(model, graph.tensors[result].shape)]
        scaling = schema.OperatorT()
        scaling.opcodeIndex = opcode(model, Op.MUL)
        scaling.inputs, scaling.outputs = [operator.outputs[0], add_constant(model, factors)], [result]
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
    floats = add_tensor(model, image.shape)
    for operator in graph.operators:
        operator.inputs = [floats if source == index else source for source in operator.inputs]
    image.type, image.quantization = schema.TensorType.UINT8, schema.QuantizationParametersT()
    image.quantization.scale, image.quantization.zeroPoint = [1.0], [0]
    reading = schema.OperatorT()
    reading.opcodeIndex, reading.inputs, reading.outputs = opcode(model, Op.DEQUANTIZE), [index], [floats]
    graph.operators.insert(0, reading)
