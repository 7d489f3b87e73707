"""Operators that move elements. Each generator adds a node and returns NumPy's answer, so that it
can be held against upstream where that runs, and against NumPy for every type, rank and size."""

import math

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from conformance import SUB_BYTE, WHOLE_BYTE, Quant, case
from conformance.moves import Mover, constant, reject, variants

FIXED_SIZE = [*WHOLE_BYTE, *SUB_BYTE]
MOVABLE = [*FIXED_SIZE, "string"]
COMMON = ["float32", "qint8", "quint8", "int64"]


def reshape(m):
    x = m.tensor(m.shape())
    shape = [x.shape[axis] for axis in m.g.permutation(len(x.shape))]
    expected = x.data.reshape(shape)
    if shape and x.data.size and m.g.chance():
        shape[m.g.int(0, len(shape) - 1)] = -1
    if x.data.size and m.g.chance(0.3):
        return m.op("RESHAPE", [x], expected, new_shape=shape)
    return m.op("RESHAPE", [x, m.ints(shape)], expected)


def squeeze(m):
    x = m.tensor([m.g.choice(1, extent) for extent in m.shape()])
    axes = [m.signed(i, x) for i, extent in enumerate(x.shape) if extent == 1 and m.g.chance()]
    return m.op("SQUEEZE", [x], x.data.squeeze(tuple(axes) or None), squeeze_dims=axes)


def expand_dims(m):
    x = m.tensor(m.shape()[:7])
    axis = m.g.int(-len(x.shape) - 1, len(x.shape))
    return m.op("EXPAND_DIMS", [x, m.ints(axis)], np.expand_dims(x.data, axis))


def concatenation(m):
    shape = m.shape(least=1)
    axis = m.g.int(-len(shape), len(shape) - 1)
    parts = []
    for _ in range(m.g.int(1, 4)):
        shape[axis] = m.g.int(m.smallest, 9)
        parts.append(m.tensor(shape))
    return m.op("CONCATENATION", parts, np.concatenate([x.data for x in parts], axis), axis=axis)


def pack(m):
    shape = m.shape()[:7]
    axis = m.g.int(-len(shape) - 1, len(shape))
    parts = [m.tensor(shape) for _ in range(m.g.int(1, 4))]
    expected = np.stack([x.data for x in parts], axis)
    return m.op("PACK", parts, expected, axis=axis, values_count=len(parts))


def unpack(m):
    shape = m.shape(least=1)
    axis = m.g.int(-len(shape), len(shape) - 1)
    shape[axis] = m.g.int(1, 4)
    x = m.tensor(shape)
    return m.op("UNPACK", [x], *np.moveaxis(x.data, axis, 0), axis=axis, num=shape[axis])


def split(m):
    shape, count = m.shape(least=1), m.g.int(1, 3)
    axis = m.g.int(-len(shape), len(shape) - 1)
    shape[axis] *= count
    x = m.tensor(shape)
    return m.op("SPLIT", [m.ints(axis), x], *np.split(x.data, count, axis), num_splits=count)


def split_v(m):
    shape, sizes = m.shape(least=1), m.g.ints(m.g.int(1, 4), m.smallest, 4)
    axis = m.g.int(-len(shape), len(shape) - 1)
    shape[axis] = sum(sizes)
    x = m.tensor(shape)
    parts = np.split(x.data, np.cumsum(sizes)[:-1], axis)
    if m.g.chance():
        sizes[m.g.int(0, len(sizes) - 1)] = -1
    return m.op(
        "SPLIT_V", [x, m.ints(sizes, wide=True), m.ints(axis)], *parts, num_splits=len(sizes)
    )


def padded(values, margins, filler):
    result = np.full(np.add(values.shape, np.sum(margins, 1)), filler, values.dtype)
    result[tuple(slice(low, low + n) for (low, _), n in zip(margins, values.shape))] = values
    return result


def draw_margins(m, limits):
    return [m.g.ints(2, 0, limit) if m.g.chance(0.6) else [0, 0] for limit in limits]


