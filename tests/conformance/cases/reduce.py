"""Reductions, searches along an axis and normalizations."""

import math

import numpy as np

from conformance import QUANTIZED, Quant, case
from conformance.dtypes import limits

HALVES = ["float16", "bfloat16"]
INF, NAN = math.inf, math.nan
REDUCTIONS = {
    "MEAN": np.mean,
    "SUM": np.sum,
    "REDUCE_PROD": np.prod,
    "REDUCE_MAX": np.max,
    "REDUCE_MIN": np.min,
}


def reduce(g, op, x, output=None):
    """Reduces over random axes, some negative or repeated. Returns NumPy's arguments for them."""
    rank = len(x.shape)
    axes, keep = g.ints(g.int(0, rank + 1), -rank, rank - 1), g.chance()
    g.op(op, [x, g.operand("int32", data=axes)], output, keep_dims=keep)
    return {"axis": tuple({axis % rank for axis in axes}), "keepdims": keep}


def over(g, *axes):
    return g.const("int32", data=axes)


@case(op=list(REDUCTIONS), dtype=["float32", "int32", "int64"])
def reductions(g, op, dtype):
    few = op == "REDUCE_PROD"
    x = g.input(dtype, g.shape((1, 3), high=3) if few else g.shape((1, 8), high=3), low=-2, high=2)
    reduce(g, op, x)
    g.magnitude = math.sqrt(x.data.size)


@case(op=list(REDUCTIONS), dtype=HALVES, seeds=2)
def halves(g, op, dtype):
    x = g.input(dtype, g.shape(3, high=3))
    g.expect(REDUCTIONS[op](x.real, **reduce(g, op, x)))


@case(seeds=1)
def float16_mean_accumulates_wide(g):
    g.op("MEAN", [g.input("float16", data=np.full([1, 112, 112, 2], 10)), over(g, 1, 2)])
    g.expect([[10, 10]])


