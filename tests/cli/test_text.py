from pathlib import Path

import numpy as np
import pytest

from .models import Port, echo


def fed(darter, shape, file):
    (output,) = darter.json("run", darter.model(echo(Port("string", shape))), file)["outputs"]
    return np.reshape(output["values"], output["shape"]).tolist()


def written(content, name="in.txt"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


@pytest.mark.parametrize(
    "text", ["un café\n\n two", "\ufeffun café\r\n\r\n two\r\n\r\n", "un café\r\r two\r \r"]
)
@pytest.mark.parametrize(
    ("shape", "strings"),
    [
        ([], "un café\n\n two"),
        ([1], ["un café\n\n two"]),
        ([3], ["un café", "", " two"]),
        ([-1, 3], [["un café", "", " two"]]),
        ([-1, 1], [["un café"], [""], [" two"]]),
    ],
)
def test_text_is_one_string_or_one_per_line(darter, text, shape, strings):
    assert fed(darter, shape, written(text)) == strings


def test_raw_bytes_are_one_string(darter):
    assert fed(darter, [-1], written("a\0\r\nb\n", "in.raw")) == ["a\0\r\nb\n"]


@pytest.mark.parametrize("order", "CF")
def test_arrays_of_bytes(darter, order):
    strings = np.array([[b"a", b"", b"b\0c"], [b"long one", b"d", b"e"]], order=order)
    np.save("in.npy", strings)
    (same,) = darter.outputs(echo(Port("string", [-1, 3])), "in.npy")
    np.testing.assert_array_equal(same, strings)
    written(Path("in.npy").read_bytes()[:-8], "in.npy")
    assert "are not [2, 3] strings" in darter.error("run", "model.tflite", "in.npy")


def test_a_folder_gives_its_text(darter):
    Path("folder").mkdir()
    written("words", "folder/a.txt")
    written("other", "folder/b.png")
    assert fed(darter, [1], "folder") == ["words"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\nb\nc", "it has 3 strings, but input 'x' takes string [2]"),
        ("a\nb".encode("utf-16"), "not UTF-8 text"),
        ("\n", "no text"),
    ],
)
def test_other_text_is_refused(darter, content, message):
    model = darter.model(echo(Port("string", [2])))
    assert message in darter.error("run", model, written(content))
