"""StableHLO's operators that index and pad, window reductions and random bits."""

import numpy as np

from conformance import FLOATS, INTEGERS, WHOLE_BYTE, case
from conformance.moves import reject

COMBINABLE = [*FLOATS, *INTEGERS, "bool"]
BODIES = ["STABLEHLO_ADD", "STABLEHLO_MULTIPLY", "STABLEHLO_MAXIMUM", "STABLEHLO_MINIMUM"]


def body(g, dtype, op):
    """A subgraph that combines two scalars by `op`, or returns the one at that position."""
    graph = g.subgraph()
    scalars = [graph.input(dtype, []), graph.input(dtype, [])]
    graph.outputs = [graph.op(op, scalars) if isinstance(op, str) else scalars[op]]
    return graph


class Windows:
    """An operand's shape, windows in it, and indices that start them up to `reach` outside."""

    def __init__(self, g, reach):
        self.shape = g.shape((1, 4), 2, 5)
        rank, batch = len(self.shape), g.shape((1, 2), 1, 3)
        self.dropped = [axis for axis in range(rank) if g.chance(0.3)]
        self.sizes = [1 if i in self.dropped else g.int(1, n) for i, n in enumerate(self.shape)]
        self.indexed = g.permutation(rank)[: g.int(1, rank)]
        kept = [size for axis, size in enumerate(self.sizes) if axis not in self.dropped]
        self.window_axes = sorted(g.permutation(len(kept) + len(batch))[: len(kept)])
        along_window, along_batch = iter(kept), iter(batch)
        self.slices = [
            next(along_window if axis in self.window_axes else along_batch)
            for axis in range(len(kept) + len(batch))
        ]
        room = np.array([self.shape[axis] - self.sizes[axis] for axis in self.indexed])
        starts = g.rng.integers(-reach, room + reach + 1, [*batch, len(room)])
        self.vector_axis = g.int(0, len(batch))
        starts = np.moveaxis(starts, -1, self.vector_axis)
        self.indices = g.input(g.choice("int32", "int64"), data=starts)


@case(dtype=["float32", "int8", "int64"], seeds=12, oracle="litert")
def gather(g, dtype):
    windows = Windows(g, reach=2)
    x = g.input(dtype, windows.shape)
    g.op(
        "STABLEHLO_GATHER",
        [x, windows.indices],
        g.like(x, windows.slices),
        offset_dims=windows.window_axes,
        collapsed_slice_dims=windows.dropped,
        start_index_map=windows.indexed,
        index_vector_dim=windows.vector_axis,
        slice_sizes=windows.sizes,
    )


@case(dtype=WHOLE_BYTE, seeds=1)
def gather_rows_by_implicit_vectors(g, dtype):
    x, rows = g.input(dtype, [5, 3]), g.input("int32", [4], low=-2, high=7)
    axes = {"offset_dims": [1], "collapsed_slice_dims": [0], "start_index_map": [0]}
    g.op("STABLEHLO_GATHER", [x, rows], **axes, index_vector_dim=1, slice_sizes=[1, 3])
    g.expect(x.data[rows.data.clip(0, 4)])


@case(dtype=["float32", "int32", "int64"], op=BODIES, seeds=6, oracle="litert")
def scatter(g, dtype, op):
    windows = Windows(g, reach=2)
    x, updates = (
        g.input(dtype, shape, low=-3, high=3) for shape in (windows.shape, windows.slices)
    )
    g.op(
        "STABLEHLO_SCATTER",
        [x, windows.indices, updates],
        update_window_dims=windows.window_axes,
        inserted_window_dims=windows.dropped,
        scatter_dims_to_operand_dims=windows.indexed,
        index_vector_dim=windows.vector_axis,
        update_computation_subgraph_index=body(g, dtype, op),
    )


