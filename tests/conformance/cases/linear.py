"""Convolutions, matrix products, attention and its caches."""

import math
import struct

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from conformance import SUB_BYTE, Blockwise, Quant, case

UNIT = {"stride_w": 1, "stride_h": 1}
FLOAT = ("float32", "float32")
HYBRID = ("float32", "qint8")
INTEGER = [("qint8", "qint8"), ("quint8", "quint8"), ("qint16", "qint8")]
INT4 = [("float32", "qint4"), ("qint8", "qint4"), ("qint16", "qint4")]


def window(g, filter_size, axes="hw", dilated=True):
    """Options of a convolution, and input extents that leave it an output."""
    options = {"padding": g.choice("SAME", "VALID"), "activation": g.activation()}
    extents = []
    for axis, size in zip(axes, filter_size, strict=True):
        dilation = g.choice(1, 1, 2, 3) if dilated else 1
        options[f"stride_{axis}"] = g.int(1, 3)
        if dilated:
            options[f"dilation_{axis}_factor"] = dilation
        least = (size - 1) * dilation + 1 if options["padding"] == "VALID" else 1
        extents.append(least + g.int(0, 6))
    return options, extents


def window_counts(options, extents, filter_size, axes="hw"):
    counts = []
    for axis, extent, size in zip(axes, extents, filter_size, strict=True):
        if options["padding"] == "VALID":
            extent -= (size - 1) * options.get(f"dilation_{axis}_factor", 1)
        counts.append(math.ceil(extent / options[f"stride_{axis}"]))
    return counts


def channels(g):
    """Few, or more than a kernel sums at once."""
    return g.choice(g.int(1, 9), g.int(1, 9), g.int(60, 140))


def optional_bias(g, x, w, count):
    return g.bias(x, w, count) if g.chance(0.7) else None


def ones(g, shape, dtype="float32", **keywords):
    return g.const(dtype, data=np.ones(shape), **keywords)


@case(types=[FLOAT, HYBRID, *INTEGER, *INT4], seeds=8)
def conv_2d(g, types):
    dtype, weights = types
    size, depth = g.ints(2, 1, 4), g.int(1, 9)
    per_channel = g.chance()
    # Upstream reads one scale per channel of a grouped dynamic-range filter, even if there is one.
    groups = g.choice(1, 1, 2, 3) if per_channel or dtype != "float32" or types == FLOAT else 1
    units = channels(g) * groups
    options, extents = window(g, size)
    x = g.input(dtype, [g.int(1, 2), *extents, depth * groups])
    axis = 0 if per_channel else None
    w = g.weights(weights, [units, *size, depth], axis=axis, depth=depth * math.prod(size))
    g.op("CONV_2D", [x, w, g.bias(x, w, units)], g.result(dtype), **options)


@case(types=[FLOAT, HYBRID, *INTEGER, ("qint8", "qint4")], seeds=8)
def depthwise_conv_2d(g, types):
    dtype, weights = types
    size = g.ints(2, 1, 5)
    depth, multiplier = g.choice((channels(g), 1), (g.int(1, 3), channels(g)))
    units = depth * multiplier
    options, extents = window(g, size)
    x = g.input(dtype, [g.int(1, 2), *extents, depth])
    axis = 3 if types == HYBRID or g.chance() else None
    w = g.weights(weights, [1, *size, units], axis=axis, depth=math.prod(size))
    operands = [x, w, *([g.bias(x, w, units)] if g.chance(0.7) else [])]
    g.op("DEPTHWISE_CONV_2D", operands, g.result(dtype), depth_multiplier=multiplier, **options)


@case(types=[FLOAT, HYBRID, *INTEGER], seeds=8)
def transpose_conv(g, types):
    dtype, weights = types
    size, depth, units, batch = g.ints(2, 1, 4), g.int(1, 9), channels(g), g.int(1, 2)
    options, extents = window(g, size, dilated=False)
    x = g.input(dtype, [batch, *window_counts(options, extents, size), depth])
    axis = 0 if types == HYBRID or g.chance() else None
    w = g.weights(weights, [units, *size, depth], axis=axis, depth=depth * math.prod(size))
    shape = g.operand("int32", data=[batch, *extents, units])
    g.op("TRANSPOSE_CONV", [shape, w, x, optional_bias(g, x, w, units)], g.result(dtype), **options)


