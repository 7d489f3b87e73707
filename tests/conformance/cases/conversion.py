"""CAST, BITCAST and the quantization operators."""

import math

import numpy as np

from conformance import FLOAT8, INTEGERS, QUANTIZED, SUB_BYTE, WHOLE_BYTE, Blockwise, Quant, case
from conformance.dtypes import array, limits, numpy_type

INF, NAN = math.inf, math.nan


def per_channel(g, dtype, shape):
    axis = g.int(0, len(shape) - 1)
    least, greatest = limits(dtype)
    zero_points = g.ints(shape[axis], least // 2, greatest // 2)
    return Quant(g.rng.uniform(1, 4, shape[axis]) / (greatest - least), zero_points, axis)


@case(dtype=WHOLE_BYTE, seeds=1)
def cast_to_every_type(g, dtype):
    x = g.input(dtype, [3, 50], low=0, high=100)
    for target in WHOLE_BYTE:
        g.op("CAST", [x], g.result(target))
    real = x.data.real if dtype.startswith("complex") else x.real
    g.expect(*(x.data if "complex" in dtype and "complex" in to else real for to in WHOLE_BYTE))


@case(dtype=["float32", "int64", "uint8", "int16", "bool", "complex64"], seeds=2)
def cast_like_upstream(g, dtype):
    x = g.input(dtype, g.shape((0, 4)), low=0 if dtype == "uint8" else -100, high=100)
    for target in ["float32", "float16", "int8", "int32", "int64", "bool", "complex64"]:
        g.op("CAST", [x], g.result(target))


@case(dtype=INTEGERS, seeds=1)
def cast_wraps_integers(g, dtype):
    x = g.input(dtype, data=[*limits(dtype), *g.ints(30, *limits(dtype))])
    targets = [*INTEGERS, "float32", "float64", "bool"]
    for target in targets:
        g.op("CAST", [x], g.result(target))
    g.expect(*(x.data.astype(target) for target in targets))
    g.tolerance = 0


@case(dtype=INTEGERS, seeds=1)
def cast_saturates_reals(g, dtype):
    least, greatest = limits(dtype)
    x = g.input("float32", data=[-INF, -1e30, -1.9, -0.5, 1.9, 1e30, INF, NAN])
    g.op("CAST", [x], g.result(dtype))
    g.expect([least, least, max(least, -1), 0, 1, greatest, greatest, greatest])


@case(dtype=SUB_BYTE, seeds=2)
def cast_through_sub_byte(g, dtype):
    x = g.input("float32", [g.int(1, 150)], low=-20, high=20)
    g.op("CAST", [g.op("CAST", [x], g.result(dtype))], g.result("float32"))
    g.expect(np.trunc(np.clip(x.data, *limits(dtype))))


@case(op=["CAST", "DEQUANTIZE"], dtype=["float16", "bfloat16", *FLOAT8], seeds=1)
def widen_every_small_float(g, op, dtype):
    size = numpy_type(dtype).itemsize
    x = g.input(dtype, data=np.arange(256**size).astype(f"u{size}").view(numpy_type(dtype)))
    g.op(op, [x], g.result("float32"))
    g.expect(x.data.astype(np.float32))
    g.tolerance = 0


@case(dtype=FLOAT8, seeds=1)
def round_to_float8(g, dtype):
    x = g.input("float16", data=np.arange(2**16).astype(np.uint16).view(np.float16))
    narrow = g.op("CAST", [x], g.result(dtype))
    g.op("CAST", [narrow], g.result("float32"))
    with np.errstate(all="ignore"):
        g.expect(array(dtype, x.data.astype(np.float32)).astype(np.float32))
    g.tolerance = 0


@case(dtype=[each for each in WHOLE_BYTE if each != "bool"], seeds=1)
def bitcast_to_bytes_and_back(g, dtype):
    x = g.input(dtype, g.shape((0, 3)))
    raw = g.op("BITCAST", [x], g.result("uint8"))
    g.outputs = [raw, g.op("BITCAST", [raw], g.like(x))]
    last = [x.data.itemsize] if x.data.itemsize > 1 else []
    g.expect(np.frombuffer(x.data.tobytes(), np.uint8).reshape(x.shape + last), x.data)


@case(seeds=1)
def bitcast_of_bools(g):
    g.op("BITCAST", [g.input("bool", [9])], g.result("int8"))


@case(shape=[(), (2, 3)], seeds=1)
def bitcast_of_too_few_bytes(g, shape):
    g.op("BITCAST", [g.input("uint8", shape)], g.result("float32"))
    g.rejects("the last extent of input .* must be 4")


@case(dtype=QUANTIZED, channels=[False, True])
def quantize(g, dtype, channels):
    shape = g.shape(low=2, high=6)
    q = per_channel(g, dtype, shape) if channels else None
    g.op("QUANTIZE", [g.input("float32", shape, low=-5, high=5)], g.result(dtype, shape, q=q))


@case(dtype=QUANTIZED, oracle="litert", seeds=2)
def quantize_float16(g, dtype):
    g.op("QUANTIZE", [g.input("float16", [200], low=-5, high=5)], g.result(dtype))


@case(types=[("float32", "float16"), ("float16", "float32")], oracle="litert-xnnpack", seeds=1)
def quantize_between_floats(g, types):
    g.op("QUANTIZE", [g.input(types[0], [50])], g.result(types[1]))
    g.tolerance = 0


@case(dtype=["int8", "uint8", "int16"], seeds=1)
def quantize_ties_and_extremes(g, dtype):
    least, greatest = limits(dtype)
    under_half = np.nextafter(np.float32(0.5), 0)
    values = [0.5, -0.5, 2.5, -2.5, under_half, -under_half, 1e20, -1e20, INF, -INF, NAN]
    x = g.input("float32", data=np.tile(values, 7))
    g.op("QUANTIZE", [x], g.result(dtype, q=Quant(1.0, 10)))
    g.expect(np.tile([11, 9, 13, 7, 10, 10, greatest, least, greatest, least, 10], 7))


@case(dtype=["int4", "uint4"], oracle="litert", seeds=2)
def quantize_to_nibbles(g, dtype):
    packed = g.result(dtype, q=Quant(0.2, g.int(0, 7)))
    g.op("QUANTIZE", [g.input("float32", g.shape())], packed)
    g.op("DEQUANTIZE", [packed], g.result("float32"))


@case(
    form=[
        *((a, b, "tf") for a in ["qint8", "quint8"] for b in ["qint8", "quint8"]),
        *(("qint16", b, "tf") for b in ["qint8", "qint16", "qint32"]),
        *(("qint32", b, "tf") for b in ["qint8", "qint16"]),
        *((a, "qint16", "litert") for a in ["qint8", "quint8"]),
    ]
)
def requantize(g, form):
    source, target, g.oracle = form
    g.op("QUANTIZE", [g.input(source, [700])], g.result(target))


@case(seeds=1)
def requantize_saturates(g):
    x = g.input("int32", data=[-(2**31), -1, 1, 2**31 - 1], q=Quant(1.0, 0))
    g.op("QUANTIZE", [x], g.result("int8", q=Quant(1 / 64, 3)))
    g.expect([-128, -61, 67, 127])


@case(dtype=[*QUANTIZED, *(f"q{each}" for each in SUB_BYTE)], channels=[False, True], seeds=2)
def dequantize(g, dtype, channels):
    shape = g.shape(low=2)
    make = g.operand if dtype in QUANTIZED else g.const
    x = make(dtype, shape, q=per_channel(g, dtype, shape) if channels else None)
    g.op("DEQUANTIZE", [x], g.result("float32"))
    g.expect(x.real)
    g.tolerance = 0


@case(dtype=QUANTIZED, channels=[False, True], seeds=2)
def dequantize_to_float16(g, dtype, channels):
    shape = g.shape(low=2)
    x = g.operand(dtype, shape, q=per_channel(g, dtype, shape) if channels else None)
    g.op("DEQUANTIZE", [x], g.result("float16"))
    g.expect(x.real.astype(np.float32))
    g.tolerance = 0


@case(dtype=["int8", "uint8", "int16", *SUB_BYTE], oracle="litert")
def dequantize_blocks(g, dtype):
    shape = g.shape(high=9)
    make = g.const if dtype in SUB_BYTE else g.operand
    g.op("DEQUANTIZE", [make(dtype, shape, q=g.blocks(dtype, shape))], g.result("float32"))
    g.tolerance = 0


@case(seeds=1)
def resized_past_its_blocks(g):
    q = Blockwise(g.const("float32", [2, 2]), [1, 2])
    x = g.input("int8", runs=[np.ones([2, 4]), np.ones([9, 4])], q=q)
    g.op("DEQUANTIZE", [x], g.result("float32"))
    g.rejects(r"does not broadcast to the \[9, 2\] blocks")


@case(dtype=["float16", *QUANTIZED], seeds=2)
def dequantize_like_upstream(g, dtype):
    g.op("DEQUANTIZE", [g.operand(dtype, g.shape((0, 5)))], g.result("float32"))
    g.tolerance = 0


@case(seeds=1)
def fewer_scales_than_channels(g):
    g.op("DEQUANTIZE", [g.input("int8", [2, 3], q=Quant([1, 2], 0, 1))], g.result("float32"))
    g.rejects("2 scales")


@case(seeds=1)
def quantize_with_a_zero_scale(g):
    g.op("QUANTIZE", [g.input("float32", [2])], g.result("int8", q=Quant(0.0)))
    g.rejects("must be positive and finite")


@case(seeds=8)
def fake_quant(g):
    low = g.uniform(-3, 0.5)
    options = {"min": low, "max": low + g.uniform(0.2, 4), "num_bits": g.int(2, 16)}
    g.op("FAKE_QUANT", [g.input("float32", [200], low=-4, high=4)], **options)
    g.tolerance = 0


@case(seeds=1)
def fake_quant_with_a_narrow_range(g):  # Upstream refuses it.
    x = g.input("float32", data=[-9, -1.2, 0.4, 2.7, 9])
    g.op("FAKE_QUANT", [x], min=-3.0, max=3.0, num_bits=3, narrow_range=True)
    g.expect([-3, -1, 0, 3, 3])


@case(seeds=1)
def fake_quant_of_an_empty_range(g):
    g.op("FAKE_QUANT", [g.input("float32", [2])], min=1.0, max=1.0, num_bits=8)
    g.rejects("must bound at least two levels")


@case(dtype=["float16", *QUANTIZED], seeds=2)
def numeric_verify(g, dtype):
    shape = g.shape()
    operands = [g.input(dtype, shape), g.input("float32", shape)]
    options = {"tolerance": 5.0, "log_if_failed": False}
    g.op("NumericVerify", operands, g.result("float32"), custom=options)


@case(seeds=1)
def numeric_verify_past_its_tolerance(g):
    operands = [g.input("int8", data=[2, 4], q=Quant(0.5)), g.input("float32", data=[1.4, 2.6])]
    options = {"tolerance": 1.0, "log_if_failed": True}
    g.op("NumericVerify", operands, g.result("float32"), custom=options)
    g.rejects("element 1 is 2, more than 0.5 from its reference")
