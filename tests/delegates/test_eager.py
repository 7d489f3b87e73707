import ctypes
import importlib.util
import math
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import darter
from conformance.builder import Builder
from conformance.compare import difference
from conformance.runtimes import ORACLES, Refusal, invoke
from models.catalog import model_path, needs_folder
from python.models import finish

from . import flex
from .stepper import Stepper


def test_strings_pass_in_out_and_between_nodes():
    g = Builder(0)
    words = ["", "short", "long enough not to fit inside TensorFlow's string", "a\0b"]
    upper = flex.op(g, "StringUpper", [g.input("string", data=words)])
    g.outputs = [upper, flex.op(g, "StringLength", [upper], "int32")]
    texts, lengths = flex.run(g)
    assert list(texts) == [word.upper().encode() for word in words]
    assert list(lengths) == [len(word) for word in words]


def test_an_input_too_many_is_refused():
    g = Builder(0)
    flex.op(g, "StringUpper", [g.input("string", data=["a"])] * 2)
    with pytest.raises(RuntimeError, match="it takes 1 inputs, not 2"):
        flex.run(g)


def test_a_resource_passes_between_partitions_and_runs():
    g = Builder(0)
    keys, step = g.const("int64", data=[7]), g.input("float32", data=[2])
    table = flex.op(
        g,
        "MutableHashTableV2",
        [],
        "resource",
        key_dtype="int64",
        value_dtype="float32",
        shared_name=b"sums",
    )
    old = flex.op(g, "LookupTableFindV2", [table, keys, g.const("float32", data=0)], "float32")
    g.outputs = [g.op("ADD", [old, step])]
    flex.op(g, "LookupTableInsertV2", [table, keys, *g.outputs], [])
    interpreter = flex.interpreter_of(g)
    assert flex.holders(interpreter) == ["eager", None, "eager"]
    assert [invoke(interpreter, [step.data])[0][0] for _ in range(3)] == [2, 4, 6]
    assert flex.run(g)[0][0] == 2


def test_lists_pass_through_a_loop():
    """Each round also hands on the list of the round before."""
    g = Builder(0)
    condition, body = g.subgraph(), g.subgraph()

    def values(graph):
        return [graph.input("int32", [1]), graph.input("variant", []), graph.input("variant", [])]

    limit = condition.const("int32", data=4)
    condition.outputs = [condition.op("LESS", [values(condition)[0], limit], g.result("bool"))]
    count, items, _ = values(body)
    pushed = flex.op(body, "TensorListPushBack", [items, count])
    body.outputs = [body.op("ADD", [count, body.const("int32", data=1)]), pushed, items]
    row, no_limit = g.const("int32", data=[1]), g.const("int32", data=-1)
    empty = flex.op(g, "EmptyTensorList", [row, no_limit], "variant", element_dtype="int32")
    _, *results = g.op(
        "WHILE",
        [g.input("int32", data=[0]), empty, empty],
        [g.result(dtype) for dtype in ("int32", "variant", "variant")],
        cond_subgraph_index=condition,
        body_subgraph_index=body,
    )
    lengths = g.const("int64", data=[1])
    g.outputs = [
        flex.op(
            g, "TensorListConcatV2", [each, row, lengths], ["int32", "int64"], element_dtype="int32"
        )[0]
        for each in results
    ]
    interpreter = flex.interpreter_of(g, prefer_native=False)
    assert flex.holders(interpreter, 2) == ["eager", None]
    for start in (0, 1):
        got = invoke(interpreter, [np.int32([start])])
        assert [list(each) for each in got] == [list(range(start, 4)), list(range(start, 3))]


def test_a_model_is_split_between_a_plugin_tensorflow_and_the_cpu():
    g = Builder(0)
    x = g.input("float32", [2, 3], low=1, high=2)
    logarithm = flex.op(g, "Lgamma", [g.op("ADD", [x, x])])
    g.op("MUL", [g.op("NEG", [logarithm]), x])
    plugin = darter.load_delegate(darter.delegate_path())
    interpreter = flex.interpreter_of(g, [plugin], excluded_nodes=[2], check=True)
    name = "libdarter_delegate.so"
    assert flex.holders(interpreter) == [name, "eager", None, name]
    for rows in (x.data, x.data[:1]):
        want = -np.vectorize(math.lgamma)(2 * rows) * rows
        np.testing.assert_allclose(invoke(interpreter, [rows])[0], want, rtol=1e-5, atol=1e-6)
    assert interpreter.delegate_failures() == []


