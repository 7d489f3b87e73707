"""Subgraph calls, resource variables, hash tables and tensor lists."""

import numpy as np

from conformance import SUB_BYTE, WHOLE_BYTE, case

TYPE_CODES = {"float32": 0, "int32": 2, "int64": 4, "bool": 6}


def function(g, like, body):
    """A subgraph with inputs like those given, whose outputs are `body(subgraph, *inputs)`."""
    f = g.subgraph()
    f.outputs = body(f, *(f.input(x.dtype, x.shape, q=x.q) for x in like))
    return f


def results(g, like):
    return [g.like(x, x.shape) for x in like]


def plus(g, x, value):
    return g.op("ADD", [x, g.const(x.dtype, data=value)])


def loop(g, values, count, body, op="WHILE"):
    """Runs `body(subgraph, i, *values)` for each i below `count`, and returns the last values."""
    values = [g.const("int32", data=0), *values]
    condition = function(
        g,
        values,
        lambda f, i, *_: [f.op("LESS", [i, f.const("int32", data=count)], f.result("bool"))],
    )
    step = function(g, values, lambda f, i, *rest: [plus(f, i, 1), *body(f, i, *rest)])
    outputs = results(g, values)
    g.op(op, values, outputs, cond_subgraph_index=condition, body_subgraph_index=step)
    return outputs[1:]


def dense(g, x, weights):
    return g.op("FULLY_CONNECTED", [x, weights, None], g.like(x, x.shape))


@case(dtype=["float32", "qint8"], invokes=2)
def recurrence(g, dtype):
    units = g.int(1, 40)
    state = g.input(dtype, [g.int(1, 3), units])

    def step(f, _, state):
        return [dense(f, state, f.weights(dtype, [units, units], depth=units))]

    g.outputs = loop(g, [state], g.int(0, 5), step)


@case(types=[("float32", "float32"), ("float32", "qint8"), ("qint8", "qint8")], invokes=2)
def loop_multiplies_each_row(g, types):
    """The default backend takes these products out of the loop."""
    dtype, weights_type = types
    rows, batches, depth, units = g.int(1, 9), g.int(1, 3), g.int(3, 40), g.int(1, 40)

    def step(f, i, x, total):
        row = f.op("GATHER", [x, i], f.like(x, [batches, depth]))
        weights = f.weights(weights_type, [units, depth], depth=depth)
        operands = [row, weights, f.bias(row, weights, units)]
        product = f.op("FULLY_CONNECTED", operands, f.result(dtype, total.shape))
        return [x, f.op("SUB", [product, total], f.like(total, total.shape))]

    start = [g.input(dtype, [rows, batches, depth]), g.input(dtype, [batches, units], span=(-9, 9))]
    g.outputs = loop(g, start, g.int(1, rows), step)[1:]


@case()
def loop_keeps_the_previous_value(g):  # Upstream gives the new one twice.
    x, count = g.input("int32", g.shape()), g.int(1, 5)
    g.outputs = loop(g, [x, x], count, lambda f, _, x, __: [plus(f, x, 1), x])
    g.expect(x.data + count, x.data + count - 1)


@case(invokes=2)
def loop_slices_by_its_counter(g):
    rows, width = g.int(1, 6), g.int(1, 9)

    def step(f, i, x, joined):
        begin = f.op("PACK", [i, f.const("int32", data=0)], values_count=2)
        row = f.op("SLICE", [x, begin, f.const("int32", data=[1, width])])
        return [x, f.op("CONCATENATION", [f.op("TANH", [row]), joined], axis=0)]

    start = [g.input("float32", [rows, width]), g.input("float32", [1, width])]
    g.outputs = loop(g, start, rows, step)[1:]


@case()
def stablehlo_loop(g):
    x, count = g.input("int32", g.shape()), g.int(0, 5)
    g.outputs = loop(g, [x], count, lambda f, i, x: [f.op("ADD", [x, i])], "STABLEHLO_WHILE")
    g.expect(x.data + sum(range(count)))


def branches(g, x):
    return [
        function(g, [x], lambda f, x: [f.op("ADD", [x, x])]),
        function(g, [x], lambda f, x: [f.op("CONCATENATION", [x, x], axis=0)]),
        function(g, [x], lambda f, x: [f.op("MUL", [x, x])]),
    ]


@case(dtype=["float32", "qint8"], invokes=3)
def if_branches(g, dtype):
    x = g.input(dtype, g.shape())
    then, otherwise = g.random.sample(branches(g, x), 2)
    condition = g.input("bool", runs=[[True], [False], [True]])
    g.op("IF", [condition, x], g.like(x), then_subgraph_index=then, else_subgraph_index=otherwise)


