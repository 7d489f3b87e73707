"""Small models, saved in the current folder. The result of node 2 is named n2."""

from pathlib import Path

import numpy as np

from conformance import writer
from conformance.builder import Builder
from conformance.graph import Quant
from python.models import finish, unpack

WINDOW = {"padding": "SAME", "stride_w": 1, "stride_h": 1}


def save(g, path="model.tflite", prefix=""):
    model = unpack(finish(g))
    for number, graph in enumerate(model.subgraphs):
        for position, tensor in enumerate(graph.inputs):
            graph.tensors[tensor].name = f"x{position}"
        for index, node in enumerate(graph.operators or []):
            graph.tensors[
                node.outputs[0]
            ].name = f"{prefix}{f's{number}' if number else ''}n{index}"
    Path(path).write_bytes(writer.pack(model))
    return path


def network(dtype="qint8", **naming):
    """Two convolutions, a SUB of their results, and a convolution."""
    g = Builder(1)
    shape = [1, 6, 5, 4]

    def convolve(x):
        weights = g.weights(dtype, [4, 3, 3, 4], axis=0, depth=36)
        return g.op("CONV_2D", [x, weights, g.bias(x, weights, 4)], g.like(x, shape), **WINDOW)

    first = convolve(g.input(dtype, shape, span=(-3, 3)))
    convolve(g.op("SUB", [first, convolve(first)], g.like(first, shape)))
    return save(g, **naming)


def constant(dtype, data, path, q=None):
    """Gives `data` whatever its input is."""
    g = Builder(0)
    g.input("float32", [1])
    g.outputs = [g.const(dtype, data=data, q=q)]
    return save(g, path)


def masked():
    """Node 1 multiplies the result of node 0 by zero."""
    g = Builder(0)
    x = g.input("float32", [8])
    g.op(
        "MUL",
        [g.op("NEG", [x], g.like(x, [8])), g.const("float32", data=np.zeros(8))],
        g.like(x, [8]),
    )
    return save(g)


def loop():
    """Negates a vector, and takes its magnitude, three times."""
    g = Builder(0)
    condition, body = g.subgraph(), g.subgraph()
    count, _ = condition.input("int32", [1]), condition.input("float32", [4])
    limit = condition.const("int32", data=[3])
    condition.outputs = [condition.op("LESS", [count, limit], condition.result("bool", [1]))]
    count, x = body.input("int32", [1]), body.input("float32", [4])
    count = body.op("ADD", [count, body.const("int32", data=[1])], body.like(count, [1]))
    body.outputs = [
        count,
        body.op("ABS", [body.op("NEG", [x], body.like(x, [4]))], body.like(x, [4])),
    ]
    x = g.input("float32", [4])
    results = [g.result("int32", [1]), g.like(x, [4])]
    operands = [g.const("int32", data=[0]), x]
    g.op("WHILE", operands, results, cond_subgraph_index=condition, body_subgraph_index=body)
    return save(g)


def sums(path, scales=None):
    """Doubles its input three times: in floats, or with scales for the input and each result."""
    g = Builder(0)
    x = g.input("float32", [1, 256])
    if scales:
        x = g.op("QUANTIZE", [x], g.result("qint8", [1, 256], q=Quant(scales[0])))
    for i in (1, 2, 3):
        x = g.op("ADD", [x, x], g.result(x.dtype, [1, 256], q=scales and Quant(scales[i])))
    return save(g, path, prefix=path)
