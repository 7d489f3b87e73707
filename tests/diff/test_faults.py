"""A plugin plants a fault, and the command must name its node."""

import random
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from conformance.writer import pack
from models import catalog
from python.models import unpack

from . import models

REAL_MODELS = [
    "anomaly_mlperf-ad01_fp32",
    "anomaly_mlperf-ad01_int8",
    "classify_mlperf-resnet8_fp32",
    "classify_mlperf-resnet8_int8",
    "classify_mlperf-vww96_int8",
    "classify_person-detect_int8",
    "detect_mcunet-person_int8",
    "face_detection-short_fp16",
    "hand_recrop_fp32",
    "kws_mlperf-dscnn_int8",
]


@pytest.mark.parametrize("dtype", ["qint8", "float32"])
@pytest.mark.parametrize(
    ("fault", "nodes", "run"),
    [
        ("off_by_one", [1], 0),
        ("border", [1], 0),
        ("swapped", [2], 0),
        ("second_run", [1], 1),
        ("fused", [0, 1], 0),
    ],
)
def test_the_node_is_named_and_the_reproducer_shows_it(
    darter, compare, faulty, dtype, fault, nodes, run
):
    subject = faulty(fault, f"n{nodes[-1]}")
    report = compare(models.network(dtype), *subject, "--reproducer=small")
    first = report["first_divergence"]
    assert (first["subgraph"], first["node"], first["nodes"]) == (0, nodes[-1], nodes)
    assert (first["op"], first["run"]) == ("SUB" if fault == "swapped" else "CONV_2D", run)
    assert [each["failed_runs"] for each in report["passes"]] == [0 if run else 3, 3]

    assert len(unpack(Path("small/model.tflite").read_bytes()).subgraphs[0].operators) == len(nodes)
    assert f"{run + 1} of {run + 1}" in darter.text("test", "small/model.spec")
    assert darter.call("test", "small/model.spec", *subject).returncode == 1


def test_added_error_is_told_from_inherited_error(compare, faulty):
    layers = compare(models.network(), *faulty("border", "n1"))["layers"]
    assert [layer["added"]["agrees"] for layer in layers] == [True, False, True, True]
    assert [layer["inherited"]["agrees"] for layer in layers] == [True, True, False, False]
    assert {example["index"][1] for example in layers[1]["added"]["examples"]} == {0}


def test_a_fault_that_the_outputs_hide_is_found(compare, faulty):
    report = compare(models.masked(), *faulty("off_by_one", "n0"))
    assert (report["outputs_agree"], report["first_divergence"]["node"]) == (True, 0)
    assert compare("model.tflite", *faulty("off_by_one", "n0"), "--outputs-only")["agrees"]


@pytest.mark.parametrize("op", ["WHILE", "IF", "STABLEHLO_CASE", "STABLEHLO_COMPOSITE"])
@pytest.mark.parametrize("fault", ["off_by_one", "fused"])
def test_a_fault_in_a_callee_is_named_in_its_subgraph(darter, compare, faulty, op, fault):
    model, node = (models.loop(), 2) if op == "WHILE" else (models.caller(op), 1)
    subject = faulty(fault, f"s2n{node}")
    first = compare(model, *subject, "--reproducer=small")["first_divergence"]
    assert (first["subgraph"], first["node"], first["op"]) == (2, node, "ABS")
    assert first["nodes"] == ([node - 1, node] if fault == "fused" else [node])
    assert darter.call("test", "small/model.spec", *subject).returncode == 1
    assert compare(model, *faulty(fault, "s1n1"))["agrees"]


def reproduced_shapes():
    tensors = unpack(Path("small/model.tflite").read_bytes()).subgraphs[0].tensors
    return [tensor.shape.tolist() for tensor in tensors]


@pytest.mark.parametrize("dtype", ["qint8", "float32"])
@pytest.mark.parametrize(
    ("fault", "node", "shapes"),
    [
        ("off_by_one", 1, [[1, 1, 1, 1], [1, 1, 1, 1], [1], [1, 1, 1, 1]]),
        ("border", 1, [[1, 2, 1, 1], [1, 1, 1, 1], [1], [1, 2, 1, 1]]),
        ("swapped", 2, [[1, 1, 1, 1]] * 3),
    ],
)
def test_the_reproducer_has_the_least_shapes(compare, faulty, dtype, fault, node, shapes):
    compare(models.network(dtype), *faulty(fault, f"n{node}"), "--reproducer=small")
    assert reproduced_shapes() == shapes


@pytest.mark.parametrize("node", range(3))
def test_shape_operands_shrink_with_the_reproducer(compare, faulty, node):
    compare(models.upscaler(), *faulty("off_by_one", f"n{node}"), "--reproducer=small")
    assert max(np.prod(shape) for shape in reproduced_shapes()) <= 4


@pytest.mark.parametrize(
    ("fault", "message"), [("crash", "it crashed (Aborted)"), ("hang", "no answer")]
)
def test_a_plugin_cannot_take_the_command_with_it(darter, faulty, fault, message):
    timeout = "--timeout=2" if fault == "hang" else "--timeout=60"
    assert message in darter.error(
        "diff", models.network(), *faulty(fault, "n1"), timeout, status=2
    )


def places(model):
    """For each fault, the nodes at which it changes something."""
    main = model.subgraphs[0]
    live = set(main.inputs)
    found = {"off_by_one": [], "second_run": [], "border": [], "swapped": []}
    for index, node in enumerate(main.operators):
        if live.isdisjoint(node.inputs):
            continue
        live.update(node.outputs)
        code = model.operatorCodes[node.opcodeIndex]
        code = max(code.builtinCode, code.deprecatedBuiltinCode)
        output = main.tensors[node.outputs[0]]
        found["off_by_one"].append(index)
        found["second_run"].append(index)
        if len(output.shape) == 4 and output.shape[1] > 1:
            found["border"].append(index)
        if code == schema.BuiltinOperator.ADD and output.type == schema.TensorType.INT8:
            a, b = (main.tensors[tensor] for tensor in node.inputs)
            if np.array_equal(a.shape, b.shape) and a.quantization.scale != b.quantization.scale:
                found["swapped"].append(index)
    return {fault: nodes for fault, nodes in found.items() if nodes}


@catalog.needs_folder
@pytest.mark.parametrize("name", REAL_MODELS)
def test_random_faults_in_real_models(darter, compare, faulty, seeds, name):
    model = unpack(catalog.model_path(name).read_bytes())
    main = model.subgraphs[0]
    for index, node in enumerate(main.operators):
        main.tensors[node.outputs[0]].name = f"n{index}"
    path = darter.model(pack(model))
    assert compare(path, *faulty("off_by_one", "nowhere"), "--runs=1")["agrees"]
    for seed in seeds(2):
        draw = random.Random(f"{name} {seed}")
        fault, nodes = draw.choice(list(places(model).items()))
        node = draw.choice(nodes)
        report = compare(path, *faulty(fault, f"n{node}"), "--runs=1", f"--seed={seed}")
        assert (report["first_divergence"] or {}).get("node") == node, (seed, fault)
