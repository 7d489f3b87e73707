import random
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from .models import Port, echo

COMMANDS = ["run", "bench", "inspect", "embed"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(darter, command):
    assert f"  darter {command} mobilenet.tflite" in darter.text(command, "--help")
    assert command in darter.text("--help")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["fly"], "fly"),
        (["run"], "model is required"),
        (["bench", "x.tflite", "--threads", "0"], "--threads"),
        (["run", "x.tflite", "x.png", "--colour"], "--colour"),
    ],
)
def test_bad_usage(darter, words, message):
    assert message in darter.error(*words, status=2)


@pytest.mark.parametrize("command", COMMANDS)
def test_bad_model_files(darter, demo, command):
    Path("empty").touch()
    Path("cut").write_bytes((demo / "shapes.tflite").read_bytes()[:5000])
    Path("folder").mkdir()
    for name in "missing", "empty", "cut", "folder", str(demo / "triangle.png"):
        assert name in darter.error(command, name)


@pytest.mark.parametrize("name", ["in.jpg", "in.png", "in.bmp", "in.npy", "in.npz", "model.tflite"])
def test_damaged_files_never_crash(darter, name):
    pixels = np.zeros((4, 4, 3), np.uint8)
    for suffix in "jpg", "png", "bmp":
        Image.fromarray(pixels).save(f"in.{suffix}")
    np.save("in.npy", pixels)
    np.savez("in.npz", pixels)
    model = darter.model(echo(Port("uint8", [1, 4, 4, 3]), normalization=([0], [1]), labels="abc"))
    whole = Path(name).read_bytes()
    rng = random.Random(0)
    for _ in range(60):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] = rng.choice([0, 1, 127, 128, 255])
        Path(name).write_bytes(damaged)
        done = darter.call("run", model, "in.png" if name == model else name)
        assert done.returncode in (0, 1)
        assert all(line.startswith("darter: ") for line in done.stderr.splitlines())


def test_the_examples_in_the_manual_run(darter, demo):
    Path("examples").symlink_to(demo.parent)
    manual = (demo.parents[1] / "docs/cli.md").read_text()
    examples = [line.split()[1:] for line in manual.splitlines() if line.startswith("darter ")]
    assert {words[0] for words in examples} == set(COMMANDS)
    for words in examples:
        assert darter.text(*words)
