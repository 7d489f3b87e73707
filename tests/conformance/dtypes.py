"""Element types by name. A leading q, as in "qint8", asks for random quantization."""

import ml_dtypes
import numpy as np

FLOATS = ["float32", "float16", "bfloat16", "float64"]
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOAT8 = ["float8_e4m3fn", "float8_e5m2"]
WHOLE_BYTE = [*FLOATS, *INTEGERS, "bool", "complex64", "complex128", *FLOAT8]
SUB_BYTE = ["int4", "uint4", "int2"]
QUANTIZED = ["qint8", "quint8", "qint16"]

SUB_BYTE_BITS = {"int4": 4, "uint4": 4, "int2": 2}
_STORAGE = {
    "int4": np.int8,
    "uint4": np.uint8,
    "int2": np.int8,
    "bfloat16": ml_dtypes.bfloat16,
    "float8_e4m3fn": ml_dtypes.float8_e4m3fn,
    "float8_e5m2": ml_dtypes.float8_e5m2,
    "string": object,
}


def stored(dtype):
    """The name without its q."""
    return dtype.removeprefix("q")


def numpy_type(dtype):
    return np.dtype(_STORAGE.get(stored(dtype), stored(dtype)))


def is_integer(dtype):
    return "int" in dtype


def limits(dtype):
    """The least and greatest value of an integer type."""
    bits = SUB_BYTE_BITS.get(stored(dtype)) or 8 * numpy_type(dtype).itemsize
    return (0, 2**bits - 1) if "uint" in dtype else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def array(dtype, values):
    """`values` as an array of the type. Strings become bytes."""
    values = np.array(values, numpy_type(dtype), order="C")
    if dtype == "string":
        values.flat = [s.encode() if isinstance(s, str) else s for s in values.flat]
    return values


def encode(dtype, values):
    """The bytes of a constant, as a model file holds them."""
    if dtype == "string":
        offsets = np.cumsum([4 * (values.size + 2), *map(len, values.flat)])
        return np.array([values.size, *offsets], "<i4").tobytes() + b"".join(values.flat)
    if bits := SUB_BYTE_BITS.get(dtype):
        each = np.unpackbits(values.astype(np.uint8).reshape(-1, 1), 1, bits, bitorder="little")
        return np.packbits(each, bitorder="little").tobytes()
    return values.tobytes()
