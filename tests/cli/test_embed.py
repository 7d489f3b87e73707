import subprocess

import numpy as np
import pytest

from conformance.trial import Trial
from conformance.writer import to_tflite

PROGRAM = """
#include <cstdio>
#include "shapes.h"
alignas(8) std::byte arena[shapes::kArenaBytes];
int main() {
  darter::micro::Interpreter model;
  const darter::Status small = model.Load(shapes::kPlan, std::span(arena, sizeof(arena) - 1));
  std::fputs(small.message().data(), stderr);
  if (!model.Load(shapes::kPlan, arena).ok()) return 1;
  if (std::fread(model.input(0).data, model.input(0).bytes, 1, stdin) != 1) return 2;
  if (!model.Invoke().ok()) return 3;
  std::fwrite(model.output(0).data, model.output(0).bytes, 1, stdout);
}
"""


def test_the_host_runs_what_it_writes(darter, demo, build, pytestconfig):
    model = demo / "shapes.tflite"
    report = darter.json("embed", model, "--target", "host", "-o", "out", "--name", "shapes")
    assert report["saved"] == ["out/shapes.h", "out/shapes.cc"]
    (darter.folder / "out/main.cc").write_text(PROGRAM)
    folders = [f"-I{pytestconfig.rootpath / name}" for name in ("include", "src")]
    [library] = [*build.glob("libdarter_internal.a"), *build.glob("lib*/libdarter.a")]
    sources = ["out/main.cc", "out/shapes.cc", library]
    subprocess.run(["clang++", "-std=c++20", *folders, *sources, "-o", "program"], check=True)

    [port] = darter.json("inspect", model)["inputs"]
    values = np.random.default_rng(0).integers(0, 100, np.abs(port["shape"])).astype(port["type"])
    np.save("input.npy", values)
    [wanted] = darter.outputs(model.read_bytes(), "input.npy", "--reference")
    done = subprocess.run(["./program"], input=values.tobytes(), capture_output=True, check=True)
    assert done.stdout == wanted.tobytes()
    size = report["arena_bytes"]
    assert done.stderr.decode() == f"the arena has {size - 1} bytes, but the model needs {size}"


def model_of(build):
    g = Trial("embed")
    build(g)
    g.finish()
    return to_tflite(g)


def test_names_every_operator_that_is_missing(darter):
    def build(g):
        g.op("WHERE", [g.input("bool", [4])], g.result("int64"))
        g.op("RANDOM_UNIFORM", [g.const("int32", data=[4])], g.result("float32"))

    error = darter.error("embed", darter.model(model_of(build)), "--target", "riscv32")
    assert error.endswith("microcontrollers lack RANDOM_UNIFORM, WHERE")


def test_names_every_cause_and_no_consequence(darter):
    def build(g):
        x = g.op("RESHAPE", [g.input("float32", [4]), g.input("int32", [2])], g.result("float32"))
        x = g.op("ABS", [x], g.result("float32"))
        g.op("TILE", [x, g.input("int32", [2])], g.result("float32"))
        g.op("UNIQUE", [g.input("float32", [4])], [g.result("float32"), g.result("int32")])
        g.op("FILL", [g.input("int32", [1]), g.input("float32", [])], g.result("float32"))

    error = darter.error("embed", darter.model(model_of(build)))
    unfixed = "its shape depends on the values of input {}, which is no constant".format
    assert error.partition("': ")[2].split("; ") == [
        "microcontrollers lack UNIQUE",
        f"node 0 (RESHAPE): {unfixed(1)}",
        f"node 2 (TILE): {unfixed(1)}",
        f"node 4 (FILL): {unfixed(0)}",
    ]


def test_a_shape_that_follows_from_other_shapes_is_fixed(darter):
    def build(g):
        x = g.input("float32", [2, 3])
        extents = g.op("SHAPE", [x], g.result("int32"), out_type="int32")
        count = g.op("REDUCE_PROD", [extents, g.const("int32", data=[0])], keep_dims=True)
        g.op("RESHAPE", [x, count])

    assert darter.json("embed", darter.model(model_of(build)))["arena_bytes"] == 24


@pytest.mark.parametrize("name", ["../x", "a;b", "1x", ""])
def test_the_name_must_be_an_identifier(darter, demo, name):
    assert "--name must be" in darter.error("embed", demo / "shapes.tflite", "--name", name)


@pytest.mark.parametrize("name", ["alignas", "class", "default", "main", "std", "xor_eq"])
def test_the_name_must_not_be_reserved(darter, demo, name):
    error = darter.error("embed", demo / "shapes.tflite", "--name", name)
    assert error.endswith(f"C++ reserves '{name}'")


@pytest.mark.parametrize("name", ["classifier", "cast"])
def test_the_name_may_resemble_a_keyword(darter, demo, name):
    report = darter.json("embed", demo / "shapes.tflite", "-o", "out", "--name", name)
    assert f"out/{name}.h" in report["saved"]
