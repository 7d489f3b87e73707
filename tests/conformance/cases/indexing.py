"""Operators that read or write at positions that the data names."""

import math

import numpy as np

from conformance import FLOATS, INTEGERS, SUB_BYTE, WHOLE_BYTE, Blockwise, Quant, case
from conformance.moves import Mover, constant, reject, variants

MOVABLE = [*WHOLE_BYTE, *SUB_BYTE, "string"]
COMMON = ["float32", "int8", "uint8", "int32", "int64"]


def nonempty(m, least=1):
    return [max(extent, 1) for extent in m.shape(least, budget=500)[:6]]


def coordinates(m, leading, extents, dtypes=("int32", "int64")):
    return m.g.operand(
        m.g.choice(*dtypes), data=m.g.rng.integers(0, extents, [*leading, len(extents)])
    )


def gather(m):
    g, x = m.g, m.tensor(nonempty(m))
    axis = g.int(0, len(x.shape) - 1) if m.any_shape or m.dtype != "string" else 0
    batches = g.choice(0, g.int(0, axis))
    extra = g.shape((0, 2), m.smallest, 4)
    if m.dtype == "string" and not m.any_shape:  # Upstream gathers strings only from vectors.
        g.inputs.clear()
        x, extra = m.tensor(g.shape(1)), g.shape(1)
    index_type = g.choice("int16", "int32", "int64")
    indices = g.operand(index_type, x.shape[:batches] + extra, low=0, high=x.shape[axis] - 1)
    picks = [
        np.take(x.data[at], indices.data[at], axis - batches)
        for at in np.ndindex(*x.shape[:batches])
    ]
    expected = np.array(picks, x.data.dtype).reshape(x.shape[:axis] + extra + x.shape[axis + 1 :])
    batch_dims = batches - len(indices.shape) if extra and g.chance() else batches
    return m.op("GATHER", [x, indices], expected, axis=m.signed(axis, x), batch_dims=batch_dims)


def gather_nd(m):
    x = m.tensor(nonempty(m))
    extents = x.shape[: m.g.int(1, len(x.shape))]
    indices = coordinates(m, m.g.shape((0, 2), m.smallest), extents, ("int16", "int32", "int64"))
    return m.op("GATHER_ND", [x, indices], x.data[tuple(np.moveaxis(indices.data, -1, 0))])


def scatter_nd(m):
    shape, leading = nonempty(m), m.g.shape((1, 2), m.smallest)
    depth = m.g.int(1, len(shape))
    indices = coordinates(m, leading, shape[:depth], ["int32"])
    updates = m.tensor(leading + shape[depth:])
    expected = np.zeros(shape, updates.data.dtype)
    for at in np.ndindex(*leading):
        expected[(*indices.data[at], ...)] += updates.data[at]
    return m.op("SCATTER_ND", [indices, updates, m.ints(shape)], expected)


def sparse_to_dense(m):
    g, shape = m.g, nonempty(m)
    places = np.unique(g.ints(g.int(1, 9), 0, math.prod(shape) - 1))
    at = np.stack(np.unravel_index(places, shape), -1)
    indices = m.ints(at[:, 0] if len(shape) == 1 and g.chance() else at, wide=True)
    one_value = m.any_shape and g.chance()  # TensorFlow 2.19.1 wants a value per index.
    values, default = m.tensor([] if one_value else [len(places)]), m.tensor([])
    expected = np.full(shape, default.data)
    expected[tuple(at.T)] = values.data
    return m.op("SPARSE_TO_DENSE", [indices, m.ints(shape, wide=True), values, default], expected)


def one_hot(m):
    g, depth, on, off = m.g, m.g.int(m.smallest, 6), m.tensor([]), m.tensor([])
    indices = g.input(g.choice("int32", "int64"), m.shape(budget=200)[:7], low=-1, high=depth)
    axis = g.int(-1, len(indices.shape))
    marks = np.moveaxis(indices.data[..., None] == np.arange(depth), -1, axis)
    expected = np.where(marks, on.data, off.data)
    return m.op("ONE_HOT", [indices, m.ints(depth), on, off], expected, axis=axis)


def embedding_lookup(m):
    table = m.tensor(nonempty(m, least=2))
    ids = m.ints(m.g.ints(m.g.int(m.smallest, 6), 0, table.shape[0] - 1))
    return m.op("EMBEDDING_LOOKUP", [ids, table], table.data[ids.data])