def pad(m):
    x = m.tensor(m.shape(least=1))
    margins = draw_margins(m, [2] * len(x.shape))
    return m.op("PAD", [x, m.ints(margins, wide=True)], padded(x.data, margins, m.zero))


def padv2(m):
    x, value = m.tensor(m.shape(least=1)), m.tensor([])
    margins = draw_margins(m, [2] * len(x.shape))
    return m.op("PADV2", [x, m.ints(margins), value], padded(x.data, margins, value.data))


def mirror_pad(m):
    x, mode = m.tensor(m.shape(least=1)), m.g.choice("REFLECT", "SYMMETRIC")
    margins = draw_margins(m, [min(max(n - (mode == "REFLECT"), 0), 4) for n in x.shape])
    expected = np.pad(x.data, margins, mode.lower())
    return m.op("MIRROR_PAD", [x, m.ints(margins, wide=True)], expected, mode=mode)


def box_slice(m):
    x = m.tensor(m.shape(least=1))
    begin = [m.g.int(0, max(n - m.smallest, 0)) for n in x.shape]
    size = [m.g.choice(-1, m.g.int(min(1, n - b), n - b)) for n, b in zip(x.shape, begin)]
    box = tuple(slice(b, None if s < 0 else b + s) for b, s in zip(begin, size))
    return m.op("SLICE", [x, m.ints(begin), m.ints(size)], x.data[box])


