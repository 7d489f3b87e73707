"""Each Flex operator that Darter has itself, against TensorFlow's kernel of that name."""

import re
from functools import partial

import numpy as np
import pytest

from conformance.builder import Builder

from . import flex

NOWHERE = "/no/tensorflow"
UNARY = """Abs Acos Asin Asinh Atan Atanh Ceil Cos Cosh Elu Erf Erfc Exp Expm1 Floor Log1p
LogSoftmax Neg Reciprocal Relu Relu6 Round Selu Sigmoid Sign Sin Sinh Softmax Softplus Softsign
Square Tan Tanh ZerosLike"""
BINARY = "Add AddV2 Atan2 Div FloorDiv FloorMod Maximum Minimum Mul RealDiv SquaredDifference Sub"
CASES = {}


def x(g, shape=(2, 3), dtype="float32", **bounds):
    return g.input(dtype, list(shape), **bounds)


def ints(g, data):
    return g.const("int32", data=data)


def define(names, inputs, output=None, **attributes):
    for name in names.split():
        CASES[name] = lambda g, name=name: flex.op(g, name, inputs(g), output, **attributes)


define(UNARY, lambda g: [x(g, (3, 20), low=-0.99, high=0.99)])
define("Acosh Log Rsqrt Sqrt", lambda g: [x(g, low=1, high=9)])
define("Softplus Selu Relu6", lambda g: [g.input("float32", data=[-200, -20, -1, 0, 1, 20, 200])])
define(BINARY, lambda g: [x(g), x(g, [3])])
define("Pow", lambda g: [x(g, low=1, high=2), x(g)])
define("Equal NotEqual", lambda g: [x(g, [9], "int32", low=0, high=2), ints(g, 1)], "bool")
define("Greater GreaterEqual Less LessEqual", lambda g: [x(g), x(g, [1])], "bool")
define("LogicalAnd LogicalOr", lambda g: [x(g, dtype="bool"), x(g, dtype="bool")])
define("LogicalNot", lambda g: [x(g, dtype="bool")])
define("All Any", lambda g: [x(g, dtype="bool"), ints(g, [0])])
define("Max Mean Min Prod Sum", lambda g: [x(g, (2, 3, 4)), ints(g, [-1, 0])], keep_dims=True)
define("AddN", lambda g: [x(g), x(g), x(g)], N=3, T="float32")
define("BatchMatMul BatchMatMulV2", lambda g: [x(g, (2, 3, 4)), x(g, (2, 5, 4))], adj_y=True)
define("MatMul", lambda g: [x(g, (4, 3)), x(g, (4, 5))], transpose_a=True)
define("BiasAdd", lambda g: [x(g), x(g, [3])], data_format=b"NHWC")
define("Cumsum", lambda g: [x(g), ints(g, 1)], exclusive=True, reverse=True)
define("LeakyRelu", lambda g: [x(g)], alpha=0.3)
define("Range", lambda g: [g.input("int32", data=2), ints(g, 11), ints(g, 3)])
define("BroadcastTo", lambda g: [x(g), ints(g, [2, 2, 3])])
define("ConcatV2", lambda g: [x(g), x(g), ints(g, -1)], N=2, T="float32", Tidx="int32")
define("ExpandDims", lambda g: [x(g), ints(g, 1)])
define("Fill", lambda g: [ints(g, [2, 2]), x(g, ())], "float32")
define("GatherNd", lambda g: [x(g), ints(g, [[1, 2], [0, 1]])])
define("GatherV2", lambda g: [x(g), ints(g, [[2], [0]]), ints(g, 1)], batch_dims=1)
define("Pack", lambda g: [x(g), x(g)], N=2, T="float32", axis=1)
define("Pad", lambda g: [x(g), ints(g, [[1, 0], [0, 2]])])
define("PadV2", lambda g: [x(g), ints(g, [[1, 0], [0, 2]]), x(g, ())])
define("Reshape", lambda g: [x(g), ints(g, [3, -1])])
define("ReverseV2", lambda g: [x(g), ints(g, [1])])
define("SelectV2", lambda g: [x(g, [3], "bool"), x(g), x(g)], "float32")
define("Shape", lambda g: [x(g)], "int64", out_type="int64")
define("Slice", lambda g: [x(g), ints(g, [0, 1]), ints(g, [-1, 2])])
define("Tile", lambda g: [x(g), ints(g, [2, 1])])
define("Transpose", lambda g: [x(g, [2] * 7), ints(g, [6, 0, 5, 1, 4, 2, 3])])
define("Unpack", lambda g: [x(g)], ["float32"] * 3, num=3, axis=1)
define(
    "StridedSlice",
    lambda g: [x(g, (2, 3, 4)), ints(g, [0, 0, 1]), ints(g, [0, 0, 2]), ints(g, [1, 1, 1])],
    ellipsis_mask=1,
    new_axis_mask=2,
    shrink_axis_mask=4,
)
define("ArgMax ArgMin", lambda g: [x(g, (3, 9), "int32", low=0, high=3), ints(g, -1)], "int64")
define(
    "AvgPool MaxPool",
    lambda g: [x(g, (1, 5, 7, 2))],
    ksize=[1, 2, 3, 1],
    strides=[1, 1, 2, 1],
    padding=b"SAME",
)
define(
    "Conv3D",
    lambda g: [x(g, (1, 4, 6, 8, 2)), x(g, (2, 3, 2, 2, 3))],
    strides=[1, 1, 2, 3, 1],
    padding=b"VALID",
)
define("BitwiseXor RightShift", lambda g: [x(g, dtype="int32"), ints(g, [0, 3, 31])])
define("Cast", lambda g: [x(g, low=-9, high=9)], "int32", DstT="int32")
define("ComplexAbs Imag Real", lambda g: [x(g, dtype="complex64")], "float32")
define("LRN", lambda g: [x(g, (1, 2, 2, 13))], alpha=0.5)
define("RFFT2D", lambda g: [x(g, (2, 4)), ints(g, [2, 4])], "complex64")
define("ScatterNd", lambda g: [ints(g, [[1], [1]]), x(g), ints(g, [4, 3])], "float32")
define("SegmentSum", lambda g: [x(g, (3, 2)), ints(g, [1, 1, 3])])
define("TopKV2", lambda g: [x(g), ints(g, 2)], ["float32", "int32"])
define("Unique", lambda g: [x(g, [9], "int32", low=0, high=4)], ["int32", "int64"], out_idx="int64")
define(
    "UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum",
    lambda g: [x(g, (4, 2)), ints(g, [1, -1, 3, 1]), ints(g, 5)],
)
define("Where", lambda g: [x(g, (3, 4), "bool")], "int64")
define(
    "BatchToSpaceND SpaceToBatchND", lambda g: [x(g, (2, 3, 2)), ints(g, [2]), ints(g, [[1, 0]])]
)
define("Bitcast", lambda g: [x(g)], "int32", type="int32")
define("BroadcastArgs", lambda g: [g.input("int32", data=[2, 1]), ints(g, [3])])
define("DepthToSpace SpaceToDepth", lambda g: [x(g, (1, 2, 4, 8))], block_size=2)
define("MatrixDiag", lambda g: [x(g)])
define("MatrixSetDiag", lambda g: [x(g), x(g, [2])])
define("MirrorPad", lambda g: [x(g), ints(g, [[1, 0], [0, 2]])], mode=b"SYMMETRIC")
define("OneHot", lambda g: [ints(g, [2, -1]), ints(g, 3), x(g, ()), x(g, ())], "float32")
define("Rank", lambda g: [x(g)], "int32")
define("ReverseSequence", lambda g: [x(g), ints(g, [2, 3])], seq_dim=1)
define("Select", lambda g: [g.input("bool", data=[True, False]), x(g), x(g)], "float32")
define("Split", lambda g: [ints(g, 1), x(g)], ["float32"] * 3, num_split=3)
define("SplitV", lambda g: [x(g), ints(g, [1, -1]), ints(g, 1)], ["float32"] * 2, num_split=2)
define("Squeeze", lambda g: [x(g, (1, 2, 1))], squeeze_dims=[-1])


