"""What real programs written for LiteRT count on."""

import numpy as np
import pytest

import darter

from . import models
from .child import run_python


@pytest.fixture
def interpreter(tmp_path):
    (path := tmp_path / "model.tflite").write_bytes(models.arithmetic())
    return darter.Interpreter(str(path))  # By position, with no thread count.


def test_resizing_by_tensor_index_while_streaming(interpreter):
    for rows in (1, 4, 2, 4):
        for index in (0, 1):
            interpreter.resize_tensor_input(index, [rows, 3], strict=True)
        interpreter.allocate_tensors()
        interpreter.tensor(0)()[:] = rows
        interpreter.tensor(1)()[:] = 0
        interpreter.invoke()
        assert interpreter.tensor(models.SCALED)().tolist() == [[rows, 2 * rows, 3 * rows]] * rows


def test_details_are_matched_in_sets_and_unpacked(interpreter):
    details = interpreter.get_input_details()[0]
    scale, zero_point = details["quantization"]
    assert details["dtype"] in {np.float32, np.int8} and (scale, zero_point) == (0, 0)


def test_checking_for_the_distribution():
    code = "import darter.compat, importlib.metadata as m; {}; print(m.version('tflite-runtime'))"
    assert run_python("-c", code.format("darter.compat.install()")).stdout == "2.14.0\n"
    assert "PackageNotFoundError" in run_python("-c", code.format("pass")).stderr


def test_registering_custom_operators():
    def open_with_registerer(content):
        return darter.InterpreterWithCustomOps(["RegisterMine"], model_content=content)

    assert open_with_registerer(models.arithmetic()).num_subgraphs() == 2
    g = models.Builder(0)
    g.op("Mine", [g.input("float32", [2])])
    with pytest.raises(ValueError, match=r"cannot call .* Mine \(custom\)"):
        open_with_registerer(models.finish(g))