@case(seeds=1)
def if_fills_strings(g):
    operands = [g.input("int32", data=[1]), g.input("string", data="A")]
    body = function(
        g, operands, lambda f, count, text: [f.op("FILL", [plus(f, count, 1), text], f.like(text))]
    )
    condition = g.input("bool", runs=[[True], [False]])
    indices = {"then_subgraph_index": body, "else_subgraph_index": body}
    g.op("IF", [condition, *operands], g.result("string"), **indices)
    for _ in condition.runs:
        g.expect(["A", "A"])


@case(seeds=1)
def if_with_a_branch_sized_at_run_time(g):
    operands = [g.input("int32", data=[5, 7]), g.input("int32", data=[[1, 2]])]
    add, pad = (function(g, operands, lambda f, *v, op=op: [f.op(op, v)]) for op in ("ADD", "PAD"))
    condition = g.input("bool", runs=[[True], [False], [True]])
    indices = {"then_subgraph_index": add, "else_subgraph_index": pad}
    g.op("IF", [condition, *operands], g.result("int32"), **indices)
    for wanted in ([[6, 9]], [0, 5, 7, 0, 0], [[6, 9]]):
        g.expect(wanted)


@case(dtype=["float32", "qint8"], invokes=5, oracle="tf-builtin")
def case_branches(g, dtype):
    x = g.input(dtype, g.shape())
    index = g.input("int32", runs=[0, 1, 2, 7, -1])
    indices = [g.subgraphs.index(branch) for branch in branches(g, x)]
    g.op("STABLEHLO_CASE", [index, x], g.like(x), branch_subgraph_indices=indices)


@case(dtype=["float32", "qint8"])
def composite(g, dtype):
    units = g.int(1, 20)
    x = g.input(dtype, [2, units])
    body = function(
        g, [x], lambda f, x: [dense(f, x, f.weights(dtype, [units, units], depth=units))]
    )
    for _ in range(2):
        output = g.like(x, x.shape)
        x = g.op(
            "STABLEHLO_COMPOSITE", [x], output, name="layer", decomposition_subgraph_index=body
        )


def handle(g, name="v"):
    return g.op("VAR_HANDLE", [], g.result("resource"), container="", shared_name=name)


def call_once(g, body):
    init = g.subgraph()
    body(init)
    g.op("CALL_ONCE", [], [], init_subgraph_index=init)


@case(dtype=["float32", "int32", "qint8"], invokes=3)
def streaming_window(g, dtype):
    frame = g.input(dtype, [1, g.int(1, 9)])
    shape = [g.int(1, 4), frame.shape[1]]
    call_once(
        g, lambda f: f.op("ASSIGN_VARIABLE", [handle(f), f.const(dtype, shape, q=frame.q)], [])
    )
    variable = handle(g)
    past = g.op("READ_VARIABLE", [variable], g.like(frame, shape))
    window = g.op("CONCATENATION", [past, frame], axis=0)
    bounds = [g.const("int32", data=data) for data in ([1, 0], shape)]
    g.op("ASSIGN_VARIABLE", [variable, g.op("SLICE", [window, *bounds])], [])
    g.outputs = [window]


def through_variable(g, value):
    g.op("ASSIGN_VARIABLE", [handle(g), value], [])
    return g.op("READ_VARIABLE", [handle(g)], g.like(value))


@case(dtype=[*WHOLE_BYTE, "string"], seeds=1)
def variable_of_any_type(g, dtype):
    x = g.input(dtype, g.shape())
    through_variable(g, x)
    g.expect(x.data)


@case(dtype=SUB_BYTE, seeds=1)
def sub_byte_variable(g, dtype):
    x = g.const(dtype, [3, 3])
    g.op("CAST", [through_variable(g, x)], g.result("float32"))
    g.expect(x.data)


@case(seeds=1)
def unassigned_variable(g):
    g.op("READ_VARIABLE", [handle(g)], g.result("float32"))
    g.rejects("before anything is assigned")


@case(seeds=1)
def variable_of_another_type(g):
    g.op("ASSIGN_VARIABLE", [handle(g), g.input("int8", [2])], [])
    g.op("READ_VARIABLE", [handle(g)], g.result("float32"))
    g.rejects("holds int8")


def table(g, key, value):
    output = g.result("resource", [1])
    return g.op("HASHTABLE", [], output, table_id=3, key_dtype=key, value_dtype=value)


