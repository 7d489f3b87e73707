"""Our loader, and our plugin in it and in LiteRT."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import interpreter as litert

import darter
from conformance.builder import Builder
from conformance.cases.control import loop
from conformance.runtimes import invoke
from models.catalog import model_path, needs_folder
from python import models

NAME = "libdarter_delegate.so"
hosts = pytest.mark.parametrize("host", [litert, darter], ids=["litert", "darter"])


def with_plugin(host, content, **options):
    plugin = host.load_delegate(darter.delegate_path(), options)
    interpreter = host.Interpreter(model_content=content, experimental_delegates=[plugin])
    interpreter.allocate_tensors()
    return interpreter


def count_partitions(host, interpreter):
    if host is darter:
        return [step["delegate"] for step in interpreter.execution_plan()].count(NAME)
    return [node["op_name"] for node in interpreter._get_ops_details()].count("DELEGATE")


@hosts
def test_resizes_and_signatures(host):
    interpreter = with_plugin(host, models.arithmetic(), threads=2)
    assert count_partitions(host, interpreter) == 1
    scale = interpreter.get_signature_runner("scale")
    for rows in (1, 5, 2, 0, 3):
        y = np.arange(rows * 3, dtype=np.float32).reshape(rows, 3)
        np.testing.assert_array_equal(scale(y=y, x=-y)["scaled"], 2 * y * [1, 2, 3])
    negated = interpreter.get_signature_runner("negate")(value=np.int32([1, -2]))["negated"]
    assert list(negated) == [-1, 2]


@hosts
def test_shapes_that_depend_on_data(host):
    g = Builder(0)
    g.op("NEG", [g.op("TILE", [g.input("float32", [2]), g.input("int32", [1])])])
    interpreter = with_plugin(host, models.finish(g))
    assert count_partitions(host, interpreter) == 1
    for times in (1, 3, 2):
        (got,) = invoke(interpreter, [np.float32([1, 2]), np.int32([times])])
        assert list(got) == [-1, -2] * times
    with pytest.raises(RuntimeError, match=r"Darter: node 0 \(TILE\)"):
        invoke(interpreter, [np.float32([1, 2]), np.int32([-1])])


@hosts
def test_state_stays_with_the_host(host):
    interpreter = with_plugin(host, models.accumulator())
    assert count_partitions(host, interpreter) >= 1  # LiteRT adds XNNPACK's.
    assert [invoke(interpreter, [np.float32([2])])[0][0] for _ in range(3)] == [2, 4, 6]


@hosts
def test_a_result_that_the_model_leaves_untyped(host):
    g = Builder(0)
    x = g.input("int32", data=[1, 2])
    g.op("NEG", [g.op("ADD", [x, x], g.result("float32"))], g.result("int32"))
    interpreter = with_plugin(host, models.finish(g))
    assert count_partitions(host, interpreter) == 1
    assert list(invoke(interpreter, [x.data])[0]) == [-2, -4]


@hosts
def test_interpreters_share_a_plugin_that_runs_a_loops_body(host):
    g = Builder(0)
    start = [g.input("float32", [1])]
    g.outputs = loop(g, start, 3, lambda f, _, x: [f.op("CONCATENATION", [x, f.op("NEG", [x])])])
    plugins = [host.load_delegate(darter.delegate_path())]
    first, second = (
        host.Interpreter(model_content=models.finish(g), experimental_delegates=plugins)
        for _ in range(2)
    )
    signs = np.float32([1, -1, -1, 1, -1, 1, 1, -1])
    for interpreter, row in ((first, [1]), (second, [2, 3]), (first, [4, 5, 6]), (second, [7])):
        interpreter.allocate_tensors()
        (got,) = invoke(interpreter, [np.float32(row)])
        np.testing.assert_array_equal(got, np.kron(signs, row))
    if host is darter:
        assert [step["delegate"] for step in first.execution_plan(2)] == [NAME]


@needs_folder
@hosts
@pytest.mark.parametrize("name", ["classify_mlperf-resnet8_int8", "segment_selfie_fp16"])
def test_a_real_model_gives_darters_own_results(host, name):
    content = model_path(name).read_bytes()
    own = darter.Interpreter(model_content=content)
    own.allocate_tensors()
    (details,) = own.get_input_details()
    image = np.asarray(Builder(0).values(np.dtype(details["dtype"]).name, details["shape"]))
    interpreter = with_plugin(host, content)
    assert count_partitions(host, interpreter) == 1
    np.testing.assert_array_equal(invoke(interpreter, [image])[0], invoke(own, [image])[0])


def test_what_is_no_plugin_is_a_clear_error(tmp_path):
    with pytest.raises(OSError, match=r"missing\.so"):
        darter.load_delegate(tmp_path / "missing.so")
    with pytest.raises(ValueError, match="lacks tflite_plugin_create_delegate"):
        darter.load_delegate(darter._native.__file__)
    with pytest.raises(ValueError, match=r"could not create its delegate: .*'colour'"):
        darter.load_delegate(darter.delegate_path(), {"colour": "red"})
    with pytest.raises(ValueError, match=r"does not come from darter\.load_delegate"):
        darter.Interpreter(model_content=models.arithmetic(), experimental_delegates=[object()])

    compiler, stable = Path(sys.executable).with_name("clang"), tmp_path / "stable.so"
    source = b"const char* TFL_TheStableDelegate[4];"
    subprocess.run([compiler, "-shared", "-xc", "-", "-o", stable], input=source, check=True)
    with pytest.raises(ValueError, match="is a stable delegate"):
        darter.load_delegate(stable)


def test_the_command_line(build, tmp_path):
    (model := tmp_path / "model.tflite").write_bytes(models.arithmetic())

    def call(command, *flags):
        words = [build / "bin/darter", command, model, "--delegate", build / NAME, *flags]
        return subprocess.run(words, capture_output=True, text=True)

    plan = json.loads(call("inspect", "--exclude-nodes=1", "--json").stdout)["plan"]
    assert (plan["steps"][0]["label"], plan["steps"][0]["nodes"]) == (NAME, [0])
    assert plan["not_delegated"] == [{"node": 1, "reason": f"{NAME}: it is excluded"}]
    partial = call("bench", "--exclude-nodes=0:1", "--require_full_delegation=true")
    assert "node 1 is left to the CPU" in partial.stderr

    broken = "--delegate-options=threads:1;isa:abacus", "--seconds=0", "--warmup_min_secs=0"
    failed, survived = call("bench", *broken), call("bench", *broken, "--fallback")
    assert (failed.returncode, survived.returncode) == (1, 0)
    assert re.search(f"the CPU took over from delegate '{NAME}'.*abacus", survived.stderr)


def test_the_docs_show_what_runs(pytestconfig, build, tmp_path, monkeypatch):
    page = (pytestconfig.rootpath / "docs/delegates.md").read_text()
    source = (pytestconfig.rootpath / "examples/delegate/adder.cc").read_text()

    def blocks(language):
        return re.findall(f"```{language}\n(.*?)```", page, re.DOTALL)

    assert [block for block in blocks("cpp") if block not in source] == []
    example = build / "tests/darter_delegate_example"
    assert blocks("text") == [subprocess.check_output([example], text=True)]

    (tmp_path / "model.tflite").write_bytes(models.arithmetic())
    monkeypatch.chdir(tmp_path)
    for block in blocks("python"):
        exec(block, names := {})
    assert [step["delegate"] for step in names["plan"]] == [None, NAME]
