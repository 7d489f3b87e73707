"""Small models, written with upstream's schema code."""

from ai_edge_litert import schema_py_generated as schema

from conformance import writer
from conformance.builder import Builder


def unpack(content):
    return schema.ModelT.InitFromPackedBuf(content, 0)


def add_signature(model, key, subgraph, inputs, outputs):
    """Names the subgraph's inputs and outputs, in order."""
    graph = model.subgraphs[subgraph]

    def ports(names, tensors):
        return [schema.TensorMapT(name, int(tensor)) for name, tensor in zip(names, tensors)]

    signature = schema.SignatureDefT(
        inputs=ports(inputs, graph.inputs),
        outputs=ports(outputs, graph.outputs),
        signatureKey=key,
        subgraphIndex=subgraph,
    )
    model.signatureDefs = [*(model.signatureDefs or []), signature]


def finish(g):
    g.outputs = g.outputs or g.unread()
    return writer.to_tflite(g)


Y, X, DIFFERENCE, WEIGHTS, SCALED = range(5)


def arithmetic():
    """scaled = (y - x) * [1, 2, 3] on [-1, 3], with the tensor indices above; also negate."""
    g = Builder(0)
    y, x = g.input("float32", [1, 3]), g.input("float32", [1, 3])
    difference = g.op("SUB", [y, x], g.result("float32", [1, 3]))
    g.op("MUL", [difference, g.const("float32", data=[1, 2, 3])], g.result("float32", [1, 3]))
    other = g.subgraph()
    value = other.input("int32", [2])
    other.outputs = [other.op(name, [value], other.like(value, [2])) for name in ("NEG", "ABS")]

    model = unpack(finish(g))
    for index in (Y, X, DIFFERENCE, SCALED):
        model.subgraphs[0].tensors[index].shapeSignature = [-1, 3]
    add_signature(model, "scale", 0, ["y", "x"], ["scaled"])
    add_signature(model, "negate", 1, ["value"], ["negated", "magnitude"])
    return writer.pack(model)


def identity(dtype, shape):
    """A model whose input, tensor 0, is also its output."""
    g = Builder(0)
    g.outputs = [g.input(dtype, shape)]
    return finish(g)


def accumulator():
    """Adds its float32 [1] input to a variable, and returns the sum."""
    g = Builder(0)

    def handle(graph):
        return graph.op("VAR_HANDLE", [], graph.result("resource"), shared_name="sum", container="")

    start = g.subgraph()
    start.op("ASSIGN_VARIABLE", [handle(start), start.const("float32", data=[0])], [])
    x = g.input("float32", [1])
    g.op("CALL_ONCE", [], [], init_subgraph_index=start)
    variable = handle(g)
    total = g.op("ADD", [g.op("READ_VARIABLE", [variable], g.like(x, [1])), x], g.like(x, [1]))
    g.op("ASSIGN_VARIABLE", [variable, total], [])
    g.outputs = [total]
    return finish(g)


def loop():
    """Loops for as long as its bool input, tensor 0, is true: for ever, or not at all."""
    g = Builder(0)
    condition, body = g.subgraph(), g.subgraph()
    for each in (condition, body):
        each.outputs = [each.input("bool", [1])]
    flag = g.input("bool", [1])
    g.op(
        "WHILE", [flag], g.like(flag, [1]), cond_subgraph_index=condition, body_subgraph_index=body
    )
    return finish(g)
