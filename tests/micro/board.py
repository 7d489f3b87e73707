"""Embeds models, builds examples/firmware around them, and runs it under QEMU."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SOURCE = Path(__file__).parents[2] / "examples/firmware"

# Per target of `darter embed`: its compiler, and its emulated board.
TARGETS = {
    "cortex-m4": ("arm-none-eabi-g++", "qemu-system-arm -M mps2-an386"),
    "cortex-m55": ("arm-none-eabi-g++", "qemu-system-arm -M mps3-an547"),
    "riscv32": ("riscv64-unknown-elf-gcc", "qemu-system-riscv32 -M virt -bios none"),
}


def run(*command, cwd=None, status=0):
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=1200,
    )
    assert done.returncode == status, done.stdout[-3000:]
    return done.stdout


@dataclass
class Job:
    """A model, and per invoke its inputs and the outputs that the desktop gives."""

    feeds: list
    wanted: list


class Board:
    """The models in one folder. Boards of one target share a build folder and its library."""

    def __init__(self, darter, target, build, folder):
        self.darter, self.target, self.build, self.folder = darter, target, build, folder
        self.jobs = {}

    def embed(self, name, model):
        """The command's report, or its error."""
        words = [self.darter, "embed", model, "--target", self.target, "--json", "--name", name]
        done = subprocess.run([*words, "-o", self.folder], capture_output=True, text=True)
        assert done.returncode in (0, 1), done.stderr
        return done.stderr if done.returncode else json.loads(done.stdout)

    def feed(self, name, job):
        values = b"".join(each.tobytes() for inputs in job.feeds for each in inputs)
        (self.folder / f"{name}.in").write_bytes(bytes([len(job.feeds)]) + values)
        self.jobs[name] = job

    def image(self, name):
        options = ["--toolchain", SOURCE / f"boards/{self.target}.cmake", f"-DMODELS={self.folder}"]
        run("cmake", "-S", SOURCE, "-B", self.build, "-G", "Ninja", *options)
        run("cmake", "--build", self.build, "--target", name)
        return self.build / name

    def run(self, image, cwd=None, status=0):
        """What the firmware prints."""
        options = ["-nographic", "-semihosting", "-icount", "shift=0", "-kernel", image]
        emulator = TARGETS[self.target][1].split()
        return run(*emulator, *options, cwd=cwd or self.folder, status=status)

    def measure(self, image="measure"):
        """Per model, the figures that the firmware prints."""
        printed = self.run(self.image(image))
        return {
            name: {key: int(value) for key, value in map(str.split, figures.split(", "))}
            for name, figures in re.findall(r"^(\w+): (.*)$", printed, re.M)
        }

    def outputs(self, name):
        """Per invoke, those of the last measure."""
        with (self.folder / f"{name}.out").open("rb") as file:
            runs = [
                [np.frombuffer(file.read(y.nbytes), y.dtype).reshape(y.shape) for y in outputs]
                for outputs in self.jobs[name].wanted
            ]
            assert not file.read(), f"{name} gave too many bytes"
        return runs


def code_bytes(image):
    """Per object file, the bytes of code that the linker kept."""
    text = image.with_suffix(".map").read_text().partition("Linker script and memory map")[2]
    sizes = {}
    for size, origin in re.findall(r"^ \.text\S*\s+0x\w+\s+0x(\w+) (\S+)$", text, re.M):
        sizes[origin] = sizes.get(origin, 0) + int(size, 16)
    return sizes
