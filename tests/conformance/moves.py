"""What the cases of the operators that only move elements share."""

import math

import numpy as np

from . import dtypes


class Mover:
    """Draws tensors of one type and quantization.

    With `any_shape` they have up to eight axes and may be empty, which upstream seldom allows.
    """

    def __init__(self, g, dtype, any_shape):
        self.g, self.dtype, self.any_shape = g, dtypes.stored(dtype), any_shape
        self.q = g.quant(dtype)
        self.zero = self.q.zero_point if self.q else 0
        self.smallest = 0 if any_shape else 1
        g.tolerance = 0

    def shape(self, least=0, budget=3000):
        g = self.g
        rank = g.int(least, g.choice(4, 8)) if self.any_shape else g.int(max(least, 1), 4)
        shape = [g.choice(g.int(1, 3), g.int(1, 6), g.int(1, 40)) for _ in range(rank)]
        while math.prod(shape) > budget:
            axis = g.int(0, rank - 1)
            shape[axis] = (shape[axis] + 1) // 2
        if shape and g.chance(0.1):
            shape[g.int(0, rank - 1)] = self.smallest
        return shape

    def tensor(self, shape):
        if self.dtype in dtypes.SUB_BYTE_BITS:
            return self.g.const(self.dtype, shape)
        constant = self.any_shape and self.g.chance(0.2)
        return (self.g.const if constant else self.g.input)(self.dtype, shape, q=self.q)

    def ints(self, values, wide=False):
        return self.g.operand(self.g.choice("int32", "int64") if wide else "int32", data=values)

    def signed(self, axis, tensor):
        """The axis, counted from either end."""
        return axis - self.g.choice(0, len(tensor.shape))

    def op(self, name, inputs, *expected, **options):
        """Adds a node with an output per expected value, and returns those values."""
        outputs = [self.g.result(self.dtype, q=self.q) for _ in expected]
        self.g.op(name, inputs, outputs, **options)
        if self.dtype in dtypes.SUB_BYTE_BITS:
            for output in outputs:
                self.g.op("CAST", [output], self.g.result("float32"))
        return [np.asarray(values) for values in expected]


def variants(types, column):
    """Each generator of the table, with each of the types in that column."""
    return [(generator, dtype) for generator, lists in types.items() for dtype in lists[column]]


def constant(g, values):
    return g.const("int32", data=values)


def reject(g, op, operands, options, message):
    """An operand is a tuple, the shape of a float32 input, or a list, an int32 input's values."""
    inputs = [
        g.input("float32", each) if isinstance(each, tuple) else g.input("int32", data=each)
        for each in operands
    ]
    real = any(isinstance(each, tuple) for each in operands)
    g.op(op, inputs, g.result("float32" if real else "int32"), **options)
    g.rejects(message)