@case(dtype=["float32", "qint8"], seeds=8)
def transpose_conv_to_any_shape(g, dtype):
    size = g.ints(2, 1, 9)
    x = g.input(dtype, [1, *g.ints(2, 1, 5), 4])
    w = g.weights(dtype, [6, *size, 4], axis=0, depth=12)
    operands = [g.const("int32", data=[1, *g.ints(3, 1, 6)]), w, x, g.bias(x, w, 6)]
    options, _ = window(g, size, dilated=False)
    g.op("TRANSPOSE_CONV", operands, g.result(dtype), **options)


@case(op=["CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED"])
def int16_with_32_bit_sums(g, op):
    depth, units = g.ints(2, 1, 20)
    x = g.input("qint16", [1, 3, 3, depth])
    shape = [units, depth] if op == "FULLY_CONNECTED" else [units, 1, 1, depth]
    w = g.weights("qint8", shape, axis=g.choice(0, None), depth=depth)
    bias = g.bias(x, w, units, "int32")
    operands = [x, w, bias]
    if op == "TRANSPOSE_CONV":
        operands = [g.const("int32", data=[1, 3, 3, units]), w, x, bias]
    strides = {} if op == "FULLY_CONNECTED" else UNIT
    g.op(op, operands, g.result("qint16"), quantized_bias_type="int32", **strides)


@case(sum_type=["float32", "int32"], seeds=1)
def int16_sums_do_not_wrap(g, sum_type):
    x = g.input("int16", data=[[32767] * 1024], q=Quant(1.0))
    w = g.const("int8", data=[[127] * 1024], q=Quant(1.0))
    g.op("FULLY_CONNECTED", [x, w], g.result("int16", q=Quant(2**18)), quantized_bias_type=sum_type)
    g.expect([[round(32767 * 127 / 256)]])


@case(seeds=1)
def rescaled_int16_sums_saturate(g):  # Upstream wraps them at 32 bits first.
    x = g.input("int16", data=[[32767], [-32767]], q=Quant(1.0))
    w = g.input("int16", data=[[32767]], q=Quant(1.0))
    g.op("BATCH_MATMUL", [x, w], g.result("int16", q=Quant(1 / 3)))
    g.expect([[32767], [-32768]])


@case(op=["CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED", "BATCH_MATMUL"])
def float16_is_float32_rounded(g, op):
    depth, units = g.int(1, 9), channels(g)
    shape, options = {
        "DEPTHWISE_CONV_2D": ([1, 2, 2, depth * units], UNIT),
        "FULLY_CONNECTED": ([units, depth], {}),
        "BATCH_MATMUL": ([3, units], {"adj_x": True}),
    }.get(op, ([units, 2, 2, depth], UNIT))
    halves = [g.input("float16", [2, 3, 3, depth]), g.const("float16", shape)]
    if op != "BATCH_MATMUL":
        count = shape[-1 if op == "DEPTHWISE_CONV_2D" else 0]
        halves.append(g.const(g.choice("float16", "float32"), [count]))
        options = {**options, "activation": g.activation()}

    def apply(x, w, *bias):
        size = g.const("int32", data=[2, 3, 3, units])
        operands = [size, w, x] if op == "TRANSPOSE_CONV" else [x, w]
        return g.op(op, [*operands, *bias], g.like(x), **options)

    widened = [g.op("CAST", [each], g.result("float32")) for each in halves]
    g.outputs = [apply(*halves), apply(*widened)]
    g.verify(lambda half, single: np.isclose(half, single, rtol=1e-3, atol=1e-5))


@case(seeds=1)
def conv_rounds_twice(g):  # 585 * 0.0111111 is 6.49999, which the first rounding makes a tie.
    x = g.input("int8", [1, 1, 1, 1], q=Quant(0.05296124518))
    w = g.const("int8", data=[[[[0]]]], q=Quant(0.02409377880))
    bias = g.const("int32", data=[585], q=Quant(x.q.scale * w.q.scale))
    output = g.result("int8", q=Quant(0.11484327912, -126))
    g.op("CONV_2D", [x, w, bias], output, **UNIT)
    g.expect([[[[-119]]]])


