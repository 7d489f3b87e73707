import json
import re
from pathlib import Path

import numpy as np
import pytest

from conformance.builder import Builder
from python.models import finish

from .models import Port, echo

BRIEFLY = "--num_runs=3", "--min_secs=0", "--warmup_min_secs=0"
NUMBER = r"[0-9.e+-]+"


def test_report(darter, demo):
    report = darter.json("bench", demo / "shapes.tflite", "--threads", 2, *BRIEFLY)
    latency = report["latency_us"]
    assert (report["runs"], report["threads"]) == (3, 2)
    assert 0 < latency["min"] <= latency["median"] <= latency["max"]
    assert report["startup_us"]["init"] > 0
    assert report["memory_mb"]["overall"] > report["memory_mb"]["arena"] > 0


def test_scripts_for_benchmark_model_work(darter, demo):
    flags = "--num_threads=-1", "--use_xnnpack=true", "--use_gpu=false", "--dry_run=false"
    flags += "--enable_op_profiling=true", "--report_peak_memory_footprint"
    text = darter.text("bench", f"--graph={demo / 'shapes.tflite'}", *flags, *BRIEFLY)
    assert "GMAC/s" in text
    assert re.search(
        rf"^Inference timings in us: Init: \d+, First inference: \d+, Warmup \(avg\): {NUMBER}, "
        rf"Inference \(avg\): {NUMBER}\n"
        rf"Memory footprint delta from the start of the tool \(MB\): "
        rf"init={NUMBER} overall={NUMBER}$",
        text,
        re.M,
    )


@pytest.mark.parametrize("flag", ["--use_gpu=true", "--use_nnapi"])
def test_the_cpu_is_never_timed_in_place_of_an_accelerator(darter, demo, flag):
    assert "not supported" in darter.error("bench", demo / "shapes.tflite", flag, status=2)


@pytest.mark.parametrize("backend", [[], ["--reference"]])
def test_profile_and_trace(darter, demo, backend):
    words = "bench", demo / "shapes.tflite", "--profile", "--trace", "trace.json"
    steps = darter.json(*words, *backend, *BRIEFLY)["profile"]["steps"]
    assert {node for step in steps for node in step["nodes"]} >= {0, 1, 2}
    assert all(step["calls"] == 1 for step in steps)
    if not backend:
        convolutions = 9 * (16 * 16 * 3 * 12 + 8 * 8 * 12 * 24 + 6 * 6 * 24 * 32)
        assert sum(step["multiply_adds"] for step in steps) >= convolutions
        assert any(step.get("share_of_peak", 0) > 0 for step in steps)
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert [(event["name"], event["dur"]) for event in events] == [
        (step["label"], step["us"]) for step in steps
    ]


def test_shapes_ranges_and_files(darter):
    model = darter.model(echo(Port("int32", [-1], name="a:0"), Port("int32", [-1, 2], name="b")))
    np.int32([7, 8, 9]).tofile("a.raw")
    flags = "--input_layer=b,a:0", "--input_layer_shape=50,2:3", "--input_layer_value_range=b,4,6"
    flags += "--input_layer_value_files=a::0:a.raw", "--output_filepath=out.raw"
    darter.text("bench", model, *flags, *BRIEFLY)
    fed = np.fromfile("out.raw", np.int32).tolist()
    assert (fed[:3], len(fed), set(fed[3:])) == ([7, 8, 9], 103, {4, 5, 6})
    assert "1 shapes were given for 2 inputs" in darter.error("bench", model, "--shape", "3")
    assert "whole numbers" in darter.error("bench", model, "--shape", "3:2x2")


def test_signatures_are_listed(darter):
    model = darter.model(echo(Port("int32", [1]), signature="encode"))
    assert darter.text("bench", model, "--list_signatures") == "encode\n"


def test_the_shares_of_all_subgraphs_make_a_whole(darter):
    g = Builder(0)
    branch = g.subgraph()
    branch.outputs = [branch.op("TANH", [branch.input("float32", [4096])])]
    inputs = g.input("bool", [1]), g.op("EXP", [g.input("float32", [4096])])
    g.op("IF", inputs, g.result("float32"), then_subgraph_index=branch, else_subgraph_index=branch)
    text = darter.text("bench", darter.model(finish(g)), "--profile", *BRIEFLY)
    shares = re.findall(r"^ +[\d.]+ +([\d.]+)%", text, re.M)
    assert len(shares) == 3
    assert sum(map(float, shares)) == pytest.approx(100, abs=0.2)
