"""The harness must notice faults. Upstream's runtimes stand in for the backends here."""

import os

import numpy as np
import pytest

from conformance import FLOAT8, WHOLE_BYTE, Blockwise, Quant
from conformance.compare import difference
from conformance.runtimes import ORACLES, Refusal
from conformance.trial import Trial


def fault(g, backend="litert"):
    g.finish()
    return g.fault([ORACLES[backend]])


def test_agreement_passes_and_a_wrong_value_fails():
    for expected, verdict in ([-1, -2], None), ([-1, 2], "[1] is -2, expected 2"):
        g = Trial(0)
        g.op("NEG", [g.input("int32", data=[1, 2])])
        g.expect(expected)
        found = fault(g)
        assert verdict in found if verdict else found is None


def test_a_refusing_oracle_fails():
    g = Trial(0)
    g.op("NoSuchOperator", [g.input("float32", [2])], custom={"size": 1})
    assert fault(g).startswith("the oracle tf refused")


@pytest.mark.parametrize(
    ("index", "pattern", "passes"), [(5, "bounds", True), (5, "other", False), (1, "bounds", False)]
)
def test_a_rejection_needs_its_message(index, pattern, passes):
    g = Trial(0)
    g.op("GATHER", [g.input("float32", [2]), g.input("int32", data=[index])])
    g.rejects(pattern)
    assert (fault(g) is None) == passes


def test_a_false_property_fails():
    g = Trial(0)
    g.op("ABS", [g.input("float32", [9])])
    g.verify(lambda y: y < 0)
    assert "g.verify" in fault(g)


def abort(_):
    os.abort()


def answer(_):
    return 42


def test_a_crash_is_a_result():
    assert ORACLES["tf"](abort) == Refusal("SIGABRT", crashed=True)
    assert ORACLES["tf"](answer) == 42


@pytest.mark.parametrize(
    ("got", "want"),
    [
        ([1.0001], [1.0]),
        ([np.nan], [1.0]),
        ([0.0], [np.nan]),
        ([3e38], [np.inf]),
        ([1e30, 1.1], [1e30, 1.0]),
        ([[1.0]], [1.0]),
    ],
)
def test_floats_that_differ(got, want):
    assert difference(np.float32(got), np.float32(want))
    assert not difference(np.float32(want), np.float32(want))


@pytest.mark.parametrize("dtype", [*WHOLE_BYTE, "string"])
@pytest.mark.parametrize("shape", [[], [0, 2], [2, 3]], ids=str)
def test_values_cross_the_file_and_the_api(dtype, shape):
    g = Trial(0)
    g.outputs = [g.input(dtype, shape), g.const(dtype, [3])]
    g.expect(*(tensor.data for tensor in g.outputs))
    assert fault(g, "litert" if dtype in FLOAT8 else "tf") is None


@pytest.mark.parametrize("dtype", ["int4", "int2"])
def test_sub_byte_constants(dtype):
    g = Trial(0)
    x = g.const(dtype, [7], q=Quant(0.5))
    g.op("DEQUANTIZE", [x], g.result("float32"))
    g.expect(x.real)
    assert fault(g) is None


def test_blockwise_constants():
    g = Trial(0)
    scales = g.const("float16", [2, 2], low=0.5, high=1)
    table = g.const("int4", [2, 64], q=Blockwise(scales, 32))
    g.op("EMBEDDING_LOOKUP", [g.input("int32", data=[0, 1]), table], g.result("float32"))
    g.expect(table.data * np.repeat(scales.real, 32, axis=1))
    assert fault(g) is None


def test_subgraphs_and_resized_inputs():
    g = Trial(0)
    branches = [g.subgraph(), g.subgraph()]
    for branch, op in zip(branches, ["NEG", "SQUARE"]):
        branch.outputs = [branch.op(op, [branch.input("float32", [1])])]
    x = g.input("float32", runs=[[3], [2, 4]])
    condition = g.input("bool", runs=[True, False])
    then, otherwise = branches
    g.op("IF", [condition, x], g.like(x), then_subgraph_index=then, else_subgraph_index=otherwise)
    g.expect([-3])
    g.expect([4, 16])
    assert fault(g) is None
    assert "IF(t1, t0, then_subgraph_index=subgraph 1" in g.listing()