@case(seeds=1)
def large_conv_is_exact(g):
    x = g.input("qint8", [1, 40, 40, 8])
    w = g.weights("qint8", [32, 3, 3, 8], axis=0, depth=72)
    g.op("CONV_2D", [x, w, g.bias(x, w, 32)], g.result("qint8"), **UNIT)


@case(op=["CONV_2D", "DEPTHWISE_CONV_2D"], dtype=["int8", "int16"], seeds=1)
def one_tap_ignores_its_dilation(g, op, dtype):
    x = g.input(dtype, [1, 5, 40, 2], q=Quant(1.0))
    weights = np.eye(2).reshape(2, 1, 1, 2) if op == "CONV_2D" else np.ones([1, 1, 1, 2])
    dilations = {"dilation_h_factor": 2**31 - 1, "dilation_w_factor": 2**30}
    g.op(op, [x, g.const("int8", data=weights, q=Quant(1.0))], **UNIT, **dilations)
    g.expect(x.data)


@case(seeds=1)
def conv_without_bias(g):  # Upstream demands one.
    x, w = g.input("float32", [2, 3, 3, 4]), g.const("float32", [5, 1, 1, 4])
    g.op("CONV_2D", [x, w], **UNIT)
    g.expect(x.real @ w.real[:, 0, 0].T)


@case(op=["CONV_2D", "DEPTHWISE_CONV_2D"], seeds=1)
def conv_of_no_images(g, op):
    shape = [2, 1, 1, 2] if op == "CONV_2D" else [1, 1, 1, 2]
    x = g.input("float32", [0, 3, 3, 2])
    g.op(op, [x, ones(g, shape), ones(g, [2])], **UNIT)
    g.expect(np.zeros([0, 3, 3, 2]))


@case(oracle="tf-xnnpack", seeds=6)
def mediapipe_transpose_conv(g):
    stride, same = g.int(1, 3), g.chance()
    size = [stride + g.int(0, 2) for _ in range(2)]
    # MediaPipe's SAME padding equals TensorFlow's when the stride divides the extent.
    extents = [stride * g.int(1, 3) for _ in range(2)]
    depth, units = g.ints(2, 1, 9)
    x = g.input("float32", [1, *extents, depth])
    w = g.weights("float32", [units, *size, depth], depth=depth)
    grown = [n * stride + (0 if same else k - stride) for n, k in zip(extents, size, strict=True)]
    output = g.result("float32", [1, *grown, units])
    options = struct.pack("<3i", 1 if same else 2, stride, stride)
    g.op("Convolution2DTransposeBias", [x, w, g.bias(x, w, units)], output, custom=options)


@case(seeds=8)
def conv_3d(g):
    size, depth, units = g.ints(3, 1, 3), g.int(1, 4), channels(g)
    options, extents = window(g, size, "dhw")
    x = g.input("float32", [g.int(1, 2), *extents, depth])
    w = g.weights("float32", [*size, depth, units], depth=depth * math.prod(size))
    g.op("CONV_3D", [x, w, optional_bias(g, x, w, units)], **options)


@case(seeds=8)
def conv_3d_transpose(g):
    size, depth, units, batch = g.ints(3, 1, 4), g.int(1, 4), channels(g), g.int(1, 2)
    options, extents = window(g, size, "dhw")
    x = g.input("float32", [batch, *window_counts(options, extents, size, "dhw"), depth])
    w = g.weights("float32", [*size, units, depth], depth=depth * math.prod(size))
    operands = [g.operand("int32", data=[batch, *extents, units]), w, x]
    g.op("CONV_3D_TRANSPOSE", [*operands, optional_bias(g, x, w, units)], g.like(x), **options)


@case(seeds=1)
def conv_3d_transpose_pads_each_axis_apart(g):
    x, w = g.input("float32", [1, 2, 3, 2, 2]), g.const("float32", [3, 2, 4, 3, 2])
    operands = [g.const("int32", data=[1, 4, 6, 4, 3]), w, x]
    g.op("CONV_3D_TRANSPOSE", operands, g.like(x), stride_d=2, stride_h=2, stride_w=2)


