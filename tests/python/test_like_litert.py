"""Drives Darter and LiteRT through the same calls, which must give equal results or exceptions."""

import inspect

import numpy as np
import pytest
from ai_edge_litert import interpreter as litert

import darter
from conformance import FLOAT8, WHOLE_BYTE, dtypes

from . import models
from .models import DIFFERENCE, SCALED, WEIGHTS, X, Y
from .sameness import assert_same

ROW = np.float32([[4, 5, 6]])
ROWS = np.arange(12, dtype=np.float32).reshape(4, 3)


def open_with(module, content=None, **options):
    resolver = module.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    return module.Interpreter(
        model_content=content, experimental_op_resolver_type=resolver, **options
    )


def outcome(call, argument):
    try:
        return call(argument)
    except Exception as error:
        return type(error)


def compare(content, calls, **options):
    """Returns what the last call gave."""
    ours, theirs = (open_with(module, content, **options) for module in (darter, litert))
    for step, call in enumerate(calls):
        result = outcome(call, ours)
        assert_same(result, outcome(call, theirs), f"step {step}")
    return result


def allocate(i):
    return i.allocate_tensors()


def run(y, x):
    def call(i):
        i.set_tensor(Y, y)
        i.set_tensor(tensor_index=np.int32(X), value=x)
        i.invoke()
        return i.get_tensor(SCALED)

    return call


def resize(shape, strict=False):
    return lambda i: [i.resize_tensor_input(index, shape, strict=strict) for index in (Y, X)]


def ports(i):
    return i.get_input_details(), i.get_output_details()


def hold_view_during(call):
    def calls(i):
        view = i.tensor(X)()[0]
        return outcome(call, i), view.shape

    return calls


def write_through_views(i):
    y, x, scaled = (i.tensor(index) for index in (Y, X, SCALED))
    y()[:] = ROW
    x().fill(1)
    i.invoke()
    return scaled().copy()


def scale(i):
    return i.get_signature_runner("scale")