def test_without_tensorflow_the_error_names_the_operators_and_the_remedy():
    g = Builder(0)
    flex.op(g, "Digamma", [flex.op(g, "Lgamma", [g.input("float32", [2])])])
    with pytest.raises(RuntimeError, match=r"FlexDigamma.*FlexLgamma.*pip install tensorflow"):
        flex.run(g, tensorflow="/no/tensorflow")
    with pytest.raises(RuntimeError, match="is not TensorFlow's library"):
        flex.run(g, tensorflow=darter.delegate_path())


def test_faults_name_the_node():
    g = Builder(0)
    flex.op(g, "StringToNumber", [g.input("string", data=["many"])], "float32")
    with pytest.raises(RuntimeError, match=r"node 0 \(FlexStringToNumber\): .*many"):
        flex.run(g)
    g = Builder(0)
    flex.op(g, "Lgamma", [g.input("float32", [2])], "int64")
    with pytest.raises(RuntimeError, match="the model declares int64"):
        flex.run(g)


def note_writer(path):
    g = Builder(0)
    g.outputs = [g.op("NEG", [g.input("float32", [1])])]
    flex.op(g, "WriteFile", [g.const("string", data=text) for text in (str(path), "text")], [])
    return g


def test_files_are_written_only_with_leave(tmp_path):
    g = note_writer(path := tmp_path / "note")
    with pytest.raises(RuntimeError, match=r"WriteFile may touch files.*allow_io"):
        flex.run(g)
    assert not path.exists()
    flex.run(g, allow_io=True)
    assert path.read_text() == "text"


@pytest.mark.parametrize("allowed", [False, True])
def test_a_c_program_can_give_leave(tmp_path, allowed):
    def call(name, *pointers, gives=ctypes.c_void_p):
        function = getattr(ctypes.CDLL(darter.library_path()), name)
        function.restype, function.argtypes = gives, [ctypes.c_void_p] * len(pointers)
        return function(*pointers)

    content = finish(note_writer(tmp_path / "note"))
    model = call("TfLiteModelCreate", content, len(content))
    options = call("TfLiteInterpreterOptionsCreate")
    if allowed:
        call("DarterInterpreterOptionsAllowTensorFlowIo", options)
    interpreter = call("TfLiteInterpreterCreate", model, options)
    for step in ("AllocateTensors", "Invoke"):
        status = call(f"TfLiteInterpreter{step}", interpreter, gives=ctypes.c_int)
        assert (status == 0) == allowed
    assert (tmp_path / "note").exists() == allowed
    for kind, pointer in (
        ("Interpreter", interpreter),
        ("InterpreterOptions", options),
        ("Model", model),
    ):
        call(f"TfLite{kind}Delete", pointer)


def test_a_table_is_filled_from_a_file_only_with_leave(tmp_path):
    (path := tmp_path / "words").write_text("one\ntwo\n")
    g = Builder(0)
    table = flex.op(g, "HashTableV2", [], "resource", key_dtype="string", value_dtype="int64")
    name = g.const("string", data=str(path))
    flex.op(g, "InitializeTableFromTextFileV2", [table, name], [], key_index=-2, value_index=-1)
    words = g.input("string", data=["two", "three"])
    flex.op(g, "LookupTableFindV2", [table, words, g.const("int64", data=-1)], "int64")
    with pytest.raises(RuntimeError, match="InitializeTableFromTextFileV2 may touch files"):
        flex.run(g)
    assert list(flex.run(g, allow_io=True)[0]) == [1, -1]


def is_refused(name, **attributes):
    """Only allocates, so nothing runs."""
    g = Builder(0)
    flex.op(g, name, [g.input("float32", [1])], **attributes)
    try:
        flex.interpreter_of(g, prefer_native=False)
    except RuntimeError as error:
        return "allow_io" in str(error)
    return False


def test_a_function_attribute_is_refused():
    function = flex.field(1, b"Neg")
    assert not is_refused("PartitionedCall")
    assert is_refused("PartitionedCall", f=flex.Raw(flex.field(10, function)))
    assert is_refused("Case", branches=flex.Raw(flex.field(1, flex.field(9, function))))


def test_other_packages_operators_are_refused():
    assert is_refused("IO>DecodeAudio")
    assert not is_refused("TFText>FastWordpieceTokenize")


def _operand_names(_):
    import tensorflow as tf
    from tensorflow.python.framework import op_def_registry

    definitions = filter(None, map(op_def_registry.get, dir(tf.raw_ops)))
    return {
        op.name: [a.name for a in op.input_arg if a.type == flex.TYPES["string"]]
        + [a.name for a in op.attr if "string" in a.type]
        for op in definitions
    }