@case(types=[FLOAT, HYBRID, *INTEGER, *INT4], seeds=8)
def fully_connected(g, types):
    dtype, weights = types
    depth, units, keep = g.int(1, 40), channels(g), g.chance()
    shape = [*g.shape((0, 3), high=3), depth]
    x = g.input(dtype, shape if keep or g.chance() else [math.prod(shape)])
    w = g.weights(weights, [units, depth], axis=g.choice(0, None), depth=depth)
    options = {"activation": g.activation(), "asymmetric_quantize_inputs": g.chance()}
    operands = [x, w, optional_bias(g, x, w, units)]
    g.op("FULLY_CONNECTED", operands, g.result(dtype), keep_num_dims=keep, **options)


@case(dtype=["float32", "qint8", "quint8"])
def fully_connected_with_computed_weights(g, dtype):
    x, w = g.input(dtype, [g.int(1, 4), 7]), g.input(dtype, [5, 7], span=(-0.3, 0.4))
    g.op("FULLY_CONNECTED", [x, w, g.bias(x, w, 5)], g.result(dtype))


@case
def fully_connected_widens_uint8(g):
    x, w = g.input("quint8", [2, 20]), g.weights("quint8", [6, 20], depth=20)
    g.op("FULLY_CONNECTED", [x, w, g.bias(x, w, 6)], g.result("qint16"))


@case(activation=["TANH", "SIGN_BIT"], seeds=2)
def dynamic_range_takes_any_activation(g, activation):
    x, w = g.input("float32", [2, 20]), g.weights("qint8", [6, 20], depth=20)
    g.op("FULLY_CONNECTED", [x, w], activation=activation)


@case(seeds=2)
def dynamic_range_reads_uint8_weights_as_signed(g):
    signed = g.values("int8", [6, 20], low=-127)
    w = g.const("uint8", data=signed.view(np.uint8), q=Quant(0.003))
    g.op("FULLY_CONNECTED", [g.input("float32", [2, 20]), w])


@case(asymmetric=[False, True], seeds=1)
def dynamic_range_of_zeros_and_nan(g, asymmetric):
    x = g.input("float32", data=[[0, 0], [np.nan, 1], [np.inf, 1]])
    operands = [x, ones(g, [1, 2], "int8", q=Quant(1.0)), g.const("float32", data=[3])]
    g.op("FULLY_CONNECTED", operands, asymmetric_quantize_inputs=asymmetric)
    g.expect([[3], [np.nan], [np.nan]])


@case(oracle="litert")
def dynamic_range_int2(g):
    depth, units = g.ints(2, 1, 20)
    x = g.input("float32", [g.int(1, 3), depth])
    w = g.const("int2", [units, depth], q=Quant(g.rng.uniform(0.1, 0.3, units)))
    g.op("FULLY_CONNECTED", [x, w, optional_bias(g, x, w, units)])


@case(types=[("qint8", "qint2"), ("qint16", "qint2"), ("qint16", "qint16")])
def newer_integer_weights(g, types):  # Upstream has them only with its newer rounding.
    dtype, weights = types
    depth, units = g.ints(2, 1, 20)
    x = g.input(dtype, [g.int(1, 3), depth])
    w = g.weights(weights, [units, depth], axis=g.choice(0, None), depth=depth)
    bias = g.bias(x, w, units)
    output = g.op("FULLY_CONNECTED", [x, w, bias], g.result(dtype))
    g.steps = 1
    g.expect(output.quantize(x.real @ w.real.T + bias.real))


@case(oracle="litert-builtin")
def blockwise_weights(g):
    block, blocks, units = g.choice(32, 64), g.int(1, 4), 3 + channels(g)
    scales = g.const("float16", [units, blocks], low=0.005, high=0.03)
    x = g.input("float32", [g.int(1, 3), block * blocks])
    w = g.const("int4", [units, block * blocks], q=Blockwise(scales, block))
    g.op("FULLY_CONNECTED", [x, w, optional_bias(g, x, w, units)], activation=g.activation())


@case(
    dtype=["float32", "float16", "qint8"],
    weights=["int8", "uint8", "int16", *SUB_BYTE],
    oracle="litert",
    seeds=3,
)
def weights_with_blocks_of_any_shape(g, dtype, weights):
    units, depth = g.int(1, 9), g.int(1, 70)
    x = g.input(dtype, [g.int(1, 3), depth])
    w = g.const(weights, [units, depth], q=g.blocks(weights, [units, depth], depth**-0.5))
    if x.q:
        bias = g.const("int32", [units], q=Quant(g.rng.uniform(1e-4, 1e-3, g.choice((), units))))
    else:
        bias = g.const(g.choice(dtype, "float32"), [units])
    options = {"activation": g.activation(), "asymmetric_quantize_inputs": g.chance()}
    g.op("FULLY_CONNECTED", [x, w, g.choice(bias, None)], g.result(dtype), **options)