def entries(g, make, dtype, count):
    return make(dtype, [count]) if dtype == "string" else make(dtype, [count], low=-4, high=4)


@case(types=[("int64", "string"), ("string", "int64")], invokes=2, oracle="tf-builtin")
def hash_table(g, types):
    key, value = types
    for _ in range(2):  # The second import changes nothing.
        count = g.int(1, 8)
        contents = [entries(g, g.operand, dtype, count) for dtype in types]
        g.op("HASHTABLE_IMPORT", [table(g, key, value), *contents], [])
    operands = [entries(g, g.input, key, 12), entries(g, g.const, value, 1)]
    g.op("HASHTABLE_FIND", [table(g, key, value), *operands], g.result(value))
    g.op("HASHTABLE_SIZE", [table(g, key, value)], g.result("int64"))


@case(seeds=1)
def hash_table_of_other_types(g):
    operands = [g.input("string", [2]), g.const("int64", [1])]
    g.op("HASHTABLE_FIND", [table(g, "int64", "string"), *operands], g.result("int64"))
    g.rejects("does not stand for a resource of the kind")


def ints(g, values):
    return g.const("int32", data=values)


def list_op(g, name, *inputs, **keywords):
    return g.op(name, inputs, g.result("variant"), **keywords)


def reserve(g, dtype, size, shape=-1):
    options = bytes([TYPE_CODES[dtype]])
    return list_op(g, "TensorListReserve", ints(g, shape), ints(g, size), custom=options)


def unstack(g, x):
    return list_op(g, "TensorListFromTensor", x, ints(g, -1))


def stack(g, items, dtype):
    return g.op("TensorListStack", [items, ints(g, -1)], g.result(dtype))


@case(dtype=list(TYPE_CODES))
def list_reversed_by_a_loop(g, dtype):
    x = g.input(dtype, g.shape())

    def step(f, _, source, target):
        outputs = [f.result("variant"), f.result(dtype)]
        rest, last = f.op("TensorListPopBack", [source, ints(f, -1)], outputs)
        return [rest, list_op(f, "TensorListPushBack", target, last)]

    emptied, filled = loop(g, [unstack(g, x), reserve(g, dtype, 0)], x.shape[0], step)
    length = g.op("TensorListLength", [emptied], g.result("int32"))
    g.outputs = [stack(g, through_variable(g, filled), dtype), length]
    g.expect(x.data[::-1], 0)


@case(dtype=list(TYPE_CODES))
def unset_items_are_zeros(g, dtype):
    x, index = g.input(dtype, g.shape((0, 3))), g.int(1, 5)
    items = list_op(g, "TensorListSetItem", reserve(g, dtype, 3), ints(g, index), x)
    stack(g, items, dtype)
    for at in (0, index):
        g.op("TensorListGetItem", [items, ints(g, at), ints(g, -1)], g.result(dtype))
    stacked = np.zeros([max(3, index + 1), *x.shape], x.data.dtype)
    stacked[index] = x.data
    g.expect(stacked, stacked[0], x.data)


@case(shape=[-1, (2, -1)], seeds=1)
def list_element_shape(g, shape):
    g.op("TensorListElementShape", [reserve(g, "float32", 2, shape)], g.result("int32"))
    g.expect(shape)


@case(dtype=["float32", "int32"])
def list_arithmetic(g, dtype):
    shape = g.shape()
    x, y = g.input(dtype, shape), g.input(dtype, shape)
    zeros = list_op(g, "VariantZerosLike", unstack(g, x))
    terms = [reserve(g, dtype, shape[0]), unstack(g, x), zeros, unstack(g, y)]
    stack(g, list_op(g, "VariantAddN", *terms), dtype)
    g.expect(x.data + y.data)


@case(index=[-1, 2], seeds=1)
def list_index_out_of_range(g, index):
    operands = [reserve(g, "float32", 2, [3]), g.input("int32", data=index), ints(g, -1)]
    g.op("TensorListGetItem", operands, g.result("float32"))
    g.rejects("outside a list of 2")


@case(seeds=1)
def list_item_of_another_shape(g):
    items = reserve(g, "float32", 2, [3, -1])
    items = list_op(g, "TensorListPushBack", items, g.input("float32", [2, 2]))
    stack(g, items, "float32")
    g.rejects("do not agree")


@case(seeds=1)
def list_with_no_known_shape(g):
    stack(g, reserve(g, "float32", 2), "float32")
    g.rejects("never set")