def hashtable_lookup(m):
    g, is_text = m.g, m.dtype == "string"
    table = m.tensor(g.shape(1, 1, 9) if is_text and not m.any_shape else nonempty(m))
    keys = np.cumsum(g.ints(table.shape[0], 1, 3)) - 5
    wanted = g.ints(g.int(1, 9), -6, int(keys[-1]) + 1)
    hits = np.isin(wanted, keys)
    rows = table.data[np.searchsorted(keys, wanted).clip(max=len(keys) - 1)]
    rows[~hits] = b"" if is_text else 0
    g.op(
        "HASHTABLE_LOOKUP",
        [m.ints(wanted), m.ints(keys), table],
        [g.like(table), g.result("uint8")],
    )
    return rows, hits


def roll(m):
    x = m.tensor(m.shape(least=1))
    axes = m.g.ints(m.g.int(1, 3), -len(x.shape), len(x.shape) - 1)
    shifts = m.g.ints(len(axes), -50, 50)
    operands = [x, m.ints(shifts, wide=True), m.ints(axes, wide=True)]
    return m.op("Roll", operands, np.roll(x.data, shifts, axes))


# Per generator: the types that Darter takes, and some that TensorFlow 2.19.1 does.
TYPES = {
    gather: (MOVABLE, [*COMMON, "bool", "string"]),
    gather_nd: (MOVABLE, [*COMMON, "bool"]),
    scatter_nd: ([*FLOATS, *INTEGERS, "bool"], [*COMMON, "bool"]),
    sparse_to_dense: (WHOLE_BYTE, COMMON),
    one_hot: (WHOLE_BYTE, [*COMMON, "bool"]),
    embedding_lookup: ([*WHOLE_BYTE, *SUB_BYTE], ["float32", "qint8"]),
    hashtable_lookup: ([*WHOLE_BYTE, "string"], ["float32", "int8", "string"]),
    roll: ([*WHOLE_BYTE, "string"], []),
}


@case(move=variants(TYPES, 0))
def against_numpy(g, move):
    generator, dtype = move
    g.expect(*generator(Mover(g, dtype, any_shape=True)))


@case(move=variants(TYPES, 1))
def against_upstream(g, move):
    generator, dtype = move
    generator(Mover(g, dtype, any_shape=False))


@case(dtype=["bool", "float32", "int8", "uint8", "int32", "uint32", "int64"], invokes=3)
def where(g, dtype):
    shape = g.shape()
    runs = [g.values(dtype, shape) * (g.rng.random(shape) < share) for share in (0.5, 0, 0.9)]
    g.op("WHERE", [g.input(dtype, runs=runs)], g.result("int64"))


@case(dtype=["float32", "int8", "uint8", "int16", "int32", "int64"], index=["int32", "int64"])
def unique(g, dtype, index):
    pool = g.values(dtype, [9])
    x = g.input(dtype, runs=[g.rng.choice(pool, g.int(1, 40)) for _ in range(2)])
    g.op("UNIQUE", [x], [g.like(x), g.result(index)], idx_out_type=index)


@case(seeds=1)
def unique_zeros_and_nans(g):  # Upstream's ordered map takes a NaN for any other key.
    x = g.input("float32", data=[0.0, np.nan, -0.0, np.nan, 1])
    g.op("UNIQUE", [x], [g.like(x), g.result("int32")])
    g.expect([0, np.nan, np.nan, 1], [0, 1, 0, 2, 3])


@case(dtype=["float32", "float64", "int32", "int64"])
def bucketize(g, dtype):
    boundaries = sorted(g.int(-10, 10) / 2 for _ in range(g.int(1, 8)))
    x = g.input(dtype, g.shape(), low=-6, high=6)
    g.op("BUCKETIZE", [x], g.result("int32"), boundaries=boundaries)


def lookup(g, table, output):
    ids = g.input("int32", [g.int(1, 6)], low=0, high=table.shape[0] - 1)
    g.op("EMBEDDING_LOOKUP", [ids, table], g.result(output))
    return ids


@case(dtype=["int8", "uint8", "int4", "int2"], output=["float32", "float16"], oracle="litert")
def quantized_embeddings(g, dtype, output):
    rows = g.int(2, 9)
    q = Quant(g.rng.uniform(0.01, 0.1, g.choice((), rows)), 0, 0)
    lookup(g, g.const(dtype, [rows, g.int(1, 3), 4 * g.int(1, 5)], q=q), output)
    g.tolerance = 0


@case(dtype=["int4", "int2"], output=["float32", "float16"], oracle="litert")
def blockwise_embeddings(g, dtype, output):
    rows, blocks, size = g.int(1, 6), g.int(1, 3), g.choice(4, 16, 32)
    q = Blockwise(g.const("float16", [rows, blocks], low=0.01, high=1), size)
    lookup(g, g.const(dtype, [rows, blocks * size], q=q), output)
    g.tolerance = 0


@case(
    dtype=["int8", "uint8", "int16", *SUB_BYTE],
    output=["float32", "float16"],
    oracle="litert",
    seeds=2,
)
def embeddings_with_blocks_of_any_shape(g, dtype, output):
    shape = g.shape((2, 3), high=9)
    lookup(g, g.const(dtype, shape, q=g.blocks(dtype, shape)), output)
    g.tolerance = 0