def list_op(g, name, inputs, output="variant", **attributes):
    return flex.op(g, name, inputs, output, element_dtype="float32", **attributes)


def lists(g):
    on_list = partial(list_op, g)
    row = ints(g, [3])
    items = on_list("TensorListReserve", [row, ints(g, 3)])
    items = on_list("TensorListSetItem", [items, ints(g, 1), x(g, [3])])
    items = flex.op(g, "TensorListResize", [items, ints(g, 6)])
    items = on_list("TensorListScatterIntoExistingList", [items, x(g), ints(g, [4, 0])])
    on_list("TensorListStack", [items, row], "float32")
    on_list("TensorListGather", [items, ints(g, [4, 5, 1]), row], "float32")
    flex.op(g, "TensorListElementShape", [items], "int32", shape_type="int32")
    pushed = on_list("EmptyTensorList", [row, ints(g, -1)])
    pushed = on_list("TensorListPushBack", [pushed, x(g, [3])])
    rest, _ = on_list("TensorListPopBack", [pushed, row], ["variant", "float32"])
    flex.op(g, "TensorListLength", [rest], "int32")
    rows = on_list("TensorListFromTensor", [x(g), row])
    on_list("TensorListGetItem", [rows, ints(g, 1), row], "float32")
    scattered = on_list("TensorListScatterV2", [x(g), ints(g, [2, 0]), row, ints(g, 4)])
    on_list("TensorListStack", [scattered, row], "float32")