def test_every_operator_that_takes_a_path_or_an_address_is_refused():
    outside = re.compile(r"file|path|dir$|url|prefix|address|token$|_source|stream|region")
    operands = ORACLES["tf-whole"](_operand_names)
    assert not isinstance(operands, Refusal), operands
    suspects = [op for op, names in operands.items() if any(map(outside.search, names))]
    assert len(suspects) > 50
    assert [op for op in suspects if not is_refused(op)] == []


def _feeds(interpreter, subgraph, seed):
    random, feeds = np.random.default_rng(seed), {}
    for index in interpreter._inputs(subgraph):
        details = interpreter._get_tensor_details(index, subgraph)
        shape = [4 if extent < 0 else extent for extent in details["shape_signature"]]
        if np.dtype(details["dtype"]).kind in "SO":
            feeds[index] = np.full(shape, b"a quick test", object)
        else:
            feeds[index] = random.uniform(0, 1, shape).astype(details["dtype"])
    return feeds


def _step_through(open_model, path, calls):
    stepper = Stepper(open_model, path)
    runs = [(stepper.run(subgraph, feeds), outputs) for subgraph, feeds, outputs in calls]
    return [[values[index] for index in outputs] for values, outputs in runs]


@needs_folder
@pytest.mark.parametrize(
    ("name", "signatures"),
    [
        ("litert_multi_add_flex", [None]),
        ("litert_softplus_flex", [None]),
        ("litert_string_input_flex_model", [None]),
        ("train_emg-gesture-ondevice_fp32", ["infer", "train", "train", "infer"]),
    ],
)
def test_a_real_model_gives_tensorflows_results(name, signatures):
    interpreter = darter.Interpreter(model_path(name))
    calls = []
    for seed, key in enumerate(signatures):
        subgraph = interpreter._signature_subgraph(key) if key else 0
        calls.append(
            (subgraph, _feeds(interpreter, subgraph, seed), interpreter._outputs(subgraph))
        )
    theirs = ORACLES["tf-whole"](_step_through, model_path(name), calls)
    assert not isinstance(theirs, Refusal), theirs
    for (subgraph, feeds, outputs), wanted in zip(calls, theirs, strict=True):
        ours = interpreter._call(subgraph, list(feeds), list(feeds.values()), outputs)
        for got, want in zip(ours, wanted, strict=True):
            assert not difference(np.asarray(got), want, magnitude=None, tolerance=5e-5)


@needs_folder
def test_a_policy_samples_its_actions():
    policy = darter.load(model_path("rl_planestrike-agents_fp32"))
    interpreter = darter.Interpreter(model_path("rl_planestrike-agents_fp32"))
    feeds = list(_feeds(interpreter, 0, 0).values())
    actions = {int(action) for _ in range(50) for action in policy(*feeds)}
    assert len(actions) > 1
    assert actions <= set(range(8 * 8))


OPERATOR_LIBRARY = b"""
#include <dlfcn.h>
#define CALL(name, ...) ((void* (*)())dlsym(tensorflow, name))(__VA_ARGS__)
__attribute__((constructor)) static void Register(void) {
  void* tensorflow = dlopen("libtensorflow_cc.so.2", RTLD_LAZY | RTLD_NOLOAD);
  void* op = CALL("TF_NewOpDefinitionBuilder", "SentencepieceProbe");
  CALL("TF_OpDefinitionBuilderAddInput", op, "x: float");
  CALL("TF_OpDefinitionBuilderSetIsStateful", op, 1);
  CALL("TF_RegisterOpDefinition", op, CALL("TF_NewStatus"));
}"""


def test_operators_of_tensorflow_text_are_loaded_from_beside_tensorflow(tmp_path):
    package = tmp_path / "tensorflow"
    package.symlink_to(Path(importlib.util.find_spec("tensorflow").origin).parent)
    g = Builder(0)
    flex.op(g, "SentencepieceProbe", [g.input("float32", [1])])
    with pytest.raises(
        RuntimeError, match=r"no operator SentencepieceProbe.*install tensorflow-text"
    ):
        flex.interpreter_of(g, tensorflow=package)

    (folder := tmp_path / "tensorflow_text/python/ops").mkdir(parents=True)
    (folder / "_broken.so").touch()
    with pytest.raises(RuntimeError, match=r"does not load: .*_broken\.so"):
        flex.interpreter_of(g, tensorflow=package)

    compiler = Path(sys.executable).with_name("clang")
    command = [compiler, "-shared", "-fPIC", "-w", "-xc", "-", "-ldl", "-o", folder / "_probe.so"]
    subprocess.run(command, input=OPERATOR_LIBRARY, check=True)
    assert flex.holders(flex.interpreter_of(g, tensorflow=package)) == ["eager"]
