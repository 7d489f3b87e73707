"""Arithmetic, comparison, logic and selection, with broadcasting."""

import math

import numpy as np

from conformance import FLOATS, INTEGERS, QUANTIZED, WHOLE_BYTE, Quant, case
from conformance.dtypes import limits

HALVES = ["float16", "bfloat16"]
SIGNED = ["int8", "int16", "int32", "int64"]
INF, NAN = math.inf, math.nan
ARITHMETIC = {
    "ADD": np.add,
    "SUB": np.subtract,
    "MUL": np.multiply,
    "DIV": np.divide,
    "SQUARED_DIFFERENCE": lambda a, b: np.square(a - b),
    "PRELU": lambda a, b: np.where(a >= 0, a, a * b),
    "MAXIMUM": np.maximum,
    "MINIMUM": np.minimum,
    "FLOOR_DIV": np.floor_divide,
    "FLOOR_MOD": np.mod,
    "POW": np.power,
    "ATAN2": np.arctan2,
}
COMPARISONS = {
    "EQUAL": np.equal,
    "NOT_EQUAL": np.not_equal,
    "LESS": np.less,
    "LESS_EQUAL": np.less_equal,
    "GREATER": np.greater,
    "GREATER_EQUAL": np.greater_equal,
}
ON_STORED_VALUES = {
    "MAXIMUM": np.maximum,
    "MINIMUM": np.minimum,
    "STABLEHLO_MAXIMUM": np.maximum,
    "STABLEHLO_MINIMUM": np.minimum,
    "STABLEHLO_ADD": np.add,
    "STABLEHLO_MULTIPLY": np.multiply,
}


def pair(g, dtype, rank=(0, 4), **values):
    """Two operands that broadcast, of which at most one is a constant."""
    makers = g.choice((g.input, g.operand), (g.operand, g.input))
    shapes = g.broadcast_shapes(rank, high=3 if rank[1] > 4 else 6)
    return [make(dtype, shape, **values) for make, shape in zip(makers, shapes)]


def table(g, dtype, rows, columns=None, **keywords):
    """Two operands that broadcast to every pairing of the values."""
    return [
        g.input(dtype, data=[[value] for value in rows], **keywords),
        g.input(dtype, data=rows if columns is None else columns, **keywords),
    ]


def spread(g, dtype):
    """Both ends of an integer type, and values between."""
    least, greatest = limits(dtype)
    return [least, greatest, *g.ints(62, least, greatest)]


def without_zeros(tensor):
    zero = tensor.q.zero_point if tensor.q else 0
    tensor.data[tensor.data == zero] = zero - 1 if zero > 0 else zero + 1
    return tensor


@case(op=["ADD", "SUB", "MUL"], dtype=["float32", "int32", "int64", *QUANTIZED], seeds=6)
def arithmetic(g, op, dtype):
    g.op(op, pair(g, dtype, (0, 5)), g.result(dtype), activation=g.activation())


@case(op=["ADD", "SUB", "MUL"], dtype=QUANTIZED)
def quantized_arithmetic_rounds_alike(g, op, dtype):
    g.op(op, table(g, dtype, spread(g, dtype)), g.result(dtype, span=(-6, 7)))


@case(form=[("ADD", "int16"), ("MUL", "int16"), ("MUL", "uint32"), ("MUL", "complex64")])
def arithmetic_on_further_types(g, form):
    op, dtype = form
    g.op(op, pair(g, dtype, high=100, low=0 if dtype == "uint32" else -100))


@case(op=["ADD", "SUB"], seeds=1)
def result_declared_as_float32(g, op):
    x = g.input("quint8", [2, 9])
    g.op(op, [g.op(op, [x, x], g.result("float32", q=x.q)), x], g.like(x))


@case(op=["ADD", "SUB", "MUL"], dtype=["int16", "int32", "int64"], seeds=1)
def integers_wrap(g, op, dtype):
    a, b = table(g, dtype, spread(g, dtype))
    g.op(op, [a, b])
    g.expect(ARITHMETIC[op](a.data, b.data))


@case(op=["ADD", "SUB"], shifts=[False, True], seeds=6)
def int16_with_power_of_two_scales(g, op, shifts):
    scales = [2.0**-12, 2.0 ** -g.int(12, 18)]
    operands = [g.input("int16", [500], q=Quant(scales[i])) for i in g.permutation(2)]
    output = g.result("int16", q=Quant(2.0**-12))
    g.op(op, operands, output, activation=g.activation(), pot_scale_int16=shifts)


