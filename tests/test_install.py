"""Installs the build, and uses it as another project would."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from python import models

ROOT = Path(__file__).parents[1]
DEMO = ROOT / "examples/demo"
TOOLS = Path(sys.executable).parent


def output_of(*words):
    path = f"{TOOLS}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "CXX": "clang++"}
    return subprocess.check_output(words, text=True, env=environment)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory, build):
    if not (build / "CMakeCache.txt").exists():
        return build  # It is the unpacked archive.
    folder = tmp_path_factory.mktemp("prefix")
    output_of("cmake", "--install", build, "--prefix", folder / "installed")
    return (folder / "installed").rename(folder / "moved")


def compile_with(prefix, library, *command):
    """Builds a program with the flags that pkg-config gives."""
    (description,) = prefix.glob(f"lib*/pkgconfig/{library}.pc")
    flags = output_of("pkgconf", "--cflags", "--libs", description).split()
    output_of(*command, *flags, f"-Wl,-rpath,{description.parents[1]}")


def test_the_command_runs(prefix):
    words = DEMO / "shapes.tflite", DEMO / "triangle.png", "--labels", DEMO / "labels.txt"
    assert output_of(prefix / "bin/darter", "run", *words, "--top=1").endswith(" triangle\n")


def test_the_command_loads_the_plugin(prefix):
    (plugin,) = prefix.glob("lib*/libdarter_delegate.so")
    report = output_of(
        prefix / "bin/darter", "inspect", DEMO / "shapes.tflite", "--delegate", plugin
    )
    assert report.endswith(f" {plugin.name}\n")


def test_a_cmake_project_links_each_library(prefix, tmp_path):
    output_of("cmake", ROOT / "examples/cpp", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path)
    square = (DEMO / "labels.txt").read_text().split().index("square")
    for program in "classify", "classify_static":
        assert output_of(tmp_path / program, DEMO / "shapes.tflite") == f"class {square}\n"
    verdict = output_of(tmp_path / "compare", DEMO / "shapes.tflite", "reference", "cpu")
    assert verdict == "cpu agrees with reference.\n"


def test_a_c_program_links_by_pkg_config(prefix, tmp_path):
    code = re.findall(r"```c\n(.*?)```", (ROOT / "docs/c.md").read_text(), re.DOTALL)[0]
    (source := tmp_path / "app.c").write_text(code)
    (model := tmp_path / "model.tflite").write_bytes(models.arithmetic())
    compile_with(prefix, "tensorflowlite_c", "clang", source, "-o", tmp_path / "app")
    assert output_of(tmp_path / "app", model) == "1\n2\n3\n"


def test_the_shared_library_exports_only_its_api(prefix):
    (library,) = prefix.glob("lib*/libdarter.so")
    nm = next(TOOLS.glob("*-nm"), "nm")
    names = output_of(nm, "--dynamic", "--defined-only", "--demangle", "-j", library).splitlines()
    assert "darter::Interpreter::main()" in names
    assert [name for name in names if name.startswith(("std::", "fmt::", "darter::cpu::"))] == []


# Calls the functions of docs/cpp.md on two models.
CALLS = """
#include <cstdio>

int main(int, char** paths) {
  std::vector<float> values(224 * 224 * 3, 1);
  values[7] = 5;
  const float score = *LargestScore(paths[1], values);

  auto custom = WithSinh(*darter::Model::FromFile(paths[2]));
  darter::Runner& runner = custom->main();
  const bool ok = BindCache(runner, 0, 1, {values.data(), 2}).ok() && runner.Allocate().ok() &&
                  runner.Invoke().ok();
  std::printf("%d %g %.3f\\n", ok, score, values[1]);
}
"""


def test_the_examples_in_the_manual_run(prefix, tmp_path):
    examples = re.findall(r"```cpp\n(.*?)```", (ROOT / "docs/cpp.md").read_text(), re.DOTALL)
    (source := tmp_path / "manual.cc").write_text("".join(examples) + CALLS)
    g = models.Builder(0)
    g.op("Sinh", [g.input("float32", [2])], g.result("float32", [2]))
    (sinh := tmp_path / "sinh.tflite").write_bytes(models.finish(g))
    (same := tmp_path / "same.tflite").write_bytes(models.identity("float32", [1, 224, 224, 3]))
    compile_with(prefix, "darter", "clang++", "-std=c++20", source, "-o", tmp_path / "manual")
    assert output_of(tmp_path / "manual", same, sinh) == "1 5 1.175\n"