# Each ends with the kind of outcome that it is about.
SCRIPTS = {
    "describe": ([ports, allocate, ports, lambda i: i.get_tensor_details(1)], list),
    "describe nodes": ([lambda i: i.num_subgraphs(), lambda i: i._get_ops_details()], list),
    "run twice": ([allocate, run(ROW, ROW / 2), allocate, run(ROW, -ROW)], np.ndarray),
    "inputs survive": ([allocate, run(ROW, -ROW), lambda i: i.get_tensor(X)], np.ndarray),
    "constant": ([lambda i: i.get_tensor(WEIGHTS)], np.ndarray),
    "resize": ([resize([4, 3]), ports, allocate, ports, run(ROWS, ROWS / 4)], np.ndarray),
    "resize again": (
        [allocate, resize(np.int64([4, 3]), True), allocate, resize((1, 3)), allocate, ports],
        tuple,
    ),
    "strided": ([resize([4, 3]), allocate, run(np.asfortranarray(ROWS), ROWS[::-1])], np.ndarray),
    "list of rows": ([allocate, run([ROW[0]], [ROW[0] * 2])], np.ndarray),
    "views": ([allocate, write_through_views], np.ndarray),
    "invoke under a view": ([allocate, hold_view_during(lambda i: i.invoke())], tuple),
    "allocate under a view": ([allocate, hold_view_during(allocate)], tuple),
    "resize under a view": ([allocate, hold_view_during(resize([2, 3]))], tuple),
    "set before allocate": ([lambda i: i.set_tensor(X, ROW)], ValueError),
    "get before allocate": ([lambda i: i.get_tensor(SCALED)], ValueError),
    "view before allocate": ([lambda i: i.tensor(X)()], ValueError),
    "invoke before allocate": ([lambda i: i.invoke()], RuntimeError),
    "invoke after resize": ([allocate, resize([2, 3]), lambda i: i.invoke()], RuntimeError),
    "wrong type": ([allocate, run(ROW.astype(np.float64), ROW)], ValueError),
    "python floats": ([allocate, run(ROW.tolist(), ROW)], ValueError),
    "none": ([allocate, run(None, ROW)], ValueError),
    "wrong rank": ([allocate, run(ROW[0], ROW)], ValueError),
    "wrong extent": ([allocate, run(ROWS, ROW)], ValueError),
    "tensor out of range": ([allocate, lambda i: i.get_tensor(99)], ValueError),
    "negative tensor": ([allocate, lambda i: i.set_tensor(-1, ROW)], ValueError),
    "subgraph out of range": ([lambda i: i.get_tensor_details(2)], ValueError),
    "strict extent": ([resize([1, 4], True)], RuntimeError),
    "strict rank": ([resize([3], True)], RuntimeError),
    "nested shape": ([resize([[1, 3]])], ValueError),
    "shapes that clash": ([resize([1, 4]), allocate], RuntimeError),
    "signatures": (
        [lambda i: i.get_signature_list(), lambda i: i._get_full_signature_list()],
        dict,
    ),
    "signature ports": ([lambda i: ports(scale(i))], tuple),
    "signature call": ([lambda i: scale(i)(x=ROWS, y=ROW), lambda i: ports(scale(i))], tuple),
    "second signature": ([lambda i: i.get_signature_runner("negate")(value=np.int32([-7]))], dict),
    "no key": ([lambda i: i.get_signature_runner()], ValueError),
    "wrong key": ([lambda i: i.get_signature_runner("other")], ValueError),
    "missing name": ([lambda i: scale(i)(x=ROW)], ValueError),
    "wrong name": ([lambda i: scale(i)(x=ROW, z=ROW)], ValueError),
    "signature type": ([lambda i: scale(i)(x=ROW, y=np.int32([[1]]))], ValueError),
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_script(name):
    calls, kind = SCRIPTS[name]
    last = compare(models.arithmetic(), calls)
    assert last is kind or type(last) is kind


def test_preserved_tensors():
    calls = [allocate, run(ROW, -ROW), lambda i: i.get_tensor(DIFFERENCE)]
    last = compare(models.arithmetic(), calls, experimental_preserve_all_tensors=True)
    assert last.tolist() == [[8, 10, 12]]


def echo(value):
    return [allocate, ports, lambda i: (i.set_tensor(0, value), i.invoke(), i.get_tensor(0))[-1]]


@pytest.mark.parametrize("shape", [(), (2, 3)])
@pytest.mark.parametrize(
    "dtype", [each for each in WHOLE_BYTE if each not in ("bfloat16", *FLOAT8)]
)
def test_element_types(dtype, shape):
    value = dtypes.array(dtype, np.random.default_rng(0).integers(0, 100, shape))
    assert np.array_equal(compare(models.identity(dtype, shape), echo(value)), value)


@pytest.mark.parametrize(
    "value",
    [
        np.array([b"one", b""]),
        np.array(["naïve", "x"]),
        np.array([b"a\0b\0", "text"], object),
    ],
)
def test_strings(value):
    assert compare(models.identity("string", [2]), echo(value)).shape == (2,)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"model_path": "missing.tflite"},
        {"model_path": __file__},
        {"model_content": b""},
        {"model_content": b"no model at all"},
        {"model_content": models.arithmetic()[:200]},
        {"model_content": models.arithmetic(), "model_path": "both.tflite"},
        {"model_content": models.arithmetic(), "num_threads": 0},
        {"model_content": models.arithmetic(), "num_threads": 1.0},
        {"model_content": models.arithmetic(), "experimental_op_resolver_type": 2},
    ],
)
@pytest.mark.parametrize("module", [darter, litert])
def test_bad_arguments(module, arguments):
    with pytest.raises(ValueError):
        module.Interpreter(**arguments)


def test_has_every_public_call_with_its_parameters():
    for name, theirs in inspect.getmembers(litert.Interpreter, inspect.isfunction):
        if name.startswith("_") and name != "__init__":
            continue
        if inspect.isfunction(ours := getattr(darter.Interpreter, name)):
            names = list(inspect.signature(theirs).parameters)
            assert list(inspect.signature(ours).parameters)[: len(names)] == names


def test_unknown_operator_is_described_and_then_fails():
    g = models.Builder(0)
    g.op("Mystery", [g.input("float32", [2])])
    calls = [ports, lambda i: i._get_ops_details(), allocate]
    assert compare(models.finish(g), calls) is RuntimeError


# LiteRT raises again while it destroys the half-made delegate.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_missing_delegate_library():
    for module in (darter, litert):
        with pytest.raises(OSError):
            module.load_delegate("libmissing.so")


def test_describes_real_models(shared):
    compared = 0
    for path in sorted(shared.glob("*/*.tflite")):
        if path.name == "litert_blockwise_quantized.tflite":  # It reads a tensor without data.
            continue
        ours = open_with(darter, model_path=path)
        theirs = outcome(lambda path: open_with(litert, model_path=path), path)
        if theirs is ValueError:
            continue
        if (
            path.name == "litert_add_quantized.tflite"
        ):  # Upstream mends its result's type only then.
            theirs.allocate_tensors()
        assert_same(ports(ours), ports(theirs), path.name)
        assert_same(ours.get_signature_list(), theirs.get_signature_list(), path.name)
        tensors = ours.get_tensor_details()
        for details in theirs.get_tensor_details():
            if details["index"] < len(tensors):  # The others are upstream's temporaries.
                assert_same(tensors[details["index"]], details, f"{path.name} {details['index']}")
        compared += 1
    assert compared > 100
