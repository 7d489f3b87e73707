import numpy as np
import pytest

import darter as package
from python import models as examples

from . import models


def test_the_report_is_the_commands(compare):
    reference, model = models.sums("a.tflite"), models.sums("b.tflite", [1 / 127] * 4)
    report = package.diff(model, reference=reference, seed=3)
    printed = compare(model, "--reference", reference, "--seed=3")
    assert not report
    assert printed == {name: getattr(report, name) for name in printed}
    assert report.html.startswith("<!doctype html>")


def test_inputs_go_by_name_or_by_position(darter):
    model = darter.model(examples.arithmetic())
    x, y = np.float32([[1, 2, 3]]), np.float32([[4, 5, 6]])
    assert package.diff(model, subject="litert", inputs=[{"x": x, "y": y}, [y, x]], record="a.spec")
    assert (darter.folder / "a.spec").read_text().count('"scaled" value: "3,6,9"') == 4
    with pytest.raises(RuntimeError, match="no array was given for the input 'y'"):
        package.diff(model, inputs=[{"x": x, "z": y}])
    with pytest.raises(ValueError, match="nothing would be compared"):
        package.diff(model, inputs=[])