@case(op=["ADD", "SUB"], seeds=1)
def int16_with_a_coarser_power_of_two_output(g, op):  # Upstream refuses it.
    a, b = table(g, "int16", [-32768, -6, 0, 10, 32766], q=Quant(2.0**-10))
    y = g.op(op, [a, b], g.result("int16", q=Quant(2.0**-9)), pot_scale_int16=True)
    g.expect(y.quantize(ARITHMETIC[op](a.real, b.real)))


@case(dtype=["int8", "uint8"], seeds=2)
def int16_product_as_bytes(g, dtype):
    operands = [g.input("int16", [4000], q=Quant(2.0**-15)) for _ in range(2)]
    g.op("MUL", operands, g.result(dtype, q=Quant(2.0**-7, limits(dtype)[0] + 128)))


@case(op=list(ARITHMETIC), dtype=["float32", *HALVES], seeds=2)
def reals_up_to_rank_8(g, op, dtype):
    a, b = pair(g, dtype, (0, 8), low=0.1 if op == "POW" else -2)
    g.op(op, [a, without_zeros(b)])
    g.expect(ARITHMETIC[op](a.real, b.real))


@case(op=["ADD", "SUB", "MUL", "DIV", "MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE", "POW"], seeds=1)
def special_floats(g, op):
    values = [NAN, INF, -INF, 0, 2, -1.5]
    a, b = table(g, "float32", values, np.resize(values, 37))
    g.op(op, [a, b])
    with np.errstate(all="ignore"):
        g.expect(ARITHMETIC[op](a.real, b.real))


@case(op=["ADD", "MUL", "MAXIMUM"], dtype=["float32", "qint8"], seeds=1)
def empty(g, op, dtype):
    g.op(op, [g.input(dtype, [2, 0, 1]), g.input(dtype, [1, 3])])
    g.expect(np.zeros([2, 0, 3]))


@case(dtype=["float32", "int32", "qint8"])
def squared_difference(g, dtype):
    g.op("SQUARED_DIFFERENCE", pair(g, dtype), g.result(dtype, span=(0, g.uniform(2, 30))))


@case(dtype=["float32", "qint8", "quint8", "qint16"])
def prelu(g, dtype):
    shape = g.shape((1, 4), low=2, high=7)
    slopes = [g.choice(1, extent) for extent in shape[g.int(0, len(shape) - 1) :]]
    if dtype == "qint16":
        g.oracle = "litert"
    alpha = g.operand("qint8" if dtype == "qint16" else dtype, slopes, span=(-0.5, 1))
    g.op("PRELU", [g.input(dtype, shape), alpha], g.result(dtype))


@case(seeds=2)
def prelu_with_int16_slopes(g):  # Upstream reads them as int8.
    x, alpha = g.input("qint16", [30, 4]), g.const("qint16", [4], span=(-1, 1))
    y = g.op("PRELU", [x, alpha], g.result("qint16"))
    g.expect(y.quantize(ARITHMETIC["PRELU"](x.real, alpha.real)))
    g.steps = 1


@case(dtype=["float32", "int32"])
def div(g, dtype):
    a, b = pair(g, dtype)
    g.op("DIV", [a, without_zeros(b)], activation=g.activation())


