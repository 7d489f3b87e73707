"""Under any cap on its address space, each interface gives its result or an error."""

import resource
import subprocess
from pathlib import Path

import pytest

from python import models
from python.child import run_python

CAPS = [step * step << 14 for step in range(0, 60, 2)] + [1 << 30]  # Bytes to spare.


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Its weights, its tensors and its many nodes each take memory."""
    g = models.Builder(0)
    x = g.input("float32", [1, 32, 32, 64])
    x = g.op("CONV_2D", [x, g.const("float32", [64, 3, 3, 64]), None], stride_w=1, stride_h=1)
    x = g.op("MEAN", [x, g.const("int32", data=[1, 2])])
    for step in range(500):
        x = g.op("NEG", [x]) if step % 2 else g.op("CUMSUM", [x, g.const("int32", data=1)])
    path = tmp_path_factory.mktemp("capped") / "model.tflite"
    path.write_bytes(models.finish(g))
    return path


@pytest.mark.parametrize("interface", ["python", "c"])
def test_a_library(model, interface):
    done = run_python(Path(__file__).with_name("under_caps.py"), interface, model, *map(str, CAPS))
    assert set(done.stdout.split()) == {"ran", "refused"}, done.stderr


def test_the_command(build, model):
    def call(cap, *words):
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (cap, cap))

        command = [build / "bin/darter", *words]
        return subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)

    least = next(cap << 20 for cap in range(8, 64) if call(cap << 20, "--version").returncode == 0)
    calls = [
        call(
            least + cap,
            "bench",
            model,
            "--threads=2",
            "--runs=1",
            "--seconds=0",
            "--warmup_min_secs=0",
        )
        for cap in CAPS
    ]
    assert {done.returncode for done in calls} == {0, 1}
    assert all("memory" in done.stderr for done in calls if done.returncode)