@case(weights=["qint8", "qint4"], seeds=2)
def float16_with_integer_weights(g, weights):
    units, depth = g.int(2, 9), 2 * g.int(1, 40)
    x, w = g.input("float16", [3, depth]), g.weights(weights, [units, depth], axis=0, depth=depth)
    real = x.real @ w.real.T
    g.op("FULLY_CONNECTED", [x, w, None])
    # Each input is within half of a step, which is at most 4 / 255.
    error = 2 / 255 * np.abs(w.real).sum(axis=1) + 1e-3 * np.abs(real)
    g.verify(lambda y: np.abs(y - real) <= error)


def int2_product(g, spec, depth=32, weights="qint2"):
    units = g.int(2, 9)
    data = g.rng.normal(size=(g.int(1, 3), depth)) * g.rng.uniform(0.1, 3, depth)
    x = g.input("float32", data=g.choice(data, np.round(2 * data) / 2))  # The second has ties.
    w = g.const(weights, [units, depth], q=Quant(g.rng.uniform(0.01, 0.1, units)))
    activation = g.choice("NONE", "RELU6", "TANH")
    bias = g.choice(None, g.const("float32", [units]))
    g.op("FULLY_CONNECTED", [x, w, bias], quant_spec=spec, activation=activation)


@case(name=["int2", "cint2"], dilation=[0, 0.5, 1.5], oracle="litert-builtin")
def quant_spec(g, name, dilation):
    spec = {"spec": f"{name}_fp32_int4_e8m0_drq", "act_dilation": dilation}
    int2_product(g, spec, depth=32 * g.int(1, 3))


RECIPE = {"spec": "int2_fp32_int4_e8m0_drq", "act_dilation": 0}


@case(fault=["recipe", "act_dilation", "whole blocks", "int2"], seeds=1)
def bad_quant_spec(g, fault):
    changes = {"recipe": {"spec": "int1"}, "act_dilation": {"act_dilation": -1}}
    depth, weights = 40 if fault == "whole blocks" else 32, "qint4" if fault == "int2" else "qint2"
    int2_product(g, RECIPE | changes.get(fault, {}), depth, weights)
    g.rejects(fault)


@case(batch=[1, 4], seeds=2)
def shuffled_weights(g, batch):
    depth, units = 16 * g.int(1, 3), 4 * g.int(1, 3)
    x = g.input("uint8", [batch, depth], q=Quant(0.02, 128))
    w = g.const("uint8", [units, depth], q=Quant(0.002, 128))
    outputs = [g.result("qint16"), g.like(x, x.shape)]
    g.op("FULLY_CONNECTED", [x, w, g.bias(x, w, units)], outputs, weights_format="SHUFFLED4x16INT8")
    g.outputs = outputs[:1]


