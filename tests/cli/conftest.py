import json
import subprocess

import numpy as np
import pytest


class Command:
    """Runs `darter` in a folder of its own."""

    def __init__(self, program, folder):
        self.folder = folder
        self.program = program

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
def darter(build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command(build / "bin/darter", tmp_path)


@pytest.fixture
def demo(pytestconfig):
    return pytestconfig.rootpath / "examples/demo"
