"""The library that firmware takes, apart from any real model."""

import re

import pytest

from conformance.trial import Trial
from conformance.writer import to_tflite

from .board import TARGETS, Job, run


@pytest.mark.parametrize("target", TARGETS)
def test_a_kernel_runs_on_plain_arrays(new_board, target):
    board = new_board(target)
    assert board.run(board.image("kernel")).splitlines() == [
        f"{dtype} 1 4 4 1: 1 5 2 6 9 13 10 14 3 7 4 8 11 15 12 16" for dtype in ("float32", "int8")
    ]


def roll_of(rows):
    g = Trial("roll")
    one, first_axis = g.const("int32", data=[1]), g.const("int32", data=[0])
    g.op("Roll", [g.input("float32", [rows, 0]), one, first_axis])
    g.finish()
    return to_tflite(g)


def test_scratch_whose_size_wraps_at_32_bits_is_refused(new_board):
    """Roll takes 8 bytes a row. `darter embed` refuses 4 GiB, so the file is swapped afterwards."""
    board = new_board()
    (path := board.folder / "roll.tflite").write_bytes(roll_of(3))
    board.embed("roll", path)
    board.feed("roll", Job([[]], [[]]))
    source = board.folder / "roll.cc"
    hostile = ", ".join(map(str, roll_of(1 << 29)))
    source.write_text(re.sub(r"(?<=kFile\[\] = \{)[^}]*", hostile, source.read_text()))
    printed = board.run(board.image("measure_loading"), status=1)
    assert "shape [536870912, 0] is past the limit of 67108864 elements" in printed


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
