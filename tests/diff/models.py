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


def upscaler():
    """Three nodes whose results have the shapes that constants give."""
    g = Builder(0)
    x = g.input("float32", [1, 105])
    x = g.op("RESHAPE", [x, g.const("int32", data=[1, 7, 5, 3])], g.like(x, [1, 7, 5, 3]))
    x = g.op("RESIZE_BILINEAR", [x, g.const("int32", data=[9, 8])], g.like(x, [1, 9, 8, 3]))
    shape = [1, 18, 16, 6]
    operands = [g.const("int32", data=shape), g.weights("float32", [6, 2, 2, 3]), x]
    g.op("TRANSPOSE_CONV", operands, g.like(x, shape), padding="SAME", stride_w=2, stride_h=2)
    return save(g)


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


def cancel(g, x):
    """Zero, unless the first of its three nodes is off at all."""
    nothing = g.op("ADD", [g.op("NEG", [x], g.like(x, x.shape)), x], g.like(x, x.shape))
    return g.op("MUL", [nothing, g.const("float32", data=[1000])], g.like(x, x.shape))


def magnitude(g, x):
    return g.op("ABS", [g.op("NEG", [x], g.like(x, x.shape))], g.like(x, x.shape))


def add_batch(g, x):
    """Computes the new shape from the old one."""
    size = g.op("SHAPE", [x], g.result("int32", [1]), out_type="int32")
    shape = g.op("CONCATENATION", [g.const("int32", data=[1]), size], g.like(size, [2]), axis=0)
    return g.op("RESHAPE", [x, shape], g.like(x, [1, *x.shape]))


def plain(compute):
    g = Builder(0)
    compute(g, g.input("float32", [4]))
    return save(g)


def loop(compute=magnitude, turns=3):
    """Subgraph 2 counts the turns in its node 0, and then computes."""
    g = Builder(0)
    condition, body = g.subgraph(), g.subgraph()
    count, _ = condition.input("int32", [1]), condition.input("float32", [4])
    limit = condition.const("int32", data=[turns])
    condition.outputs = [condition.op("LESS", [count, limit], condition.result("bool", [1]))]
    count, x = body.input("int32", [1]), body.input("float32", [4])
    count = body.op("ADD", [count, body.const("int32", data=[1])], body.like(count, [1]))
    body.outputs = [count, compute(body, x)]
    x = g.input("float32", [4])
    results = [g.result("int32", [1]), g.like(x, [4])]
    operands = [g.const("int32", data=[0]), x]
    g.op("WHILE", operands, results, cond_subgraph_index=condition, body_subgraph_index=body)
    return save(g)


def caller(op):
    """Runs subgraph 2, which takes a magnitude, and never subgraph 1, which does too."""
    g = Builder(0)
    unused, used = g.subgraph(), g.subgraph()
    for callee in unused, used:
        callee.outputs = [magnitude(callee, callee.input("float32", [4]))]
    x = g.input("float32", [4])
    if op == "IF":
        operands = [g.const("bool", data=[False]), x]
        options = {"then_subgraph_index": unused, "else_subgraph_index": used}
    elif op == "STABLEHLO_CASE":
        operands, options = [g.const("int32", data=7), x], {"branch_subgraph_indices": [1, 2]}
    else:
        operands, options = [x], {"name": "magnitude", "decomposition_subgraph_index": used}
    g.op(op, operands, g.like(x, [4]), **options)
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