@case(dtype=QUANTIZED)
def quantized_div(g, dtype):
    g.oracle = "tf" if dtype == "quint8" else "litert"
    # Upstream shifts by more than 31 bits where a dividend is small beside its divisor.
    least, greatest = limits(dtype)
    a = g.input(dtype, [40, 1], low=greatest - (greatest - least) // 8, span=(-4, 4))
    b = without_zeros(g.input(dtype, [30], span=(-1, 1)))
    g.op("DIV", [a, b], g.result(dtype, span=(-12, 12)), activation=g.activation())


@case(dtype=QUANTIZED, seeds=2)
def quantized_div_follows_the_real_one(g, dtype):
    a, b = table(g, dtype, spread(g, dtype))
    y = g.op("DIV", [a, without_zeros(b)], g.result(dtype, span=(-9, 9)))
    g.expect(y.quantize(a.real / b.real))
    g.steps = 1


@case(op=["FLOOR_DIV", "FLOOR_MOD"], dtype=["float32", "int8", "int16", "int32"], seeds=2)
def floor_division(g, op, dtype):
    a, b = pair(g, dtype, low=-100, high=100)
    g.op(op, [a, without_zeros(b)])


@case(op=["FLOOR_DIV", "FLOOR_MOD"], dtype=SIGNED, seeds=1)
def floor_division_at_the_ends(g, op, dtype):
    a, b = table(g, dtype, [*limits(dtype), -7, 0, 7], [*limits(dtype), -2, -1, 1, 2])
    g.op(op, [a, b])
    with np.errstate(over="ignore"):
        g.expect(ARITHMETIC[op](a.data, b.data))


@case(dtype=["int16", "int32"], seeds=1)
def lowest_integer_over_minus_one(g, dtype):
    least, greatest = limits(dtype)
    g.op("DIV", [g.input(dtype, data=[least, -7]), g.input(dtype, data=[-1, 2])])
    g.expect([greatest, -3])


@case(op=["DIV", "FLOOR_DIV", "FLOOR_MOD"], seeds=1)
def zero_divisor(g, op):
    g.op(op, [g.input("int32", [2]), g.input("int32", data=[3, 0])])
    g.rejects(f"{op}.*element 1 of the divisor is zero")


@case(seeds=1)
def float_zero_divisor(g):
    operands = [g.input("float32", data=[3, -3, 0]), g.input("float32", data=0)]
    g.op("FLOOR_DIV", operands)
    g.op("FLOOR_MOD", operands)
    g.expect([INF, -INF, NAN], [NAN] * 3)


@case(seeds=1)
def quantized_zero_divisor(g):
    g.op("DIV", [g.input("qint8", [2]), g.input("int8", data=[0, 5], q=Quant(0.1, 5))])
    g.rejects("element 1 of the divisor is zero")


@case(seeds=1)
def integer_powers(g):
    a, b = table(g, "int32", [-7, -1, 0, 1, 2, 3], [0, 1, 2, 5, 31, 2**31 - 1])
    g.op("POW", [a, b])
    g.expect(np.power(a.data, b.data))


@case(seeds=1)
def negative_integer_power(g):
    g.op("POW", [g.input("int32", [2]), g.input("int32", data=[1, -2])])
    g.rejects("negative power -2")


@case(dtype=["float32", "float64"], seeds=2)
def atan2(g, dtype):
    shape = g.shape()
    g.op("ATAN2", [g.input(dtype, shape), g.input(dtype, shape)])


@case(op=["MAXIMUM", "MINIMUM"], dtype=QUANTIZED, seeds=2)
def quantized_extremes(g, op, dtype):
    g.op(op, pair(g, dtype, q=g.quant(dtype)))


@case(op=list(ON_STORED_VALUES), dtype=[*FLOATS, *INTEGERS, "bool"], seeds=1)
def stored_values(g, op, dtype):
    a, b = table(g, dtype, spread(g, dtype)) if dtype in INTEGERS else pair(g, dtype, (2, 4))
    g.op(op, [a, b])
    g.expect(ON_STORED_VALUES[op](a.data, b.data))


@case(dtype=["float32", "int32"])
def add_n(g, dtype):
    shape = g.shape((0, 4))
    g.op("ADD_N", [g.input(dtype, shape), *(g.operand(dtype, shape) for _ in range(g.int(1, 4)))])


@case(op=list(COMPARISONS), dtype=["float32", *HALVES, *SIGNED, "uint8"], seeds=1)
def comparisons(g, op, dtype):
    values = [*limits(dtype), 1, 2, 3] if dtype in INTEGERS else [NAN, INF, -INF, 0, -0.0, 1.5, -2]
    a, b = table(g, dtype, values)
    g.op(op, [a, b], g.result("bool"))
    with np.errstate(invalid="ignore"):
        g.expect(COMPARISONS[op](a.data, b.data))


@case(op=list(COMPARISONS), dtype=["qint8", "quint8"], seeds=2)
def byte_comparisons(g, op, dtype):
    operands = table(g, dtype, spread(g, dtype), span=g.choice(None, (-0.1, 0.2)))
    g.op(op, operands, g.result("bool"))


@case(op=list(COMPARISONS), form=[("int16", 2**-15, 2**-14), ("int8", 1.0, 2.0)], seeds=1)
def exact_quantized_comparisons(g, op, form):
    """Upstream ignores or blurs int16 scales, and fails on 8-bit ones of 1 and up."""
    dtype, *scales = form
    a, b = table(g, dtype, range(-6, 7))
    a.q, b.q = map(Quant, scales)
    g.op(op, [a, b], g.result("bool"))
    g.expect(COMPARISONS[op](a.real, b.real))


@case(op=["EQUAL", "NOT_EQUAL"], dtype=["bool", "string"])
def equality(g, op, dtype):
    g.op(op, pair(g, dtype), g.result("bool"))


@case(op=["LOGICAL_AND", "LOGICAL_OR"])
def logic(g, op):
    g.op(op, pair(g, "bool"))


@case(seeds=1)
def any_byte_but_zero_is_true(g):
    def truths(values):
        return g.op("BITCAST", [g.input("uint8", data=values)], g.result("bool"))

    a, b = truths([2, 4, 0, 255]), truths([1, 0, 0, 128])
    for op in ["LOGICAL_AND", "LOGICAL_OR", "EQUAL"]:
        g.op("BITCAST", [g.op(op, [a, b])], g.result("uint8"))
    g.op("CAST", [a], g.result("int32"))
    g.expect([1, 0, 0, 1], [1, 1, 0, 1], [1, 0, 1, 1], [1, 1, 0, 1])


@case(op=["BITWISE_XOR", "STABLEHLO_AND"], dtype=INTEGERS, seeds=1)
def bitwise(g, op, dtype):
    a, b = table(g, dtype, spread(g, dtype))
    g.op(op, [a, b])
    g.expect(a.data ^ b.data if op == "BITWISE_XOR" else a.data & b.data)


@case(seeds=2, oracle="tf-builtin")
def bitwise_and_of_bools(g):
    g.op("STABLEHLO_AND", [g.input("bool", [20]), g.input("bool", [20])])


@case(op=["RIGHT_SHIFT", "STABLEHLO_SHIFT_LEFT"], dtype=INTEGERS, seeds=1)
def shifts(g, op, dtype):
    bits = np.iinfo(dtype).bits
    a, b = table(g, dtype, spread(g, dtype), [*limits(dtype), *range(bits + 2)])
    g.op(op, [a, b])
    counts = np.clip(b.data, 0, bits - 1)
    left = np.where(counts == b.data, a.data << counts, 0)
    g.expect(a.data >> counts if op == "RIGHT_SHIFT" else left)


@case(dtype=["float32", "int32", "bool", *QUANTIZED])
def select(g, dtype):
    shape, q = g.shape(), g.quant(dtype)
    condition = g.input("bool", g.choice(shape, shape[:1], []))
    x, y = g.operand(dtype, shape, q=q), g.input(dtype, shape, q=q)
    g.op("SELECT", [condition, x, y], g.like(x, shape))


@case(op=["SELECT", "SELECT_V2"], dtype=WHOLE_BYTE, seeds=1)
def select_every_type(g, op, dtype):
    condition, x, y = g.input("bool", [3, 5]), g.input(dtype, [3, 5]), g.operand(dtype, [3, 5])
    g.op(op, [condition, x, y], g.like(x))
    g.expect(np.where(condition.data, x.data, y.data))


@case(seeds=12)
def select_broadcasts_all_three(g):
    x, y = pair(g, "float32", (0, 8))
    full = np.broadcast_shapes(x.shape, y.shape)
    condition = g.input("bool", [g.choice(1, n) if n > 1 else g.int(1, 2) for n in full])
    g.op("SELECT_V2", [condition, x, y], g.like(x))
    g.expect(np.where(condition.data, x.data, y.data))


@case(seeds=1)
def select_with_a_condition_on_the_last_axis(g):
    x = g.input("float32", [2, 3])
    g.op("SELECT", [g.input("bool", [3]), x, x], g.like(x))
    g.rejects("must be a scalar, or match the first axis")


@case(op=["ADD", "PRELU", "MAXIMUM", "POW"], seeds=1)
def shapes_that_do_not_broadcast(g, op):
    g.op(op, [g.input("float32", [2, 3]), g.input("float32", [2])])
    g.rejects(r"shapes \[2, 3\] and \[2\] do not broadcast")


@case(op=["ADD", "MUL", "PRELU", "ADD_N", "FLOOR_MOD"], seeds=1)
def operands_of_two_types(g, op):
    g.op(op, [g.input("float32", [2]), g.input("int16", [2])])
    g.rejects("must be float32, not int16")


@case(seeds=1)
def add_n_of_two_shapes(g):
    g.op("ADD_N", [g.input("float32", [4]), g.input("float32", [1])])
    g.rejects(r"must have shape \[4\]")


@case(op=["ADD", "MUL"], seeds=1)
def asymmetric_int16(g, op):
    g.op(op, [g.input("qint16", [2]), g.input("int16", [2], q=Quant(0.1, 3))])
    g.rejects("zero point must be 0, not 3")