@case(seeds=1)
def embeddings_with_zero_points_per_sized_block(g):  # Upstream ignores them.
    q = Blockwise(g.const("float16", data=[1, 2]), 2, g.const("int32", data=[1, -1]))
    ids = lookup(g, g.const("int4", data=[[1, 2, 3, 4]], q=q), "float32")
    g.expect([[0, 1, 8, 10]] * len(ids.data))


@case(dtype=["int4", "int2", "int8"])
def embeddings_with_odd_rows_and_zero_points(g, dtype):  # Upstream misreads or refuses both.
    table = g.const(dtype, [5, g.choice(3, 5, 7)], q=Quant(0.25, 1))
    g.expect(table.real[lookup(g, table, "float32").data])


def sparse_lookup(g, at, dense_shape, weights, table, combiner):
    ids = g.input("int32", [len(at)], low=0, high=table.shape[0] - 1)
    operands = [
        ids,
        g.input("int32", data=at),
        g.operand("int32", data=dense_shape),
        weights,
        table,
    ]
    g.op("EMBEDDING_LOOKUP_SPARSE", operands, g.result("float32"), combiner=combiner)
    return ids


@case(combiner=["SUM", "MEAN", "SQRTN"])
def embedding_lookup_sparse(g, combiner):
    shape = g.shape((2, 3), 2, 4)
    at = np.argwhere(g.rng.random(shape) < 0.5).tolist() or [[0] * len(shape)]
    weights = g.input("float32", [len(at)], low=0.5, high=2)
    sparse_lookup(g, at, shape, weights, g.operand("float32", g.shape((2, 3))), combiner)


@case(seeds=1)
def sparse_mean_of_unordered_ids(g):  # Upstream divides a bucket again each time it comes back.
    weights, table = g.input("float32", data=[2, 1, 2]), g.const("float32", [4, 3])
    ids = sparse_lookup(g, [[0, 0], [1, 0], [0, 1]], [3, 2], weights, table, "MEAN")
    rows = table.data[ids.data]
    g.expect([(rows[0] + rows[2]) / 2, rows[1], [0, 0, 0]])


REJECTIONS = {
    "gather past the end": ("GATHER", [(3, 2), [3]], {}, "index 3 is out of range"),
    "gather negative": ("GATHER", [(3, 2), [-1]], {}, "index -1 is out of range"),
    "gather from empty": ("GATHER", [(0, 2), [0]], {}, "index 0 is out of range"),
    "gather batches": ("GATHER", [(3, 2), [[0], [0]]], {"axis": 1, "batch_dims": 1}, "must agree"),
    "gather by floats": ("GATHER", [(3,), (1,)], {}, "indices must be int16, int32 or int64"),
    "gather_nd inner": ("GATHER_ND", [(3, 2), [[0, 2]]], {}, "index 2 is out of range"),
    "gather_nd depth": ("GATHER_ND", [(3,), [[0, 0]]], {}, "longer than the rank"),
    "scatter index": ("SCATTER_ND", [[[4]], (1,), [4]], {}, "index 4 is out of range"),
    "scatter updates": ("SCATTER_ND", [[[0]], (2,), [4]], {}, r"must have shape \[1\]"),
    "sparse index": ("SPARSE_TO_DENSE", [[[0, 2]], [2, 2], (), ()], {}, "index 2 is out of range"),
    "sparse values": ("SPARSE_TO_DENSE", [[0, 1], [2], (3,), ()], {}, "each of the 2 indices"),
    "one_hot depth": ("ONE_HOT", [[0], [-1], (), ()], {}, "extent would be -1"),
    "embedding id": ("EMBEDDING_LOOKUP", [[2], (2, 2)], {}, "index 2 is out of range"),
    "sparse id": ("EMBEDDING_LOOKUP_SPARSE", [[2], [[0, 0]], [1, 1], (1,), (2, 2)], {}, "id 2 is"),
    "bucket": ("EMBEDDING_LOOKUP_SPARSE", [[0], [[1, 0]], [1, 1], (1,), (2, 2)], {}, "index 1 is"),
    "boundaries": ("BUCKETIZE", [[1]], {"boundaries": [2, 1]}, "ascending"),
    "roll axis": ("Roll", [(2,), [1], [1]], {}, "axis 1 is out of range"),
}


@case(name=list(REJECTIONS), seeds=1)
def rejections(g, name):
    reject(g, *REJECTIONS[name])


@case(seeds=1)
def gather_checks_constant_indices(g):
    g.op("GATHER", [g.input("string", [2]), constant(g, [2])])
    g.rejects("index 2 is out of range")
