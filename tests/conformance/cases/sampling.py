"""The random operators. With seeds, their streams are upstream's."""

import math

import numpy as np

from conformance import case


def seeds(g):
    return {"seed": g.int(-(2**62), 2**62), "seed2": g.choice(0, g.int(1, 2**62))}


@case(op=["RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL"], invokes=3)
def seeded_floats(g, op):
    # Upstream writes past the end of an odd number of normal values.
    shape = [*g.shape((0, 3)), g.choice(2, 6) if op == "RANDOM_STANDARD_NORMAL" else g.int(1, 7)]
    g.op(op, [g.operand("int32", data=shape)], g.result("float32"), **seeds(g))


@case(op=["RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL"], seeds=1)
def unseeded_nodes_differ(g, op):
    shape = g.const("int32", data=[20001])
    for _ in range(2):
        g.op(op, [shape], g.result("float32"))
    mean, deviation = (0.5, 12**-0.5) if op == "RANDOM_UNIFORM" else (0, 1)
    # Each bound is over eight standard errors.
    g.verify(
        lambda a, b: [
            abs(a.mean() - mean) < 0.06,
            abs(a.std() - deviation) < 0.06,
            abs(np.corrcoef(a, b)[0, 1]) < 0.06,
        ]
    )


@case(dtype=["int32", "int64"], invokes=3)
def multinomial(g, dtype):
    logits = g.input("float32", [g.int(1, 4), g.int(2, 30)])
    logits.data[0, 0] = -math.inf
    g.op(
        "MULTINOMIAL", [logits, g.operand("int32", data=g.int(1, 21))], g.result(dtype), **seeds(g)
    )


@case(seeds=1)
def multinomial_of_no_possible_class(g):  # Upstream gives a class that does not exist.
    logits = g.input("float32", data=[[0, 1], [-math.inf, math.nan]])
    g.op("MULTINOMIAL", [logits, g.const("int32", data=2)], g.result("int32"), seed=1)
    g.rejects("row 1 has no finite logit")


@case(seeds=1)
def negative_extent(g):
    g.op("RANDOM_UNIFORM", [g.input("int32", data=[2, -1])], g.result("float32"))
    g.rejects("must be from 0")
