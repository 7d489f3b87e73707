from conformance.builder import Builder
from conformance.writer import to_tflite
from darter import delegate_path

from .models import Port, echo


def test_ports_signatures_and_metadata(darter):
    port = Port("int8", [-1, 4], (0.5, -3))
    model = darter.model(echo(port, normalization=([2], [4]), labels=["a"], signature="main"))
    report = darter.json("inspect", model)
    common = {"name": "port0", "tensor": 0, "type": "int8", "shape": [-1, 4]}
    common |= {"scale": [0.5], "zero_point": [-3]}
    assert report["inputs"] == [common | {"mean": [2], "std": [4]}]
    assert report["outputs"] == [common | {"labels": "labels.txt"}]
    assert report["signatures"] == [{"key": "main", "inputs": ["port0"], "outputs": ["port0"]}]
    assert report["metadata"]["name"] == "Echo"
    text = darter.text("inspect", model)
    assert "port0: int8 [-1, 4]  scale 0.5  zero_point -3  mean 2  std 4" in text


def test_operators_memory_and_plan(darter, demo):
    report = darter.json("inspect", demo / "shapes.tflite", "--reference")
    assert report["operators"]["CONV_2D"] == 3
    assert report["constant_bytes"] >= 9 * (3 * 12 + 12 * 24 + 24 * 32)
    assert report["plan"]["arena_bytes"] >= 16 * 16 * 12
    assert [step["nodes"] for step in report["plan"]["steps"]][:3] == [[0], [1], [2]]


def test_every_unsupported_operator_is_named(darter):
    graph = Builder(0)
    graph.outputs = [graph.op("Second", [graph.op("First", [graph.input("float32", [1])])])]
    model = darter.model(to_tflite(graph))
    for message in darter.json("inspect", model)["cannot_run"], darter.error("bench", model):
        assert "First" in message
        assert "Second" in message


def test_partitions_and_what_is_left_out(darter, demo):
    words = "inspect", demo / "shapes.tflite", "--delegate", delegate_path(), "--exclude-nodes=2"
    plan = darter.json(*words)["plan"]
    assert [partition["nodes"] for partition in plan["partitions"]] == [[0, 1], [3, 4, 5]]
    assert [entry["node"] for entry in plan["not_delegated"]] == [2]
    assert "Partitions\n  0-1         libdarter_delegate.so\n  3-5 " in darter.text(*words)
    assert darter.json("inspect", demo / "shapes.tflite")["plan"]["partitions"] == []


def test_random_inputs_that_fail_do_not_condemn_the_model(darter):
    graph = Builder(0)
    operands = [graph.input("int32", [2]), graph.input("int32", [2])]
    graph.outputs = [graph.op("FLOOR_MOD", operands)]
    report = darter.json("inspect", darter.model(to_tflite(graph)))
    assert "cannot_run" not in report
    assert "divisor is zero" in report["plan"]["stopped_by"]


def test_a_missing_plugin_is_not_blamed_on_the_model(darter, demo):
    assert "absent.so" in darter.error("inspect", demo / "shapes.tflite", "--delegate=./absent.so")