def scatter_rows(g, x, rows, updates, op):
    g.op(
        "STABLEHLO_SCATTER",
        [x, g.input("int64", data=rows), updates],
        update_window_dims=[1],
        inserted_window_dims=[0],
        scatter_dims_to_operand_dims=[0],
        index_vector_dim=1,
        update_computation_subgraph_index=body(g, x.dtype, op),
    )


@case(dtype=COMBINABLE, op=[*BODIES, 0, 1], seeds=1)
def scatter_every_type(g, dtype, op):
    functions = [np.add, np.multiply, np.maximum, np.minimum, lambda a, _: a, lambda _, b: b]
    combine = dict(zip([*BODIES, 0, 1], functions))[op]
    x, updates = g.input(dtype, [3, 6]), g.input(dtype, [4, 6])
    scatter_rows(g, x, [2, -(2**63), 0, 2**63 - 1], updates, op)
    expected = x.data.copy()
    expected[[2, 0]] = combine(x.data[[2, 0]], updates.data[[0, 2]])
    g.expect(expected)


@case(seeds=1)
def scatter_with_unknown_body(g):
    scatter_rows(g, g.input("float32", [3, 2]), [0], g.input("float32", [1, 2]), "SUB")
    g.rejects("a body of SUB is not supported")


def spread(g, dtype):
    """Adds a STABLEHLO_PAD, and returns NumPy's answer."""
    x, value = g.input(dtype, g.shape((1, 4), 3, 6)), g.operand(dtype, [])
    low, high, between = (g.ints(len(x.shape), least, 2) for least in (-1, -1, 0))
    g.op(
        "STABLEHLO_PAD",
        [x, value],
        edge_padding_low=low,
        edge_padding_high=high,
        interior_padding=between,
    )
    whole = np.full([(n - 1) * (b + 1) + 5 for n, b in zip(x.shape, between)], value.data)
    whole[tuple(slice(2, -2, b + 1) for b in between)] = x.data
    return whole[tuple(slice(2 - lo, n - 2 + hi) for lo, hi, n in zip(low, high, whole.shape))]


@case(dtype=["float32", "int8"], seeds=12, oracle="litert")
def pad(g, dtype):
    spread(g, dtype)


@case(dtype=WHOLE_BYTE, seeds=2)
def pad_every_type(g, dtype):
    g.expect(spread(g, dtype))


@case(seeds=1)
def pad_crops_all_of_the_input(g):
    x, value = g.input("int32", data=[1, 2]), g.const("int32", data=9)
    g.op(
        "STABLEHLO_PAD",
        [x, value],
        edge_padding_low=[-5],
        edge_padding_high=[4],
        interior_padding=[1],
    )
    g.expect([9, 9])


def draw_window(g, dtype):
    """An input, an initial value, and the extents, strides and dilations of a window that fits."""
    x = g.input(dtype, g.shape((1, 4), 6, 9), low=0 if "uint" in dtype else -2, high=2)
    window, strides, dilations = (g.ints(len(x.shape), 1, most) for most in (2, 3, 2))
    return x, g.operand(dtype, [], low=0, high=1), window, strides, dilations


@case(
    dtype=["float32", "float64", "int8", "uint8", "int16", "int32", "int64"],
    function=["ADD", "MUL", "MINIMUM", "MAXIMUM", "ALL", "ANY"],
    seeds=2,
    oracle="tf-builtin",
)
def reduce_window(g, dtype, function):
    x, initial, *window = draw_window(g, dtype)
    operands = [x, initial, *(g.const("int64", data=each) for each in window)]
    g.op("REDUCE_WINDOW", operands, reduce_function=function)


@case(
    kind=[
        *((dtype, op) for dtype in ("float32", "int32") for op in [*BODIES, "ADD", "MAXIMUM"]),
        ("bool", "LOGICAL_AND"),
        ("bool", "LOGICAL_OR"),
    ],
    oracle="tf-builtin",
)
def stablehlo_reduce_window(g, kind):
    dtype, op = kind
    x, initial, window, strides, dilations = draw_window(g, dtype)
    g.op(
        "STABLEHLO_REDUCE_WINDOW",
        [x, initial],
        window_dimensions=window,
        window_strides=strides,
        base_dilations=g.ints(len(window), 1, g.int(1, 2)),
        window_dilations=dilations,
        padding=g.ints(2 * len(window), *g.choice((0, 0), (0, 2), (-1, 2))),
        body_subgraph_index=body(g, dtype, op),
    )


