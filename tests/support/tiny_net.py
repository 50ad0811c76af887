"""Tiny networks with random weights, which know nothing of chess."""

import gzip
import struct

import numpy as np
from onnx import TensorProto, helper, numpy_helper

FILTERS = 4


def write_onnx(path, wdl=True, draw_bias=1.0, seed=0):
    """Linear heads on each plane's mean."""
    dice = np.random.default_rng(seed)
    weights = {
        "policy": dice.normal(0, 1, (112, 1858)),
        "value": dice.normal(0, 0.05, (112, 3)),
        "bias": np.array([0, draw_bias, 0]),
    }
    value = "/output/wdl" if wdl else "/output/value"
    nodes = [
        helper.make_node("ReduceMean", ["/input/planes"], ["means"], axes=[2, 3], keepdims=0),
        helper.make_node("MatMul", ["means", "policy"], ["/output/policy"]),
        helper.make_node("Gemm", ["means", "value", "bias"], ["logits"]),
        helper.make_node("Softmax", ["logits"], [value]),
    ]
    shapes = {"/input/planes": [112, 8, 8], "/output/policy": [1858], value: [3]}
    given, *heads = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *shape])
        for name, shape in shapes.items()
    )
    tensors = [numpy_helper.from_array(each.astype("f4"), name) for name, each in weights.items()]
    graph = helper.make_graph(nodes, "tiny", [given], heads, tensors)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    path.write_bytes(model.SerializeToString())
    return path


def write_weights(path, draw_bias=1.0):
    """One residual block and all three heads, in Lc0's own protobuf."""
    dice = np.random.default_rng(0)

    def layer(size, spread=0.3, around=0):
        values = dice.normal(around, spread, size)
        low, high = values.min() - 0.01, values.max() + 0.01
        levels = np.round((values - low) / (high - low) * 65535).astype("<u2")
        return _message({1: float(low), 2: float(high), 3: levels.tobytes()})

    def convolution(inputs, outputs, window=9):
        size = inputs * window
        return _message({1: layer(size * outputs, size**-0.5), 2: layer(outputs, 0.1, 0.2)})

    weights = {
        1: convolution(112, FILTERS),
        2: _message({1: convolution(FILTERS, FILTERS), 2: convolution(FILTERS, FILTERS)}),
        11: convolution(FILTERS, FILTERS),
        3: convolution(FILTERS, 80),
        6: convolution(FILTERS, 32, window=1),
        7: layer(128 * 32 * 64, 0.02),
        8: layer(128, 0.1),
        9: layer(3 * 128, 0.05),
        10: layer(3, 0.001, np.array([0, draw_bias, 0])),
        12: convolution(FILTERS, 8, window=1),
        13: layer(16 * 8 * 64, 0.05),
        14: layer(16, 0.1),
        15: layer(16, 1, 2),
        16: layer(1, 0.1, 40),
    }
    # Classical input, WDL output, plain residual net, convolution policy, WDL value, moves left.
    layout = _message({1: 1, 2: 2, 3: 3, 4: 2, 5: 2, 6: 1})
    net = {3: _message({1: 0, 2: 25, 3: 0}), 4: _message({1: 1, 2: layout}), 10: _message(weights)}
    magic = b"\x0d" + struct.pack("<I", 0x1C0)
    path.write_bytes(gzip.compress(magic + _message(net), compresslevel=1))
    return path


def _message(fields):
    parts = []
    for number, value in fields.items():
        if isinstance(value, bytes):
            parts += [_varint(number << 3 | 2), _varint(len(value)), value]
        elif isinstance(value, float):
            parts += [_varint(number << 3 | 5), struct.pack("<f", value)]
        else:
            parts += [_varint(number << 3), _varint(value)]
    return b"".join(parts)


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
