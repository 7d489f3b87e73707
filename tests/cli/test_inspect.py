from conformance.builder import Builder
from conformance.writer import to_tflite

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