def draw_range(g, extent):
    step = g.choice(1, 1, 1, 2, 3, -1, -2)
    first = g.int(0, extent // 2)
    ends = [first, g.int(first + 1, extent + 2)][:: 1 if step > 0 else -1]
    ends = [end - extent if end < extent and g.chance(0.3) else end for end in ends]
    return slice(*(None if g.chance(0.3) else end for end in ends), step)


def strided_slice(m):
    g, x = m.g, m.tensor(m.shape(least=1))
    entries = [g.int(-n, n - 1) if n and g.chance(0.2) else draw_range(g, n) for n in x.shape]
    if g.chance(0.3):
        start = g.int(0, len(entries) - 1)
        entries[start : g.int(start + m.smallest, len(entries))] = [...]
    elif g.chance(0.3):
        del entries[g.int(1, len(entries)) :]
    if len(x.shape) < 8 and g.chance(0.3):
        entries.insert(g.int(0, len(entries)), None)

    def mask(holds):
        return sum(1 << i for i, entry in enumerate(entries) if holds(entry))

    ranges = [
        e if isinstance(e, slice) else slice(e if isinstance(e, int) else 0, 0, 1) for e in entries
    ]
    operands = [
        m.ints([getattr(r, part) or 0 for r in ranges]) for part in ("start", "stop", "step")
    ]
    return m.op(
        "STRIDED_SLICE",
        [x, *operands],
        x.data[tuple(entries)],
        begin_mask=mask(lambda e: isinstance(e, slice) and e.start is None),
        end_mask=mask(lambda e: isinstance(e, slice) and e.stop is None),
        ellipsis_mask=mask(lambda e: e is ...),
        new_axis_mask=mask(lambda e: e is None),
        shrink_axis_mask=mask(lambda e: isinstance(e, int)),
    )


def transpose(m):
    x = m.tensor(m.shape())
    order = [m.signed(axis, x) for axis in m.g.permutation(len(x.shape))]
    return m.op("TRANSPOSE", [x, m.ints(order)], x.data.transpose(order))


def tile(m):
    x = m.tensor(m.shape(least=1, budget=100))
    multiples = [m.g.choice(1, 1, 2, 3, m.smallest if m.g.chance(0.2) else 1) for _ in x.shape]
    return m.op("TILE", [x, m.ints(multiples, wide=True)], np.tile(x.data, multiples))


def broadcast_to(m):
    shape = m.shape(least=1)
    x = m.tensor([m.g.choice(1, n) for n in shape[m.g.int(0, len(shape)) :]])
    return m.op("BROADCAST_TO", [x, m.ints(shape, wide=True)], np.broadcast_to(x.data, shape))


def reverse_v2(m):
    x = m.tensor(m.shape(least=1))
    count = m.g.int(0, len(x.shape)) if m.any_shape else 1  # Upstream takes only adjacent axes.
    axes = [m.signed(axis, x) for axis in m.g.permutation(len(x.shape))[:count]]
    return m.op("REVERSE_V2", [x, m.ints(axes)], np.flip(x.data, axes))


def reverse_sequence(m):
    x = m.tensor(m.shape(least=2))
    batch, time = m.g.permutation(len(x.shape))[:2]
    lengths = m.g.ints(x.shape[batch], min(m.smallest, x.shape[time]), x.shape[time])
    expected = x.data.copy()
    for sequence, length in zip(np.moveaxis(expected, (batch, time), (0, 1)), lengths):
        sequence[:length] = sequence[:length][::-1].copy()
    operands = [x, m.ints(lengths, wide=True)]
    return m.op("REVERSE_SEQUENCE", operands, expected, seq_dim=time, batch_dim=batch)


def draw_blocks(m):
    """A block, its margins, the shape of the space and that of the batches."""
    g = m.g
    block = g.ints(g.int(1, 3 if m.any_shape else 2), 1, 3)
    batch, cells, rest = g.int(1, 2), g.ints(len(block), 1, 4), g.ints(1, 1, 9)
    margins, space = [], []
    for extent in np.multiply(block, cells).tolist():
        before = g.int(0, extent // 2)
        margins.append([before, g.int(0, (extent - before) // 2)])
        space.append(extent - sum(margins[-1]))
    return block, margins, [batch, *space, *rest], [batch * math.prod(block), *cells, *rest]


def to_batches(space, block, margins, filler):
    whole = padded(space, [[0, 0], *margins, [0, 0]], filler)
    steps = (tuple(slice(p, None, b) for p, b in zip(at, block)) for at in np.ndindex(*block))
    return np.concatenate([whole[(slice(None), *step)] for step in steps])


def space_to_batch(m):
    block, margins, space, _ = draw_blocks(m)
    x = m.tensor(space)
    expected = to_batches(x.data, block, margins, m.zero)
    return m.op("SPACE_TO_BATCH_ND", [x, m.ints(block), m.ints(margins)], expected)


def batch_to_space(m):
    block, margins, space, batches = draw_blocks(m)
    x = m.tensor(batches)
    targets = to_batches(np.arange(math.prod(space)).reshape(space), block, margins, -1)
    expected = x.data[targets >= 0][np.argsort(targets[targets >= 0])].reshape(space)
    return m.op("BATCH_TO_SPACE_ND", [x, m.ints(block), m.ints(margins)], expected)


def depth_to_space(m):
    b, (n, h, w, c) = m.g.int(1, 3), m.g.shape(4)
    x = m.tensor([n, h, w, b * b * c])
    expected = x.data.reshape(n, h, w, b, b, c).swapaxes(2, 3).reshape(n, h * b, w * b, c)
    return m.op("DEPTH_TO_SPACE", [x], expected, block_size=b)


def space_to_depth(m):
    b, (n, h, w, c) = m.g.int(1, 3), m.g.shape(4)
    x = m.tensor([n, h * b, w * b, c])
    expected = x.data.reshape(n, h, b, w, b, c).swapaxes(2, 3).reshape(n, h, w, b * b * c)
    return m.op("SPACE_TO_DEPTH", [x], expected, block_size=b)


def dilate(m):
    x, value = m.tensor(m.shape(least=1, budget=100)), m.tensor([])
    steps = m.g.ints(len(x.shape), 1, 3)
    expected = np.full([max((n - 1) * s + 1, 0) for n, s in zip(x.shape, steps)], value.data)
    expected[tuple(slice(None, None, step) for step in steps)] = x.data
    return m.op("DILATE", [x, m.ints(steps), value], expected)


def fill(m):
    shape, value = m.shape(), m.tensor([])
    return m.op("FILL", [m.ints(shape, wide=True), value], np.broadcast_to(value.data, shape))


def zeros_like(m):
    x = m.tensor(m.shape())
    return m.op("ZEROS_LIKE", [x], np.full_like(x.data, m.zero))


def with_diagonals(matrices, diagonals):
    result, along = matrices.copy(), np.arange(diagonals.shape[-1])
    result[..., along, along] = diagonals
    return result


def matrix_diag(m):
    x = m.tensor(m.shape(least=1, budget=100)[:7])
    zeros = np.full([*x.shape, x.shape[-1]], m.zero, x.data.dtype)
    return m.op("MATRIX_DIAG", [x], with_diagonals(zeros, x.data))


def matrix_set_diag(m):
    x = m.tensor(m.shape(least=2))
    diagonals = m.tensor([*x.shape[:-2], min(x.shape[-2:])])
    return m.op("MATRIX_SET_DIAG", [x, diagonals], with_diagonals(x.data, diagonals.data))


def dynamic_update_slice(m):
    x = m.tensor(m.shape(least=1))
    update = m.tensor([m.g.choice(n, m.g.int(min(n, 1), n)) for n in x.shape])
    start = [m.g.int(-1, n) for n in x.shape]
    corner = np.clip(start, 0, np.subtract(x.shape, update.shape))
    expected = x.data.copy()
    expected[tuple(map(slice, corner, corner + update.shape))] = update.data
    return m.op("DYNAMIC_UPDATE_SLICE", [x, update, m.ints(start, wide=True)], expected)


# Per generator: the types that Darter takes, and some that TensorFlow 2.19.1 does.
TYPES = {
    reshape: (MOVABLE, [*COMMON, "string"]),
    squeeze: (MOVABLE, [*COMMON, "string"]),
    expand_dims: (MOVABLE, [*COMMON, "string"]),
    concatenation: (FIXED_SIZE, [*COMMON, "qint16", "bool"]),
    pack: (WHOLE_BYTE, [*COMMON, "qint16"]),
    unpack: (WHOLE_BYTE, ["float32", "qint8", "quint8", "int32", "bool"]),
    split: (WHOLE_BYTE, ["float32", "qint8", "quint8", "int32"]),
    split_v: (WHOLE_BYTE, COMMON),
    pad: (WHOLE_BYTE, [*COMMON, "qint16"]),
    padv2: (WHOLE_BYTE, [*COMMON, "qint16"]),
    mirror_pad: (WHOLE_BYTE, COMMON),
    box_slice: (MOVABLE, [*COMMON, "string"]),
    strided_slice: (MOVABLE, [*COMMON, "string"]),
    transpose: (MOVABLE, COMMON),
    tile: (MOVABLE, [*COMMON, "string"]),
    broadcast_to: (MOVABLE, COMMON),
    reverse_v2: (MOVABLE, COMMON),
    reverse_sequence: (WHOLE_BYTE, ["float32", "quint8", "int64"]),
    space_to_batch: (WHOLE_BYTE, [*COMMON, "qint16"]),
    batch_to_space: (WHOLE_BYTE, COMMON),
    depth_to_space: (WHOLE_BYTE, COMMON),
    space_to_depth: (WHOLE_BYTE, COMMON),
    dilate: (WHOLE_BYTE, ["float32", "int8", "int64"]),
    fill: ([*WHOLE_BYTE, "string"], ["float32", "int8", "int64", "bool", "string"]),
    zeros_like: ([*WHOLE_BYTE, "qint8"], ["float32", "int32", "int64"]),
    matrix_diag: ([*WHOLE_BYTE, "qint8"], ["float32", "int8", "int64"]),
    matrix_set_diag: (WHOLE_BYTE, COMMON),
    dynamic_update_slice: (FIXED_SIZE, ["float32", "qint8", "int64", "bool"]),
}


@case(move=variants(TYPES, 0))
def against_numpy(g, move):
    generator, dtype = move
    g.expect(*generator(Mover(g, dtype, any_shape=True)))


@case(move=variants(TYPES, 1))
def against_upstream(g, move):
    generator, dtype = move
    generator(Mover(g, dtype, any_shape=False))


@case(dtype=["int8", "int16", "float32", "int64"], side=[2, 3, 4, 5, 8, 9], seeds=1)
def narrow_transposes(g, dtype, side):
    inputs = [g.input(dtype, [2, side, 37]), g.input(dtype, [2, 37, side])]
    for x in inputs:
        g.op("TRANSPOSE", [x, constant(g, [0, 2, 1])])
    g.expect(*(x.data.swapaxes(1, 2) for x in inputs))


@case(dtype=["int8", "int16", "float32", "int64", "complex128"], seeds=8)
def large_transposes(g, dtype):
    x = g.input(dtype, [g.choice(g.int(2, 7), g.int(15, 18), g.int(30, 70)) for _ in range(3)])
    order = g.choice([0, 2, 1], [2, 1, 0], [2, 0, 1], [1, 2, 0], [1, 0, 2])
    g.op("TRANSPOSE", [x, constant(g, order)])
    g.expect(x.data.transpose(order))


@case(op=["CONCATENATION", "PACK"], seeds=12)
def joins_rescale_uint8(g, op):
    values = np.arange(256).reshape(g.choice((256, 1), (16, 16)))
    parts = [g.input("quint8", data=values) for _ in range(3)]
    output = g.like(parts[0]) if g.chance() else g.result("quint8")
    if op == "PACK":  # Upstream refuses.
        g.op(op, parts, output, axis=1, values_count=3)
        g.steps = 1
        g.expect(output.quantize(np.stack([x.real for x in parts], 1)))
    else:
        g.op(op, parts, output, axis=g.int(0, 1))


@case
def concatenation_rescales_int8(g):  # Upstream refuses.
    parts, output = [g.input("qint8", [5, 7]) for _ in range(2)], g.result("qint8")
    g.op("CONCATENATION", parts, output, axis=1)
    g.steps = 1
    g.expect(output.quantize(np.concatenate([x.real for x in parts], 1)))


@case(seeds=1)
def concatenation_of_scalars(g):
    g.op("CONCATENATION", [constant(g, 4), g.input("int32", data=7)])
    g.expect([4, 7])


@case(seeds=1)
def reshape_to_legacy_scalar(g):
    g.op("RESHAPE", [g.input("float32", [1, 1])], new_shape=[0])


@case(seeds=1)
def reshape_of_empty_infers_from_other_axes(g):
    g.op("RESHAPE", [g.input("float32", [4, 0, 3]), constant(g, [-1, 0, 2])])
    g.expect(np.zeros((6, 0, 2)))


@case(dtype=["int8", "int16", "bool"], oracle="litert")
def narrow_paddings(g, dtype):
    g.op("PAD", [g.input("float32", [2, 3]), g.const(dtype, [2, 2], low=0, high=3)])


@case(seeds=8)
def strided_slice_by_length(g):
    shape = g.shape(3, 2, 7)
    begin = [g.int(0, n - 1) for n in shape]
    lengths = [g.int(1, n - b) for n, b in zip(shape, begin)]
    operands = [g.input("int32", data=begin), constant(g, lengths), constant(g, g.ints(3, 1, 2))]
    g.op("STRIDED_SLICE", [g.input("float32", shape), *operands], offset=True)


@case(seeds=1)
def slice_follows_its_operands(g):
    x = g.input("float32", [6])
    g.op(
        "SLICE", [x, g.input("int64", runs=[[0], [2], [1]]), g.input("int64", runs=[[3], [3], [5]])]
    )


@case(dtype=["int32", "int64"], source=["float32", "string"])
def shape_and_rank(g, dtype, source):
    x = g.input(source, g.shape((0, 6)))
    g.op("SHAPE", [x], g.result(dtype), out_type=dtype)
    g.op("RANK", [x], g.result("int32"))


@case(dtype=["int32", "int64"])
def broadcast_args(g, dtype):
    g.op("BROADCAST_ARGS", [g.operand(dtype, data=shape) for shape in g.broadcast_shapes((1, 5))])


@case(dtype=["float32", "int32", "int64"], seeds=8)
def ranges(g, dtype):
    start, step = g.uniform(-50, 50), g.uniform(1, 4) * g.choice(1, -1)
    g.op(
        "RANGE", [g.operand(dtype, data=v) for v in (start, start + step * g.uniform(1, 30), step)]
    )
    g.tolerance = 0


@case(step=[1, -1], seeds=1)
def range_from_its_limit_is_empty(g, step):
    g.op("RANGE", [constant(g, 0), g.input("int32", data=0), constant(g, step)])
    g.expect([])


@case(seeds=1)
def range_spans_all_of_int64(g):  # Upstream's distance overflows.
    g.op("RANGE", [g.input("int64", data=v) for v in (-(2**63), 2**63 - 1, 2**62)])
    g.expect([-(2**63), -(2**62), 0, 2**62])


@case(dtype=["float32", "float16", "int8"], seeds=8)
def densify(g, dtype):
    (rows, columns), block = g.shape(2), g.choice([], [1, 4], [2, 2], [3, 1])
    order = g.permutation(2)
    outer, inner = ([rows, columns][axis] for axis in order)
    present = g.rng.random((outer, inner)) < 0.5
    present[0, 0] = True

    def indices(values):
        return schema.Int32VectorT(values=np.int32(values))

    sparse = schema.DimensionMetadataT(
        format=schema.DimensionType.SPARSE_CSR,
        arraySegmentsType=schema.SparseIndexVector.Int32Vector,
        arraySegments=indices([0, *present.sum(1).cumsum()]),
        arrayIndicesType=schema.SparseIndexVector.Int32Vector,
        arrayIndices=indices(present.nonzero()[1]),
    )
    dense = [schema.DimensionMetadataT(denseSize=size) for size in (outer, *block)]
    sparsity = schema.SparsityParametersT(
        traversalOrder=order + [2, 3][: len(block)],
        blockMap=[0, 1][: len(block)],
        dimMetadata=[dense[0], sparse, *dense[1:]],
    )
    stored = g.values(dtype, [present.sum() * math.prod(block)])
    shape = np.multiply([rows, columns], block or 1)
    g.op("DENSIFY", [g.const(dtype, shape, data=stored, sparsity=sparsity)])


# The operator, its float32 inputs as tuples of extents and int32 ones as lists, and the message.
REJECTIONS = {
    "reshape size": ("RESHAPE", [(2, 3), [4, -1]], {}, "cannot hold the 6 elements"),
    "reshape two unknowns": ("RESHAPE", [(2, 3), [-1, -1]], {}, "more than one -1"),
    "reshape negative": ("RESHAPE", [(2, 3), [-2, -3]], {}, "each extent"),
    "reshape rank": ("RESHAPE", [(1,), [1] * 9], {}, "rank 9 is past the limit"),
    "squeeze extent": ("SQUEEZE", [(2, 1)], {"squeeze_dims": [0]}, "must be 1"),
    "expand rank": ("EXPAND_DIMS", [(1,) * 8, [0]], {}, "rank 9 is past the limit"),
    "concatenation extents": ("CONCATENATION", [(2, 3), (2, 4)], {}, "differ only along axis 0"),
    "concatenation ranks": ("CONCATENATION", [(2, 3), (2,)], {"axis": 1}, "differ only"),
    "concatenation axis": ("CONCATENATION", [(2,), (2,)], {"axis": 1}, "axis 1 is out of range"),
    "concatenation types": ("CONCATENATION", [(1,), [1]], {}, "must be float32"),
    "pack shapes": ("PACK", [(2,), (3,)], {"values_count": 2}, r"must have shape \[2\]"),
    "unpack count": ("UNPACK", [(2, 3)], {"num": 1}, "is 2, but there are 1 outputs"),
    "split sizes": ("SPLIT_V", [(4,), [3], [0]], {"num_splits": 1}, "add up to 4, not 3"),
    "pad negative": ("PAD", [(2,), [[-1, 0]]], {}, "paddings -1 and 0"),
    "pad rank": ("PAD", [(2, 2), [[1, 0]]], {}, r"must have shape \[2, 2\]"),
    "pad overflow": ("PAD", [(2,), [[2**31 - 1, 0]]], {}, "output extent would be"),
    "pad value": ("PADV2", [(2,), [[1, 0]], (2,)], {}, "one element"),
    "mirror margin": ("MIRROR_PAD", [(2,), [[2, 0]]], {"mode": "REFLECT"}, "can be mirrored"),
    "slice end": ("SLICE", [(4,), [2], [3]], {}, "begin 2 and size 3 do not fit"),
    "slice begin": ("SLICE", [(4,), [-1], [-1]], {}, "do not fit"),
    "stride zero": ("STRIDED_SLICE", [(4,), [0], [4], [0]], {}, "must not be zero"),
    "index": ("STRIDED_SLICE", [(4,), [4], [5], [1]], {"shrink_axis_mask": 1}, "index 4 is out"),
    "length": ("STRIDED_SLICE", [(4,), [2], [3], [1]], {"offset": True}, "length 3 do not fit"),
    "indices": ("STRIDED_SLICE", [(4,), [0, 0], [1, 1], [1, 1]], {}, "too many"),
    "permutation": ("TRANSPOSE", [(2, 2), [1, -1]], {}, "axis 1 twice"),
    "tile negative": ("TILE", [(2,), [-1]], {}, "a multiple must be"),
    "tile size": ("TILE", [(1, 1), [2**30, 2**30]], {}, "past the limit"),
    "broadcast": ("BROADCAST_TO", [(2, 3), [3, 3]], {}, "cannot be broadcast"),
    "broadcast args": ("BROADCAST_ARGS", [[2, 3], [2]], {}, "cannot be broadcast"),
    "reverse axes": ("REVERSE_V2", [(2, 2), [0, -2]], {}, "named twice"),
    "sequence length": ("REVERSE_SEQUENCE", [(1, 3), [4]], {"seq_dim": 1}, "length 4 must be"),
    "uneven batch": ("BATCH_TO_SPACE_ND", [(3, 2, 1), [2], [[0, 0]]], {}, "divide the batch"),
    "crops": ("BATCH_TO_SPACE_ND", [(2, 2, 1), [2], [[3, 2]]], {}, "fit an extent of 4"),
    "empty block": ("SPACE_TO_BATCH_ND", [(1, 2, 1), [0], [[0, 0]]], {}, "must not be empty"),
    "uneven space": ("SPACE_TO_BATCH_ND", [(1, 3, 1), [2], [[0, 0]]], {}, "padded extent 3"),
    "uneven depth": ("DEPTH_TO_SPACE", [(1, 1, 1, 6)], {"block_size": 2}, "divide the channels"),
    "block size": ("SPACE_TO_DEPTH", [(1, 2, 2, 1)], {"block_size": 0}, "must be positive"),
    "dilation": ("DILATE", [(2,), [0], ()], {}, "a dilation must be"),
    "range step": ("RANGE", [[0], [5], [0]], {}, "do not lead from 0 to 5"),
    "range direction": ("RANGE", [[5], [0], [1]], {}, "do not lead from 5 to 0"),
    "range count": ("RANGE", [[-(2**31)], [5], [1]], {}, "more than 2147483647"),
    "diagonal": ("MATRIX_SET_DIAG", [(2, 3), (3,)], {}, r"must have shape \[2\]"),
    "update": ("DYNAMIC_UPDATE_SLICE", [(2,), (3,), [0]], {}, "fit inside"),
}


@case(name=list(REJECTIONS), seeds=1)
def rejections(g, name):
    reject(g, *REJECTIONS[name])


@case(seeds=1)
def padding_value_in_other_units(g):
    x, value = g.input("int8", [2], q=Quant(1.0)), g.const("int8", [], q=Quant(2.0))
    g.op("PADV2", [x, constant(g, [[1, 1]]), value])
    g.rejects("the output's scale")
