"""Activations and the other functions of one input."""

import math

import numpy as np

from conformance import QUANTIZED, Quant, case
from conformance.dtypes import limits

HALVES = ["float16", "bfloat16"]
INF, NAN = math.inf, math.nan
CLAMPS = {"RELU": (0, INF), "RELU6": (0, 6), "RELU_0_TO_1": (0, 1), "RELU_N1_TO_1": (-1, 1)}
FUNCTIONS = {
    **{op: lambda x, bounds=bounds: np.clip(x, *bounds) for op, bounds in CLAMPS.items()},
    "LEAKY_RELU": lambda x: np.where(x > 0, x, x / 4),
    "ELU": lambda x: np.where(x < 0, np.expm1(x), x),
    "GELU": lambda x: x / 2 * np.vectorize(math.erfc, otypes=[float])(-x / math.sqrt(2)),
    "HARD_SWISH": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "LOGISTIC": lambda x: 1 / (1 + np.exp(-x)),
    "TANH": np.tanh,
    "ABS": np.abs,
    "NEG": np.negative,
    "SIGN": np.sign,
    "CEIL": np.ceil,
    "FLOOR": np.floor,
    "ROUND": np.rint,
    "EXP": np.exp,
    "LOG": np.log,
    "SQRT": np.sqrt,
    "RSQRT": lambda x: 1 / np.sqrt(x),
    "SQUARE": np.square,
    "SIN": np.sin,
    "COS": np.cos,
}
POSITIVE_DOMAIN = ["LOG", "SQRT", "RSQRT"]
NOT_IN_REFERENCE_RESOLVER = ["ELU", "CEIL", "ROUND"]


def apply(g, op, x, output=None):
    """Adds the node that FUNCTIONS[op] describes."""
    return g.op(op, [x], output, **({"alpha": 0.25} if op == "LEAKY_RELU" else {}))


def every_value(g, dtype, low=None, **quantization):
    least, greatest = limits(dtype)
    return g.input(
        dtype, data=np.arange(least if low is None else low, greatest + 1), **quantization
    )


def any_span(g):
    size = 2 ** g.uniform(-2, 4)
    return -size * g.uniform(0.1, 1), size * g.uniform(0.1, 1)


@case(op=list(FUNCTIONS), seeds=2)
def floats(g, op):
    g.oracle = "tf-builtin" if op in NOT_IN_REFERENCE_RESOLVER else "tf"
    low = 0.01 if op in POSITIVE_DOMAIN else -8
    apply(g, op, g.input("float32", g.shape((0, 8), high=3), low=low, high=8))


@case(op=list(FUNCTIONS), dtype=HALVES, seeds=1)
def halves(g, op, dtype):
    x = g.input(dtype, [3, 20], low=0.01 if op in POSITIVE_DOMAIN else -8, high=8)
    apply(g, op, x)
    g.expect(FUNCTIONS[op](x.real))


@case(op=list(FUNCTIONS), seeds=1)
def special_floats(g, op):
    """NaN propagates and infinities give their limits, in every lane and in the tail."""
    x = g.input("float32", data=np.resize([NAN, INF, -INF, 0, -0.0, 0.5, -2.5], 7 * 19))
    apply(g, op, x)
    with np.errstate(all="ignore"):
        g.expect(FUNCTIONS[op](x.real))


@case(op=["RELU", "LOGISTIC", "HARD_SWISH"], dtype=["float32", "qint8"], seeds=1)
def empty(g, op, dtype):
    apply(g, op, g.input(dtype, [2, 0, 3]))
    g.expect(np.zeros([2, 0, 3]))


@case(op=list(CLAMPS), dtype=["qint8", "quint8"])
def byte_clamps(g, op, dtype):
    g.op(op, [every_value(g, dtype, span=any_span(g))], g.result(dtype, span=any_span(g)))


@case(op=["RELU", "RELU6"], seeds=2)
def int16_clamps(g, op):
    g.op(op, [every_value(g, "qint16", span=any_span(g))], g.result("qint16", span=any_span(g)))


@case(dtype=QUANTIZED)
def leaky_relu(g, dtype):
    x = every_value(g, dtype, span=any_span(g))
    g.op("LEAKY_RELU", [x], g.result(dtype, span=any_span(g)), alpha=g.uniform(-0.5, 1.5))


@case(seeds=1)
def leaky_relu_rescales_both_sides(g):
    x = g.input("uint8", data=[88, 120, 128, 138], q=Quant(0.1, 128))
    g.op("LEAKY_RELU", [x], g.result("uint8", q=Quant(0.05, 128)), alpha=0.25)
    g.expect([108, 124, 128, 148])


@case(dtype=["qint8", "quint8"], seeds=12)
def hard_swish(g, dtype):
    low, high = any_span(g)
    output = g.result(dtype, span=(-0.375, high * g.uniform(0.5, 2)))
    g.op("HARD_SWISH", [every_value(g, dtype, span=(low, high))], output)


@case(seeds=1)
def hard_swish_with_a_far_finer_output(g):  # Upstream refuses it.
    x = every_value(g, "int8", q=Quant(0.5))
    y = g.op("HARD_SWISH", [x], g.result("int8", q=Quant(0.003)))
    g.expect(y.quantize(FUNCTIONS["HARD_SWISH"](x.real)))


