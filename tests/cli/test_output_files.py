"""A file that the command writes is whole, or as it was."""

import os
import resource
import signal
import subprocess

import pytest

from python import models


def few_bytes_per_file():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "run {model} {image} --as=tensor -o out",
        "run segmenter.tflite {image} --pixel-range=0,1 --as=mask -o out",
        "bench {model} --seconds=0 --warmup_min_secs=0 --trace trace.json",
        "embed {model} --name shapes -o out",
        "diff {model} --report page.html",
    ],
)
def test_a_full_disk_changes_nothing(darter, demo, line):
    (darter.folder / "segmenter.tflite").write_bytes(models.identity("float32", [1, 32, 32, 3]))
    words = [
        word.format(model=demo / "shapes.tflite", image=demo / "triangle.png")
        for word in line.split()
    ]

    def fail():
        before = contents(darter.folder)
        done = subprocess.run(
            [darter.program, *words], preexec_fn=few_bytes_per_file, capture_output=True, text=True
        )
        assert done.returncode > 0
        assert "File too large" in done.stderr
        assert contents(darter.folder) == before

    fail()
    darter.text(*words)
    assert len(contents(darter.folder)) > 1
    fail()


def test_links_modes_and_pipes_stay_what_they_are(darter, demo):
    words = "diff", demo / "shapes.tflite", "--report"
    (page := darter.folder / "page.html").touch(0o600)
    os.symlink(page, "link.html")
    darter.text(*words, "link.html")
    assert os.path.islink("link.html")
    assert page.stat().st_mode & 0o777 == 0o600
    assert page.read_text()[:200] in darter.text(*words, "/dev/stdout")
    assert "<html" in page.read_text()
