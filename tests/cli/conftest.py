import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


class Command:
    """Runs `darter` in a folder of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.program = Path(os.environ.get("DARTER_BUILD", ROOT / "build/release"), "bin/darter")

    def call(self, *words):
        return subprocess.run(
            [self.program, *map(str, words)],
            cwd=self.folder,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=120,
        )

    def text(self, *words):
        done = self.call(*words)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def json(self, *words):
        return json.loads(self.text(*words, "--json"))

    def error(self, *words, status=1):
        """The one line that a failing command prints."""
        done = self.call(*words)
        assert (done.returncode, done.stdout) == (status, "")
        (line,) = done.stderr.splitlines()
        assert line.startswith("darter: ")
        return line

    def model(self, content):
        (self.folder / "model.tflite").write_bytes(content)
        return "model.tflite"

    def outputs(self, content, *words):
        """The arrays that a run of this model saves."""
        saved = self.json("run", self.model(content), *words, "--as=tensor", "-o", "out")["saved"]
        return [np.load(self.folder / path) for path in saved]


@pytest.fixture
def darter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command(tmp_path)


@pytest.fixture
def demo():
    return ROOT / "examples/demo"