@case(op=["LOGISTIC", "TANH"], dtype=["qint8", "quint8"], seeds=8)
def byte_sigmoids(g, op, dtype):
    least, _ = limits(dtype)
    q = Quant(1 / 256, least) if op == "LOGISTIC" else Quant(1 / 128, least + 128)
    g.op(op, [every_value(g, dtype, span=any_span(g))], g.result(dtype, q=q))


@case(op=["LOGISTIC", "TANH"], scale=[None, 2**-12, 2**-11, 8 / 32767, 16 / 32767], seeds=2)
def int16_sigmoids(g, op, scale):
    x = every_value(g, "int16", q=Quant(scale or 2 ** g.uniform(-17, -8)))
    g.op(op, [x], g.result("int16", q=Quant(2**-15)))


@case(op=["LOGISTIC", "TANH"], seeds=1)
def int16_sigmoids_of_a_coarse_input(g, op):  # Upstream overflows.
    x = g.input("int16", data=[-32768, -9000, -1, 0, 1, 9000, 32767], q=Quant(50.0))
    g.op(op, [x], g.result("int16", q=Quant(2**-15)))
    low, middle = (1, 16384) if op == "LOGISTIC" else (-32767, 0)
    g.expect([low] * 3 + [middle] + [32767] * 3)


@case(
    form=[
        ("ABS", "qint8", "tf"),
        ("ABS", "qint16", "tf"),
        ("ELU", "qint8", "tf-builtin"),
        ("EXP", "qint8", "tf"),
        ("EXP", "qint16", "tf"),
        ("LOG", "qint8", "tf"),
        ("LOG", "qint16", "tf"),
    ]
)
def quantized_functions(g, form):
    op, dtype, g.oracle = form
    output = g.result(dtype, span=(-g.uniform(3, 8), g.uniform(3, 30)))
    g.op(op, [every_value(g, dtype)], output)


@case(dtype=["float32", "qint8", "quint8"], approximate=[False, True])
def gelu(g, dtype, approximate):
    x = g.input(dtype, [1000], low=-9, high=9) if dtype == "float32" else every_value(g, dtype)
    g.op("GELU", [x], g.result(dtype), approximate=approximate)


@case(op=["GELU", "ELU", "HARD_SWISH", "RELU_0_TO_1", "RELU_N1_TO_1"], seeds=2)
def int16_functions_follow_the_real_ones(g, op):
    x = every_value(g, "qint16")
    y = g.op(op, [x], g.result("qint16", span=(-40, 40)))
    g.expect(y.quantize(FUNCTIONS[op](x.real)))
    g.steps = 2


@case(
    form=[
        ("RSQRT", "qint8", "tf"),
        ("RSQRT", "qint16", "tf"),
        ("SQRT", "qint8", "litert"),
        ("SQRT", "qint16", "litert"),
    ]
)
def quantized_roots(g, form):
    op, dtype, g.oracle = form
    q = g.quant(dtype, (g.choice(0, -1), 2 ** g.uniform(-3, 6)))
    x = every_value(g, dtype, low=q.zero_point, q=q)
    g.op(op, [x], g.result(dtype, span=(0, g.uniform(2, 20))))


@case(op=["SQRT", "RSQRT"], dtype=["int8", "int16"], seeds=1)
def quantized_root_of_a_negative(g, op, dtype):
    g.op(op, [g.input(dtype, data=[4, -1], q=Quant(0.5))])
    g.rejects("element 1 of the input is negative")


@case(dtype=["int8", "int16"], seeds=1)
def quantized_exp_saturates(g, dtype):  # Upstream's int16 table falls short.
    _, greatest = limits(dtype)
    g.op("EXP", [g.input(dtype, data=[-greatest, greatest], q=Quant(1.0))])
    g.expect([0, greatest])


@case(dtype=["qint8", "qint16"], seeds=2)
def quantized_neg(g, dtype):  # Upstream negates the stored value, whatever the zero point.
    x = every_value(g, dtype)
    g.expect(g.op("NEG", [x]).quantize(-x.real))


@case(op=["ABS", "NEG"], dtype=["int8", "int16", "int32", "int64"], seeds=1)
def integers_wrap(g, op, dtype):
    x = g.input(dtype, data=[*limits(dtype), *g.values(dtype, [40])])
    g.op(op, [x])
    g.expect(FUNCTIONS[op](x.data))


@case(dtype=["float64", "int32"], seeds=2)
def sign(g, dtype):
    g.op("SIGN", [g.input(dtype, g.shape(), low=-2, high=2)])


@case(seeds=2)
def logical_not(g):
    g.op("LOGICAL_NOT", [g.input("bool", g.shape((0, 5)))])


@case(
    op=["REAL", "IMAG", "COMPLEX_ABS"],
    types=[("complex64", "float32"), ("complex128", "float64")],
    seeds=2,
)
def complex_parts(g, op, types):
    g.op(op, [g.input(types[0], g.shape((0, 4)))], g.result(types[1]))


@case(seeds=1)
def output_of_another_type(g):
    g.op("RELU", [g.input("float32", [4])], g.result("qint8"))
    g.rejects("the output must be float32, not int8")


@case(op=["RELU", "LOGISTIC", "HARD_SWISH", "RSQRT"], seeds=1)
def missing_scale(g, op):
    g.op(op, [g.input("int8", [4])], g.result("qint8"))
    g.rejects("must have one scale")


@case(seeds=1)
def int16_sigmoid_with_another_output_scale(g):
    g.op("TANH", [g.input("qint16", [4])], g.result("int16", q=Quant(0.001)))
    g.rejects("must have scale 1/32768")
