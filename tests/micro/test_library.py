"""The library that firmware takes, apart from any model."""

import re

import pytest

from .board import TARGETS, run


@pytest.mark.parametrize("target", TARGETS)
def test_a_kernel_runs_on_plain_arrays(new_board, target):
    board = new_board(target)
    assert board.run(board.image("kernel")).splitlines() == [
        f"{dtype} 1 4 4 1: 1 5 2 6 9 13 10 14 3 7 4 8 11 15 12 16" for dtype in ("float32", "int8")
    ]


@pytest.fixture(scope="module")
def symbols(new_board):
    """Those that the files of sources.txt define, and those that they need from elsewhere."""
    board = new_board()
    board.image("darter_micro")
    listed = run("arm-none-eabi-nm", "-gC", board.build / "darter_micro/libdarter_micro.a")
    rows = re.findall(r"^.{8} (\w) (.+)$", listed, re.M)
    defined = {name for kind, name in rows if kind != "U"}
    return defined, {name for _, name in rows} - defined


def test_the_sources_need_nothing_else_of_darter_and_no_heap(symbols):
    _, needed = symbols
    assert "memcpy" in needed
    unwanted = r"darter::|alloc|\bfree\b|operator (new|delete)|__throw|__cxa_(?!pure)|_Unwind"
    assert not [name for name in needed if re.search(unwanted, name)]


def test_each_operator_is_in_the_sources_or_listed_as_left_out(symbols, pytestconfig):
    def listed(pattern):
        text = "".join(path.read_text() for path in pytestconfig.rootpath.glob(pattern))
        return {f"darter::ops::{name}" for name in re.findall(r"DARTER_OPERATOR\((\w+)\)", text)}

    defined, _ = symbols
    assert listed("src/ops/*/operators.inc") - defined == listed("src/micro/desktop_only.inc")
