import os
import shutil

import pytest

from .board import TARGETS, Board


@pytest.fixture(scope="session")
def new_board(build, tmp_path_factory):
    def new_board(target="cortex-m4"):
        compiler, emulator = TARGETS[target]
        if missing := [tool for tool in (compiler, emulator.split()[0]) if not shutil.which(tool)]:
            # The tools for RISC-V take 1.4 GB, so CI goes without.
            stop = pytest.fail if os.environ.get("CI") and target != "riscv32" else pytest.skip
            stop(f"{' and '.join(missing)} must be installed: see docs/microcontrollers.md")
        folder = tmp_path_factory.mktemp("board")
        return Board(build / "bin/darter", target, build / f"firmware-{target}", folder)

    return new_board
