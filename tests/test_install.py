"""Installs the build, and uses it as another project would."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
DEMO = ROOT / "examples/demo"
TOOLS = Path(sys.executable).parent


def output_of(*words):
    path = f"{TOOLS}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "CXX": "clang++"}
    return subprocess.check_output(words, text=True, env=environment)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory, build):
    folder = tmp_path_factory.mktemp("prefix")
    output_of("cmake", "--install", build, "--prefix", folder)
    return folder


def test_the_command_runs(prefix):
    words = DEMO / "shapes.tflite", DEMO / "triangle.png", "--labels", DEMO / "labels.txt"
    assert output_of(prefix / "bin/darter", "run", *words, "--top=1").endswith(" triangle\n")


def test_a_cmake_project_links_either_library(prefix, tmp_path):
    output_of("cmake", ROOT / "examples/cpp", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path)
    square = (DEMO / "labels.txt").read_text().split().index("square")
    for program in "classify", "classify_static":
        assert output_of(tmp_path / program, DEMO / "shapes.tflite") == f"class {square}\n"


def test_the_shared_library_exports_only_its_api(prefix):
    (library,) = prefix.glob("lib*/libdarter.so")
    nm = next(TOOLS.glob("*-nm"), "nm")
    names = output_of(nm, "--dynamic", "--defined-only", "--demangle", "-j", library).splitlines()
    assert "darter::Interpreter::main()" in names
    assert [name for name in names if name.startswith(("std::", "fmt::", "darter::cpu::"))] == []
