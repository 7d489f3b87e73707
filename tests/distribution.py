"""What holds of the wheel and the archive alone. `make test-dist` runs this."""

import platform
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import darter

ROOT = Path(__file__).parents[1]
DEMO = ROOT / "examples/demo"
GLIBC = r"lib(c|dl|m|pthread|rt)\.so\.\d|ld-linux.*"

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the processors are x86-64")


def output_of(*words):
    return subprocess.check_output(words, text=True)


@pytest.fixture(scope="module")
def binaries(build):
    folders = build, Path(darter.__file__).parent, Path(sys.prefix, "lib/darter")
    libraries = [path for folder in folders for path in folder.rglob("*.so*")]
    return [build / "bin/darter", Path(sys.prefix, "bin/darter"), *libraries]


def test_they_need_only_an_old_glibc(binaries):
    names = {path.name for path in binaries}
    for path in binaries:
        facts = output_of("readelf", "--dynamic", "--version-info", "--wide", path)
        needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", facts)) - names
        assert [name for name in needed if not re.fullmatch(GLIBC, name)] == [], path
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", facts))) <= 28, path
        for folders in re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", facts):
            assert all(folder.startswith("$ORIGIN") for folder in folders.split(":")), path


def test_they_do_not_name_the_checkout(binaries, build):
    for path in [*binaries, *build.rglob("*.cmake"), *build.rglob("*.pc")]:
        assert not re.search(re.escape(bytes(ROOT)) + rb"/|\.toolchain", path.read_bytes()), path


def test_the_wheel_runs_on_python_3_11_with_only_numpy():
    code = (
        "import sys, numpy, darter; image = numpy.ones([1, 32, 32, 3], numpy.int8);"
        "print(sys.version_info.minor, *darter.load(sys.argv[1])(image).flat)"
    )
    words = "-c", code, DEMO / "shapes.tflite"
    version, *scores = output_of(
        Path(sys.prefix).with_name("oldest") / "bin/python", *words
    ).split()
    assert (version, scores) == ("11", output_of(sys.executable, *words).split()[1:])


def test_the_notices_cover_what_is_bundled(build):
    notice = (build / "share/doc/darter/NOTICE").read_text().lower()
    for library in (build / "lib/darter").iterdir():
        assert re.match(r"lib(?:mp3)?(\D+?|mpg123)(enc|16)?\.so", library.name)[1].lower() in notice
    pins = (ROOT / "toolchain.toml").read_text()
    copyleft = re.findall(r"(\w+) ([\d.]+) +lgpl", notice)
    assert len(copyleft) == 3
    assert all(f'"{name}=={version}"' in pins for name, version in copyleft)
    licences = Path(sys.prefix, "share/doc/darter/third-party")
    assert all(any((licences / name).iterdir()) for name in ["nanobind", *dict(copyleft)])


@pytest.mark.parametrize("name", ["libdarter.so", "libtensorflowlite_c.so"])
def test_a_runtime_library_is_under_8_mb(build, name):
    (library,) = build.glob(f"lib*/{name}")
    assert library.stat().st_size < 8_000_000


@pytest.mark.skipif(not Path("/usr/bin/g++").exists(), reason="the system has no g++")
def test_the_static_library_links_with_the_systems_older_compiler(build, tmp_path):
    (library,) = build.glob("lib*/libdarter.a")
    words = "-std=c++20", "-I", build / "include", ROOT / "examples/cpp/classify.cc", library
    output_of("/usr/bin/g++", *words, "-pthread", "-ldl", "-o", tmp_path / "classify")
    assert output_of(tmp_path / "classify", DEMO / "shapes.tflite").startswith("class ")


@on_x86
@pytest.mark.parametrize(
    ("cpu", "level"),
    [
        ("qemu64", "sse2"),
        ("Nehalem", "sse2"),
        ("SandyBridge", "sse2"),
        ("Haswell,-fma", "sse2"),
        ("Haswell,-xsave", "sse2"),  # The system does not save the wide registers.
        ("Haswell", "avx2"),
    ],
)
def test_old_processors_get_their_level_and_the_same_bytes(
    build, tmp_path, monkeypatch, cpu, level
):
    monkeypatch.delenv("DARTER_ISA", raising=False)
    emulator = "qemu-x86_64", "-cpu", cpu
    command, model = build / "bin/darter", DEMO / "shapes.tflite"
    for folder, prefix in ("native", ()), ("emulated", emulator):
        words = model, DEMO / "triangle.png", "--as=tensor", "-o", tmp_path / folder
        output_of(*prefix, command, "run", *words)
    native, emulated = (np.load(*(tmp_path / name).iterdir()) for name in ("native", "emulated"))
    np.testing.assert_array_equal(emulated, native)
    assert f"Plan for {level}:" in output_of(*emulator, command, "inspect", model)


@on_x86
def test_python_and_the_c_library_run_on_a_baseline_processor():
    for interface in "python", "c":
        words = sys.executable, ROOT / "tests/under_caps.py", interface, DEMO / "shapes.tflite"
        assert output_of("qemu-x86_64", "-cpu", "qemu64", *words, str(1 << 40)) == "ran\n"