@case(op=["SUM", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_ANY", "REDUCE_ALL"])
def bools(g, op):
    reduce(g, op, g.input("bool", g.shape(high=3)))


@case(op=["REDUCE_MAX", "REDUCE_MIN"], dtype=QUANTIZED)
def quantized_extremes(g, op, dtype):
    reduce(g, op, g.input(dtype, g.shape()))


@case(dtype=QUANTIZED, seeds=8)
def quantized_mean(g, dtype):
    reduce(g, "MEAN", g.input(dtype, g.shape(high=9)), g.result(dtype))


@case(dtype=["qint8", "quint8"], keep=[False, True])
def spatial_mean(g, dtype, keep):
    x = g.input(dtype, [g.int(1, 2), *g.ints(2, 1, 14), g.int(1, 70)])
    g.op("MEAN", [x, over(g, 1, 2)], g.result(dtype, span=(-1, 1)), keep_dims=keep)


@case(seeds=1)
def long_int16_mean(g):  # Upstream's sum overflows.
    x = g.input("int16", data=np.full([2, 100000], [[30000], [-25000]]), q=Quant(0.5))
    g.op("MEAN", [x, over(g, 1)])
    g.expect([30000, -25000])


@case(dtype=QUANTIZED, seeds=6)
def quantized_sum(g, dtype):
    # TensorFlow's reference reads int8 as uint8, and cannot rescale int16.
    g.oracle = "tf" if dtype == "quint8" else "litert"
    reduce(g, "SUM", g.input(dtype, g.shape()), g.result(dtype, span=(-20, 20)))


@case(dtype=["int8", "int16"], seeds=1)
def sum_saturates(g, dtype):  # Upstream wraps around.
    least, greatest = limits(dtype)
    g.op(
        "SUM",
        [
            g.input(dtype, data=np.full([2, 128], [[greatest // 60], [least // 60]]), q=Quant(1.0)),
            over(g, 1),
        ],
    )
    g.expect([greatest, least])


@case(op=["SUM", "REDUCE_PROD"], dtype=["int8", "uint8", "int16", "int32"], seeds=1)
def unquantized_integers_wrap(g, op, dtype):
    x = g.input(dtype, [5, 7], low=1, high=127)
    g.op(op, [x, over(g, 1)])
    g.expect(REDUCTIONS[op](x.data, axis=1, dtype=dtype))


@case(dtype=["qint8", "qint16"])
def quantized_product(g, dtype):
    x = g.input(dtype, g.shape(2, high=3), span=(-1.5, 1.5))
    reduce(g, "REDUCE_PROD", x, g.result(dtype))


@case(op=list(REDUCTIONS), axis=[0, 1], seeds=1)
def special_floats(g, op, axis):
    values = np.ones([19, 19])
    values[range(17), range(17)] = NAN
    values[17, 17], values[18, 18] = INF, -INF
    g.op(op, [g.input("float32", data=values), over(g, axis)])
    g.expect(REDUCTIONS[op](values, axis=axis))


@case(
    form=[("MEAN", NAN), ("SUM", 0), ("REDUCE_PROD", 1), ("REDUCE_MAX", -INF), ("REDUCE_MIN", INF)],
    seeds=1,
)
def reduction_of_nothing(g, form):
    op, identity = form
    x = g.input("float32", [2, 0])
    g.op(op, [x, over(g, 1)])
    g.op(op, [x, over(g, 0)])
    g.expect([identity] * 2, [])


@case(form=[("MEAN", 5), ("SUM", 5), ("REDUCE_PROD", 9)], seeds=1)
def quantized_reduction_of_nothing(g, form):
    op, identity = form
    g.op(op, [g.input("int8", [2, 0], q=Quant(0.25, 5)), over(g, 1)])
    g.expect([identity] * 2)


@case(op=list(REDUCTIONS), seeds=1)
def scalar(g, op):
    g.op(op, [g.input("float32", []), over(g, 0)])


@case(op=["SUM", "ARG_MAX", "CUMSUM"], seeds=1)
def axis_out_of_range(g, op):
    output = g.result("int32" if op == "ARG_MAX" else "float32")
    g.op(op, [g.input("float32", [2, 3]), g.input("int32", data=[2])], output)
    g.rejects("axis 2 is out of range for rank 2")


@case(seeds=1)
def maximum_with_another_scale(g):
    g.op(
        "REDUCE_MAX",
        [g.input("int8", [3], q=Quant(1.0)), over(g, 0)],
        g.result("int8", q=Quant(2.0)),
    )
    g.rejects("must have the input's scale")


@case(op=["ARG_MAX", "ARG_MIN"], dtype=["float32", "qint8", "quint8", "int32", "bool"])
def position_of_extreme(g, op, dtype):
    x = g.input(dtype, g.shape((1, 5), high=6), low=0, high=4)
    axis = g.operand(g.choice("int32", "int64"), data=g.int(-len(x.shape), len(x.shape) - 1))
    index = g.choice("int32", "int64")
    g.op(op, [x, axis], g.result(index), output_type=index)


@case(op=["ARG_MAX", "ARG_MIN"], dtype=["int16", "int64"], seeds=1)
def position_in_further_types(g, op, dtype):
    x = g.input(dtype, [4, 9, 3])
    g.op(op, [x, over(g, 1)], g.result("int64"), output_type="int64")
    g.expect(x.data.argmax(1) if op == "ARG_MAX" else x.data.argmin(1))


@case(op=["ARG_MAX", "ARG_MIN"], seeds=1, oracle="litert")
def position_passes_over_nan(g, op):
    x = g.input("float32", data=[[NAN, 1, 2], [1, NAN, 0], [NAN, NAN, NAN]])
    g.op(op, [x, over(g, 1)], g.result("int32"), output_type="int32")


@case(seeds=1)
def position_on_an_empty_axis(g):
    g.op(
        "ARG_MAX", [g.input("float32", [2, 0]), over(g, 1)], g.result("int32"), output_type="int32"
    )
    g.rejects("must not be empty")


@case(dtype=["float32", "int32", "int64"], seeds=8, oracle="tf-builtin")
def cumsum(g, dtype):
    x = g.input(dtype, g.shape((1, 5)))
    axis = g.operand("int32", data=g.int(-len(x.shape), len(x.shape) - 1))
    g.op("CUMSUM", [x, axis], exclusive=g.chance(), reverse=g.chance())


@case(dtype=["float32", "int32", "int64", *QUANTIZED])
def top_k(g, dtype):
    x = g.input(dtype, [*g.shape((0, 2)), g.int(1, 60)], low=0, high=20)
    k = g.operand(g.choice("int32", "int16"), data=g.int(1, x.shape[-1]))
    g.op("TOPK_V2", [x, k], [g.like(x), g.result(g.choice("int32", "int16"))])


@case(k=[0, 5], seeds=1)
def top_k_puts_nan_last(g, k):
    x = g.input("float32", data=[NAN, 1, NAN, INF, 1])
    g.op("TOPK_V2", [x, g.const("int32", data=k)], [g.like(x), g.result("int64")])
    g.expect([INF, 1, 1, NAN, NAN][:k], [3, 1, 4, 0, 2][:k])


@case(k=[-1, 4], seeds=1)
def top_k_out_of_range(g, k):
    x = g.input("float32", [3])
    g.op("TOPK_V2", [x, g.input("int32", data=k)], [g.like(x), g.result("int32")])
    g.rejects("k must be from 0 to 3")


@case(dtype=["float32", "int32"], oracle="tf-builtin")
def segment_sum(g, dtype):
    x = g.input(dtype, g.shape(high=7))
    ids = np.cumsum([0, *g.ints(x.shape[0] - 1, 0, 1)])
    g.op("SEGMENT_SUM", [x, g.operand("int32", data=ids)])


@case(seeds=1)
def segment_sum_with_a_gap(g):  # Upstream refuses it.
    g.op("SEGMENT_SUM", [g.input("int32", data=[1, 2, 4]), g.input("int32", data=[1, 1, 3])])
    g.expect([0, 3, 0, 4])


@case(seeds=1)
def segment_sum_out_of_order(g):
    g.op("SEGMENT_SUM", [g.input("int32", [3]), g.input("int32", data=[0, 5, 1])])
    g.rejects("must be sorted")


@case(
    op=[f"UNSORTED_SEGMENT_{name}" for name in ["SUM", "PROD", "MAX", "MIN"]],
    dtype=["float32", "int32"],
)
def unsorted_segments(g, op, dtype):
    x, count = g.input(dtype, g.shape((1, 3), high=3), low=-2, high=2), g.int(1, 6)
    ids = g.operand("int32", x.shape[: g.int(1, len(x.shape))], low=-1, high=count - 1)
    g.op(op, [x, ids, g.operand("int32", data=g.choice(count, [count]))])


@case(seeds=1)
def segment_id_out_of_range(g):
    operands = [g.input("float32", [2]), g.input("int32", data=[0, 3]), g.const("int32", data=3)]
    g.op("UNSORTED_SEGMENT_SUM", operands)
    g.rejects("segment id 3 is out of range for 3 segments")


def rows(g, dtype, longest=300):
    size = 2 ** g.uniform(-1, 6)
    return g.input(
        dtype, [*g.shape((0, 3), high=3), g.int(1, longest)], span=(-size, size * g.uniform(0, 2))
    )


def probabilities(g, dtype):
    least, greatest = limits(dtype)
    return g.result(dtype, q=Quant(1 / (greatest - least + 1), least))


@case(op=["SOFTMAX", "LOG_SOFTMAX", "L2_NORMALIZATION"])
def float_rows(g, op):
    x = g.input("float32", [*g.shape((0, 3)), g.int(1, 70)], low=-20, high=20)
    g.op(op, [x], **({"beta": g.choice(1.0, g.uniform(0.1, 2))} if op == "SOFTMAX" else {}))


@case(op=["SOFTMAX", "LOG_SOFTMAX"], dtype=HALVES, seeds=1)
def half_rows(g, op, dtype):
    x = g.input(dtype, [3, 40], low=-6, high=6)
    g.op(op, [x], **({"beta": 1.0} if op == "SOFTMAX" else {}))
    logs = x.real - np.log(np.exp(x.real).sum(1, keepdims=True))
    g.expect(np.exp(logs) if op == "SOFTMAX" else logs)


@case(seeds=1)
def masked_softmax(g):
    g.op("SOFTMAX", [g.input("float32", data=[[-INF, 1e30, 1e30, -1e30] * 5])], beta=1.0)
    g.expect([[0, 0.1, 0.1, 0] * 5])


@case(dtype=["qint8", "quint8"], wide=[False, True], seeds=8)
def byte_softmax(g, dtype, wide):
    output = probabilities(g, "int16" if wide else dtype)
    g.op("SOFTMAX", [rows(g, dtype)], output, beta=g.choice(1.0, g.uniform(0.1, 3)))


@case(length=[600, 5000], seeds=1)
def long_flat_softmax(g, length):  # Upstream aborts once the exponentials sum to 512.
    x = g.input("int8", data=np.zeros([1, length]), q=Quant(0.1))
    outputs = [g.op("SOFTMAX", [x], probabilities(g, to), beta=1.0) for to in ["int8", "int16"]]
    g.expect(*(y.quantize(np.full([1, length], 1 / length)) for y in outputs))


@case(seeds=2)
def softmax_to_an_unusual_scale(g):  # Upstream's reference ignores it.
    x = g.input("quint8", [4, 6])
    y = g.op("SOFTMAX", [x], g.result("uint8", q=Quant(0.01, 20)), beta=1.0)
    g.expect(y.quantize(np.exp(x.real) / np.exp(x.real).sum(1, keepdims=True)))
    g.steps = 1


@case(seeds=8)
def int16_softmax(g):
    output = g.result("int16", q=Quant(2**-15))
    g.op("SOFTMAX", [rows(g, "qint16")], output, beta=g.choice(1.0, g.uniform(0.1, 3)))


@case(dtype=["qint8", "quint8"], seeds=12)
def byte_log_softmax(g, dtype):
    g.op("LOG_SOFTMAX", [rows(g, dtype, 1000)], g.result(dtype, q=Quant(1 / 16, limits(dtype)[1])))


@case(dtype=["qint8", "quint8"], seeds=12)
def byte_l2_normalization(g, dtype):
    output = g.result(dtype, q=Quant(1 / 128, limits(dtype)[0] + 128))
    g.op("L2_NORMALIZATION", [rows(g, dtype, g.choice(3, 100, 9000))], output)


@case(dtype=["float32", "int8"], seeds=1)
def l2_normalization_of_zeros(g, dtype):
    q = Quant(1 / 128) if dtype == "int8" else None
    g.op("L2_NORMALIZATION", [g.input(dtype, data=[[0, 0], [0, -1]], q=q)])


@case(op=["SOFTMAX", "LOG_SOFTMAX", "L2_NORMALIZATION"], seeds=1)
def empty_rows(g, op):
    g.op(op, [g.input("float32", [3, 0])])
    g.expect(np.zeros([3, 0]))


@case(op=["SOFTMAX", "LOG_SOFTMAX", "L2_NORMALIZATION"], seeds=1)
def rows_of_a_scalar(g, op):
    g.op(op, [g.input("float32", [])])
    g.rejects("at least one axis")
