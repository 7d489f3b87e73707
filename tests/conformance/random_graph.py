"""Strings blocks together into a random network, and cuts a failing one down."""

import copy
import dataclasses

from . import blocks
from .network import Network
from .runtimes import ORACLES, Refusal
from .writer import to_tflite

# The input's least and greatest height and width, and the multiply-adds of one layer.
SIZES = {
    "tiny": (1, 9, 200_000),
    "deep": (4, 16, 6_000_000),
    "medium": (10, 36, 1_000_000),
    "large": (48, 150, 8_000_000),
}


def _grow(g, x, count):
    ends = []
    while count:
        (block,) = g.random.choices(list(blocks.BLOCKS), list(blocks.BLOCKS.values()))
        if (y := block(g, x)) is None:
            continue
        count -= 1
        if count and g.chance(0.1):  # A side branch.
            ends.append(y)
        else:
            x = y
    return [*ends, g.choice(blocks.classifier, blocks.detector)(g, x) if g.chance(0.25) else x]


def _with_float_tail(g, x):
    x = g.convert(x, "float32")
    return blocks.activation(g, x) if g.chance(0.3) else x


def _change_batch(g):
    """Adds a run with another batch size, and one more with the first."""
    batch = g.inputs[0].shape[0] % 3 + 1
    for x in g.inputs:
        x.runs.insert(1, g.values(x.dtype, [batch, *x.shape[1:]]))


def random_graph(dtype, size, seed):
    low, high, work = SIZES[size]
    g = Network(f"{dtype} {size} {seed}", work)
    shape = [g.choice(1, 1, 1, 1, 2, 3 if size != "large" else 1), *g.ints(2, low, high)]
    shape.append(g.choice(1, 3, 3, 4) if g.chance(0.4) else g.channels(shape[1] * shape[2] * 24))
    if dtype != "float32" and g.chance(0.25):
        x = g.convert(g.source(g.choice("float32", "quint8", "qint8"), shape), dtype)
    else:
        x = g.source(dtype, shape)
    ends = _grow(g, x, g.int(2, 7))
    ends = [_with_float_tail(g, y) if y.q and g.chance(0.2) else y for y in ends]
    inner = [y for y in g.activations() if y.role == "result" and y not in ends]
    taps = g.random.sample(inner, min(len(inner), g.choice(0, 0, 0, 1, 2)))
    g.outputs = [*ends, *taps]
    g.random.shuffle(g.outputs)
    if size != "large" and not g.batch_is_pinned and g.chance(0.2):
        _change_batch(g)
    g.finish()
    return g


def _part(g, outputs, given):
    """What `outputs` need of `g`, with the tensors in `given` made inputs that hold its values."""
    inputs = {x: dataclasses.replace(x, role="input", runs=runs) for x, runs in given.items()}
    needed, nodes = set(outputs), []
    for node in reversed(g.nodes):
        if needed.intersection(node.outputs):
            nodes.append(dataclasses.replace(node, inputs=[inputs.get(x, x) for x in node.inputs]))
            needed.update(nodes[-1].inputs)
    part = copy.copy(g)
    part.subgraphs, part.nodes, part.outputs = [part], nodes[::-1], outputs
    part.inputs = [x for x in (*g.inputs, *inputs.values()) if x in needed]
    part.finish()
    return part


def shrink(g, fails):
    """A smaller graph for which fails(graph) still holds: the end is cut off, then the start."""
    results = [x for x in g.activations() if x.role == "result"]
    everything = _part(g, results, {})
    runs = ORACLES[g.oracle].run(to_tflite(everything), everything.feeds)
    if isinstance(runs, Refusal):
        return g
    values = dict(zip(results, map(list, zip(*runs))))
    g = next((part for x in results if fails(part := _part(g, [x], {}))), g)
    for x in g.outputs:
        if len(g.outputs) > 1 and fails(part := _part(g, [y for y in g.outputs if y is not x], {})):
            g = part
    for x in reversed(results):
        inner = x not in g.outputs and x in g.activations()
        if inner and fails(part := _part(g, g.outputs, {x: values[x]})):
            g = part
    return g