def sparse_rows(g, dense, block):
    """`dense` with about half of its blocks of 1 by `block` dropped."""
    units, depth = dense.shape
    kept = g.rng.random([units, depth // block]) < 0.5
    kept[0, 0] = True
    vector = schema.SparseIndexVector.Int32Vector
    axes = [
        schema.DimensionMetadataT(denseSize=units),
        schema.DimensionMetadataT(
            format=schema.DimensionType.SPARSE_CSR,
            arraySegmentsType=vector,
            arraySegments=schema.Int32VectorT(values=[0, *np.cumsum(kept.sum(1)).tolist()]),
            arrayIndicesType=vector,
            arrayIndices=schema.Int32VectorT(values=np.nonzero(kept)[1].tolist()),
        ),
        *([schema.DimensionMetadataT(denseSize=block)] if block > 1 else []),
    ]
    sparsity = schema.SparsityParametersT(
        traversalOrder=list(range(len(axes))), blockMap=[1] if block > 1 else [], dimMetadata=axes
    )
    stored = dense.data.reshape(units, -1, block)[kept].ravel()
    return g.const(dense.dtype, dense.shape, data=stored, q=dense.q, sparsity=sparsity)


@case(form=[(*FLOAT, 1), (*FLOAT, 4), (*HYBRID, 16), ("qint8", "qint8", 16)], seeds=2)
def sparse_weights(g, form):
    dtype, weights, block = form
    depth, units = 16 * g.int(1, 3), g.int(1, 9)
    x = g.input(dtype, [g.int(1, 3), depth])
    w = sparse_rows(g, g.weights(weights, [units, depth], depth=depth), block)
    g.op("FULLY_CONNECTED", [x, w, g.bias(x, w, units)], g.result(dtype))


@case(seeds=1)
def empty_sum_leaves_the_bias(g):  # Upstream gives zeros.
    bias = g.const("float32", [3])
    g.op("FULLY_CONNECTED", [g.input("float32", [2, 0]), g.input("float32", [3, 0]), bias])
    g.expect([bias.data] * 2)


def matmul_shapes(g, batch_rank=(0, 3)):
    rows, depth, columns = g.int(1, 5), g.int(1, 20), channels(g)
    left, right = g.broadcast_shapes(batch_rank, high=3)
    # TensorFlow 2.19.1 mishandles adj_x when the last batch axis of the second operand is 1.
    options = {"adj_x": right[-1:] != [1] and g.chance(), "adj_y": g.chance()}
    left = [*left, *([depth, rows] if options["adj_x"] else [rows, depth])]
    right = [*right, *([columns, depth] if options["adj_y"] else [depth, columns])]
    return left, right, depth, options


def real_matmul(left, right, adj_x, adj_y):
    return (left.real.mT if adj_x else left.real) @ (right.real.mT if adj_y else right.real)


@case(dtype=["float32", "qint8", "qint16"], seeds=10)
def batch_matmul(g, dtype):
    left, right, depth, options = matmul_shapes(g)
    bound = depth**-0.5
    operands = [g.input(dtype, left), g.operand(dtype, right, span=(-bound, 2 * bound))]
    g.op("BATCH_MATMUL", operands, g.result(dtype), **options)


@case
def batch_matmul_to_int32(g):
    left, right, _, options = matmul_shapes(g)
    operands = [g.input("int8", left), g.operand("int8", right)]
    g.op("BATCH_MATMUL", operands, g.result("int32"), **options)


@case(asymmetric=[False, True])
def batch_matmul_dynamic_range(g, asymmetric):
    left, right, depth, options = matmul_shapes(g, (0, 1))
    operands = [g.input("float32", left), g.weights("qint8", right[-2:], depth=depth)]
    g.op("BATCH_MATMUL", operands, asymmetric_quantize_inputs=asymmetric, **options)


@case(seeds=1)
def dynamic_range_rows_keep_their_scales(g):  # Upstream mixes them up between two batch axes.
    x, w = g.input("float32", [3, 2, 4, 7]), g.weights("qint8", [7, 5], depth=7)
    rows = g.op("RESHAPE", [x, g.const("int32", data=[24, 7])])
    g.outputs = [g.op("BATCH_MATMUL", [each, w]) for each in (x, rows)]
    g.verify(lambda batched, flat: batched.reshape(24, 5) == flat)


@case(seeds=1)
def transposed_batch_times_one_matrix(g):
    operands = [g.input("float32", [3, 4, 2]), g.input("float32", [1, 4, 5])]
    g.op("BATCH_MATMUL", operands, adj_x=True)
    g.expect(real_matmul(*operands, adj_x=True, adj_y=False))


@case(oracle="litert")
def batch_matmul_16x8(g):
    left, right, depth, options = matmul_shapes(g)
    operands = [g.input("qint16", left), g.weights("qint8", right, depth=depth)]
    g.op("BATCH_MATMUL", operands, g.result("qint16"), **options)


@case(dtype=["qint8", "qint16"])
def batch_matmul_per_channel(g, dtype):  # Upstream takes every scale to be zero.
    left, right, depth, options = matmul_shapes(g)
    axis = len(right) - (2 if options["adj_y"] else 1)
    operands = [g.input(dtype, left), g.weights("qint8", right, axis=axis, depth=depth)]
    output = g.op("BATCH_MATMUL", operands, g.result(dtype), **options)
    g.steps = 1
    g.expect(output.quantize(real_matmul(*operands, **options)))


@case(seeds=2)
def batch_matmul_of_rank_8(g):
    left, right, _, options = matmul_shapes(g, 6)
    operands = [g.input("float32", left), g.input("float32", right)]
    g.op("BATCH_MATMUL", operands, **options)
    g.magnitude = 10
    g.expect(real_matmul(*operands, **options))


@case(seeds=8)
def attention(g):
    batch, queries, keys, depth, width = g.ints(5, 1, 5)
    groups, per_group = g.ints(2, 1, 3)
    heads = groups * per_group
    operands = [
        g.input("float32", [batch, queries, heads, depth]),
        g.input("float32", [batch, keys, groups, depth]),
        g.input("float32", [batch, keys, groups, width]),
    ]
    options = {name: g.uniform(0.3, 2) for name in ("scale", "logit_cap") if g.chance()}
    key, value = (np.repeat(each.real, per_group, axis=2) for each in operands[1:])
    logits = np.einsum("bqhd,bkhd->bhqk", operands[0].real, key) * options.get("scale", depth**-0.5)
    if cap := options.get("logit_cap"):
        logits = cap * np.tanh(logits / cap)
    if g.chance(0.7):
        operands.append(g.input("float32", [g.choice(1, extent) for extent in logits.shape]))
        logits += operands[3].real
    shares = np.exp(logits) / np.exp(logits).sum(-1, keepdims=True)
    g.op("odml.scaled_dot_product_attention", operands, custom=options)
    g.expect(np.einsum("bhqk,bkhd->bqhd", shares, value))


@case
def external_kv_cache(g):
    caches = [g.input("float32", [1, 8, 2, 3]) for _ in range(2)]
    written = sorted(g.random.sample(range(1, 8), g.int(1, 4)))
    positions = written + [0] * g.int(0, 2)
    entries = [g.input("float32", [1, len(positions), 2, 3]) for _ in range(2)]
    operands = [*caches, g.input("int32", data=positions), *entries]
    g.op("odml.update_external_kv_cache", operands, [g.like(each) for each in caches])
    updated = [each.data.copy() for each in caches]
    for cache, new in zip(updated, entries, strict=True):
        cache[:, written] = new.data[:, : len(written)]
    g.expect(*updated)


def update_kv_cache(g, positions, keys, layer=0):
    keys = g.input("float32", runs=[np.reshape(run, [1, -1, 1, 1]) for run in keys])
    operands = [g.input("int64", runs=positions), keys, g.op("NEG", [keys])]
    options = {"kv_cache_max": 4, "num_layers": 2, "layer_index": layer}
    return g.op("odml.update_kv_cache", operands, [g.like(keys), g.like(keys)], custom=options)


def cache_of(*keys):
    keys = np.reshape(keys, [1, 4, 1, 1])
    return keys, -keys


@case(seeds=1)
def kv_cache_keeps_the_latest_positions(g):
    update_kv_cache(g, [[0, 1, 2], [3], [4, 5], [3]], [[1, 2, 3], [4], [5, 6], [7]])
    for keys in [(1, 2, 3, 0), (1, 2, 3, 4), (3, 4, 5, 6), (3, 7, 5, 6)]:
        g.expect(*cache_of(*keys))


@case(seeds=1)
def kv_cache_is_shared_by_layer(g):
    first = update_kv_cache(g, [[0]], [[1]])
    other_layer = update_kv_cache(g, [[1]], [[2]], layer=1)
    g.outputs = [*first, *other_layer, *update_kv_cache(g, [[2]], [[3]])]
    g.expect(*cache_of(1, 0, 0, 0), *cache_of(0, 2, 0, 0), *cache_of(1, 0, 3, 0))


@case(seeds=1)
def kv_cache_refuses_a_dropped_position(g):
    update_kv_cache(g, [[100], [0]], [[1], [2]])
    g.rejects("position 0 must be from 97")


@case(seeds=1)
def external_kv_cache_refuses_a_far_position(g):
    cache, entry = g.input("float32", [1, 4, 1, 1]), g.input("float32", [1, 1, 1, 1])
    operands = [cache, cache, g.input("int32", data=[4]), entry, entry]
    g.op("odml.update_external_kv_cache", operands, [g.like(cache), g.like(cache)])
    g.rejects("position 4 is outside a cache of 4")


SDPA = "odml.scaled_dot_product_attention"
# Operator, shapes of its float inputs, options and message.
BAD_SHAPES = {
    "conv rank": ("CONV_2D", [[3, 3, 2], [1, 1, 1, 2]], UNIT, "must have rank 4"),
    "conv channels": ("CONV_2D", [[1, 3, 3, 3], [2, 1, 1, 2]], UNIT, "must divide"),
    "conv groups": ("CONV_2D", [[1, 3, 3, 4], [3, 1, 1, 2]], UNIT, "cannot form the 2 groups"),
    "conv bias": ("CONV_2D", [[1, 3, 3, 2], [2, 1, 1, 2], [3]], UNIT, "2 output channels"),
    "conv stride": ("CONV_2D", [[1, 3, 3, 2], [2, 1, 1, 2]], {}, "must all be positive"),
    "depthwise": ("DEPTHWISE_CONV_2D", [[1, 3, 3, 2], [1, 1, 1, 3]], UNIT, "cannot form"),
    "depthwise filter": ("DEPTHWISE_CONV_2D", [[1, 3, 3, 2], [2, 1, 1, 2]], UNIT, "must be 1"),
    "3d channels": ("CONV_3D", [[1, 2, 2, 2, 3], [1, 1, 1, 2, 3]], {}, "does not take"),
    "rows": ("FULLY_CONNECTED", [[7], [2, 3]], {}, "is not whole rows"),
    "kept axes": ("FULLY_CONNECTED", [[3, 2], [2, 3]], {"keep_num_dims": True}, "last extent"),
    "tanh": ("FULLY_CONNECTED", [[1, 3], [2, 3]], {"activation": "TANH"}, "is not a clamp"),
    "matmul rank": ("BATCH_MATMUL", [[3], [3, 2]], {}, "rank 2 or more"),
    "matmul depth": ("BATCH_MATMUL", [[2, 3], [2, 3]], {}, "over 3 and 2 elements"),
    "matmul batch": ("BATCH_MATMUL", [[2, 1, 1], [3, 1, 1]], {}, "broadcast"),
    "heads": (SDPA, [[1, 1, 3, 2], [1, 4, 2, 2], [1, 4, 2, 2]], {}, "heads that divide"),
    "mask": (SDPA, [*[[1, 4, 1, 2]] * 3, [1, 1, 4, 3]], {}, "does not broadcast"),
    "no options": ("Convolution2DTransposeBias", [*[[1, 1, 1, 1]] * 2, [1]], {}, "have 0 bytes"),
}


@case(fault=list(BAD_SHAPES), seeds=1)
def bad_shapes(g, fault):
    op, shapes, options, message = BAD_SHAPES[fault]
    g.op(op, [g.input("float32", shape) for shape in shapes], **options)
    g.rejects(message)


@case(op=["TRANSPOSE_CONV", "CONV_3D_TRANSPOSE"], seeds=1)
def transposed_output_must_match(g, op):
    rank, strides = (4, UNIT) if op == "TRANSPOSE_CONV" else (5, {**UNIT, "stride_d": 1})
    x = g.input("float32", [1] * rank)
    shape = g.input("int32", data=[*[1] * (rank - 1), 2])
    g.op(op, [shape, ones(g, [1] * rank), x], g.like(x), **strides)
    g.rejects("output shape")


# Types of the input and weights, the weights' quantization, and the message.
BAD_WEIGHTS = {
    "mixed signs": ("quint8", "int8", Quant(1.0), "cannot have int8 weights"),
    "no scale": ("qint8", "int8", None, "need a scale"),
    "wrong axis": ("qint8", "int8", Quant([1, 2], axis=1), "one per slice of axis 0"),
    "negative scale": ("float32", "int8", Quant(-1.0), "not negative"),
    "offset channels": ("qint8", "int8", Quant([1, 2], 3), "must be from 0 to 0"),
}


@case(fault=list(BAD_WEIGHTS), seeds=1)
def bad_weights(g, fault):
    dtype, weights, q, message = BAD_WEIGHTS[fault]
    g.op("FULLY_CONNECTED", [g.input(dtype, [1, 2]), ones(g, [2, 2], weights, q=q)])
    g.rejects(message)