@case(dtype=COMBINABLE, seeds=1)
def window_maxima_of_every_type(g, dtype):
    values = g.values(dtype, [7])
    if dtype in FLOATS:
        values[3] = np.nan  # Upstream loses it or not, by its place in the window.
    x, initial = g.input(dtype, data=values), g.const(dtype, data=0)
    lists = [g.const("int64", data=[each]) for each in (2, 1, 1)]
    g.op("REDUCE_WINDOW", [x, initial, *lists], reduce_function="MAXIMUM")
    maximum = body(g, dtype, "STABLEHLO_MAXIMUM")
    g.op(
        "STABLEHLO_REDUCE_WINDOW", [x, initial], window_dimensions=[2], body_subgraph_index=maximum
    )
    with np.errstate(invalid="ignore"):
        expected = np.maximum(np.maximum(values[:-1], values[1:]), initial.data)
    g.expect(expected, expected)


@case(
    dtype=["int32", "uint32", "int64", "uint64"],
    kind=[("THREEFRY", 2), ("PHILOX", 2), ("PHILOX", 3), ("DEFAULT", 3)],
    seeds=2,
    oracle="tf-builtin",
)
def rng_bit_generator(g, dtype, kind):
    algorithm, words = kind
    values = g.values("uint64", [words], 0, 2**64 - 1)
    values[1] |= np.uint64(g.choice(0xFFFFFFFE, 2**64 - 2))  # The counter soon carries.
    outputs = [g.result("uint64", [words]), g.result(dtype, g.shape())]
    g.op(
        "STABLEHLO_RNG_BIT_GENERATOR",
        [g.input("uint64", data=values)],
        outputs,
        algorithm=algorithm,
    )


ROWS = {
    "offset_dims": [1],
    "collapsed_slice_dims": [0],
    "start_index_map": [0],
    "index_vector_dim": 1,
    "slice_sizes": [1, 2],
}
MARGINS = {"edge_padding_low": [0], "edge_padding_high": [0], "interior_padding": [0]}
GATHER, PAD = ("STABLEHLO_GATHER", [(3, 2), [[0]]]), ("STABLEHLO_PAD", [(2,), ()])
REJECTIONS = {
    "slice sizes": (*GATHER, ROWS | {"slice_sizes": [1, 3]}, "fit inside"),
    "collapsed extent": (*GATHER, ROWS | {"slice_sizes": [2, 2]}, "extent 1 on dropped axis 0"),
    "offset axis": (*GATHER, ROWS | {"offset_dims": [2]}, "below rank 2"),
    "axis count": (*GATHER, ROWS | {"offset_dims": [1, 2]}, "must together number"),
    "start map": (*GATHER, ROWS | {"start_index_map": [0, 1]}, "vectors of length 1"),
    "vector axis": (*GATHER, ROWS | {"index_vector_dim": 3}, "index_vector_dim 3"),
    "crop": (*PAD, MARGINS | {"edge_padding_low": [-3]}, "extent would be -1"),
    "huge margin": (*PAD, MARGINS | {"edge_padding_high": [2**63 - 1]}, "must fit 32 bits"),
    "interior": (*PAD, MARGINS | {"interior_padding": [-1]}, "interior paddings"),
    "stride": ("REDUCE_WINDOW", [(4,), (), [2], [0], [1]], {"reduce_function": "ADD"}, "strides"),
    "function": ("REDUCE_WINDOW", [(4,), (), [2], [1], [1]], {}, "reduce function 0"),
}


@case(name=list(REJECTIONS), seeds=1)
def rejections(g, name):
    reject(g, *REJECTIONS[name])
