import os
import shutil

import pytest

from .board import TOOLS, Board


@pytest.fixture(scope="session")
def new_board(build, tmp_path_factory):
    if missing := [tool for tool in TOOLS if not shutil.which(tool)]:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"{' and '.join(missing)} must be installed: see docs/microcontrollers.md")
    return lambda: Board(build / "bin/darter", build / "firmware", tmp_path_factory.mktemp("board"))
