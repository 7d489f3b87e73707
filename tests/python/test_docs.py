import re

from . import models


def test_examples_run(pytestconfig, tmp_path, monkeypatch):
    page = (pytestconfig.rootpath / "docs/python.md").read_text()
    (tmp_path / "model.tflite").write_bytes(models.arithmetic())
    monkeypatch.chdir(tmp_path)
    shapes = []
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names := {})
        shapes.append(names["result"].shape)
    assert shapes == [(5, 3), (1, 3)]
