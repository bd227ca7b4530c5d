"""Reading and extending an unpacked TFLite file."""

from typing import Any

import numpy as np
from tensorflow.lite.python import schema_py_generated as schema

Op = schema.BuiltinOperator


def kind_of(model: Any, operator: Any) -> int:
    return model.operatorCodes[operator.opcodeIndex].builtinCode


def opcode(model: Any, kind: int) -> int:
    for index, code in enumerate(model.operatorCodes):
        if code.builtinCode == kind:
            return index
    code = schema.OperatorCodeT()
    code.builtinCode = code.deprecatedBuiltinCode = kind
    model.operatorCodes.append(code)
    return len(model.operatorCodes) - 1


def add_tensor(model: Any, shape: Any) -> int:
    tensors = model.subgraphs[0].tensors
    tensor = schema.TensorT()
    tensor.name, tensor.shape, tensor.type = f"added_{len(tensors)}", shape, schema.TensorType.FLOAT32
    tensors.append(tensor)
    return len(tensors) - 1


def add_constant(model: Any, values: np.ndarray) -> int:
    buffer = schema.BufferT()
    buffer.data = values.astype(np.float32).ravel().view(np.uint8)
    model.buffers.append(buffer)
    index = add_tensor(model, values.shape)
    model.subgraphs[0].tensors[index].buffer = len(model.buffers) - 1
    return index


def constant(model: Any, index: int, dtype: type = np.float32) -> np.ndarray | None:
    """A tensor's values; None if they are computed, or if an optional input is absent."""
    tensor = model.subgraphs[0].tensors[index]
    data = model.buffers[tensor.buffer].data if index >= 0 else None
    return None if data is None or not len(data) else np.frombuffer(data, dtype).reshape(tensor.shape)