def ragged_lists(g):
    on_list, joined = partial(list_op, g), ["float32", "int64"]
    rows, unknown = ints(g, [-1, 3]), ints(g, -1)
    pieces = on_list("TensorListSplit", [x(g, (6, 3)), rows, g.const("int64", data=[1, 0, 5])])
    on_list("TensorListConcat", [pieces], joined)
    with_gaps = on_list("TensorListScatter", [x(g, (2, 4, 3)), ints(g, [3, 1]), rows])
    both = on_list("TensorListConcatLists", [pieces, with_gaps])
    on_list("TensorListConcatV2", [both, rows, g.const("int64", data=range(7))], joined)
    on_list("TensorListConcat", [with_gaps], joined, element_shape=(4, 3))
    shapeless = on_list("TensorListScatter", [x(g, (2, 4, 3)), ints(g, [3, 1]), unknown])
    on_list("TensorListConcat", [shapeless], joined)
    on_list("TensorListConcat", [with_gaps], joined)
    on_list("TensorListConcatV2", [shapeless, unknown, g.const("int64", data=[1, 4, 2, 4])], joined)
    empty = on_list("EmptyTensorList", [unknown, unknown])
    on_list("TensorListConcat", [empty], joined, element_shape=(-1, 2))


def gradients_of_lists(g):
    on_list, row = partial(list_op, g), ints(g, [3])
    first, second = (on_list("TensorListFromTensor", [x(g), row]) for _ in range(2))
    zeros = flex.op(g, "ZerosLike", [first])
    total = flex.op(g, "AddN", [first, zeros, second], N=3, T="variant")
    longer = on_list(
        "TensorListSetItem", [total, ints(g, 3), x(g, [3])], resize_if_index_out_of_bounds=True
    )
    on_list("TensorListStack", [longer, row], "float32")


LISTS = [lists, ragged_lists, gradients_of_lists]


@pytest.mark.parametrize(
    "case", [*CASES.values(), *LISTS], ids=[*CASES, *(each.__name__ for each in LISTS)]
)
def test_it_needs_no_tensorflow_and_gives_its_results(case):
    case(g := Builder(1))
    theirs = flex.run(g, prefer_native=False)
    for got, want in zip(flex.run(g, tensorflow=NOWHERE), theirs, strict=True):
        if want.dtype.kind in "fc":
            np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-6, strict=True)
        else:
            np.testing.assert_array_equal(got, want, strict=True)


@pytest.mark.parametrize(
    ("lengths", "then", "message"),
    [
        ([1, 2], None, "length 1 is 2, but 1 rows are left"),
        ([-1, 3], None, "length 0 is -1"),
        ([1, 0], None, "leave 1 of 2 rows over"),
        ([1, 1], lambda g: ("SetItem", [ints(g, 2), x(g)]), "index 2 is outside a list of 2"),
        ([2, 0], lambda g: ("Resize", [ints(g, 3)]), "rows of item 2, which was never set"),
        ([1, 1], lambda g: ("PushBack", [x(g, (1, 4))]), "do not agree"),
    ],
)
def test_a_list_refuses_what_tensorflow_does(lengths, then, message):
    g = Builder(1)
    items = list_op(g, "TensorListSplit", [x(g), ints(g, -1), g.const("int64", data=lengths)])
    if then:
        name, operands = then(g)
        typed = flex.op if name == "Resize" else list_op
        items = typed(g, f"TensorList{name}", [items, *operands])
    list_op(g, "TensorListConcat", [items], ["float32", "int64"], element_shape=(-1, 3))
    with pytest.raises(RuntimeError, match=message):
        flex.run(g, tensorflow=NOWHERE)
    with pytest.raises(RuntimeError, match="TensorFlow says"):
        flex.run(g, prefer_native=False)


def test_the_docs_list_those_that_are_tested(pytestconfig):
    page = (pytestconfig.rootpath / "docs/delegates.md").read_text()
    rows = re.findall(r"^\| (?:Curves|Arithmetic|Movement) \| (.*) \|$", page, re.M)
    assert set(", ".join(rows).split(", ")) == set(CASES)


@pytest.mark.parametrize(
    "case",
    [
        lambda g: flex.op(g, "AddV2", [x(g, dtype="int16")] * 2),
        lambda g: flex.op(g, "BiasAdd", [x(g, (1, 3, 3)), x(g, [3])], data_format=b"NCHW"),
        lambda g: flex.op(g, "GatherV2", [x(g), ints(g, [1]), g.input("int32", data=1)]),
        lambda g: flex.op(g, "GatherNd", [x(g), ints(g, [[9]])], bad_indices_policy=b"IGNORE"),
        lambda g: flex.op(g, "MaxPool", [x(g, [2] * 4)], ksize=[1, 1, 1, 2], padding=b"VALID"),
        lambda g: flex.op(
            g, "OneHot", [x(g, dtype="uint8"), ints(g, 3), x(g, ()), x(g, ())], "float32"
        ),
    ],
)
def test_what_the_builtin_would_get_wrong_is_left_to_tensorflow(case):
    case(g := Builder(1))
    assert flex.holders(flex.interpreter_of(g)) == ["eager"]


def test_damaged_options_are_an_error():
    whole = flex.options("LeakyRelu", alpha=0.5)
    errors = 0
    for position in range(len(whole)):
        g = Builder(1)
        damaged = whole[:position] + bytes([whole[position] ^ 0xFF]) + whole[position + 1 :]
        g.op("FlexLeakyRelu", [x(g)], custom=damaged)
        try:
            assert flex.run(g, tensorflow=NOWHERE)[0].shape == (2, 3)
        except RuntimeError as error:
            errors += "FlexLeakyRelu" in str(error)
    assert errors >= len("LeakyRelu")
