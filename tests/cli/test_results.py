from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from .models import Port, echo

SCORES = Port("float32", [1, 3])
NAMES = ["red fox", "café", "7 up"]


@pytest.fixture
def classify(darter):
    np.save("in.npy", [[0.5, 0.3, 0.2]])

    def words(labels, *flags):
        Path("labels.txt").write_bytes(labels.encode() if isinstance(labels, str) else labels)
        return "run", darter.model(echo(SCORES)), "in.npy", "--labels", "labels.txt", *flags

    return words


def labels_of(result):
    return [entry.get("label") for entry in result["outputs"][0]["top"]]


@pytest.mark.parametrize(
    "text",
    [
        "red fox\ncafé\n7 up",
        "\ufeffred fox\r\ncafé\r\n7 up\r\n\r\n",
        "red fox\rcafé\r7 up\r",
        "\n red fox \n\ncafé\t\n7 up\n",
        "0 red fox\n1 café\n2 7 up\n",
        "2: 7 up\n0: red fox\n1: café\n",
        "0,red fox\n1,café\n2,7 up\n",
        "1. red fox\n2. café\n3. 7 up\n",
    ],
)
def test_label_files_as_people_save_them(darter, classify, text):
    assert labels_of(darter.json(*classify(text))) == NAMES


@pytest.mark.parametrize(
    "names",
    [
        ["0", "1", "2"],
        ["30 km/h", "50 km/h", "70 km/h"],
        ["0.5x", "1.0x", "2.0x"],
        ["1 euro", "2 euro", "5 euro"],
    ],
)
def test_numbers_in_names_are_not_indices(darter, classify, names):
    assert labels_of(darter.json(*classify("\n".join(names)))) == names


def test_a_label_too_many_or_too_few_needs_an_offset(darter, classify):
    assert "names 4 classes and the model has 3" in darter.error(*classify("none\na\nb\nc"))
    assert "names 2 classes and the model has 3" in darter.error(*classify("0 b\n1 c"))
    assert labels_of(darter.json(*classify("none\na\nb\nc", "--label-offset=1"))) == list("abc")
    assert labels_of(darter.json(*classify("b\nc", "--label-offset=-1"))) == [None, "b", "c"]


def test_labels_must_be_text(darter, classify):
    assert "UTF-8" in darter.error(*classify("a\nb\nc".encode("utf-16")))
    assert "no labels" in darter.error(*classify(""))


def test_labels_cannot_steer_the_terminal(darter, classify):
    assert "a?[2Jb" in darter.text(*classify("a\x1b[2Jb\nc\nd"))


def test_packed_labels_and_dequantized_scores(darter):
    np.save("in.npy", np.uint8([[10, 30, 20]]))
    model = darter.model(echo(Port("uint8", [1, 3], (0.25, 10)), labels=NAMES))
    assert darter.text("run", model, "in.npy", "--top", 2).splitlines() == [
        "in.npy",
        "    5.0000     1 café",
        "    2.5000     2 7 up",
    ]


def test_nan_ranks_last(darter):
    np.save("in.npy", [[np.nan, -1, 2]])
    result = darter.json("run", darter.model(echo(SCORES)), "in.npy")
    assert [entry["index"] for entry in result["outputs"][0]["top"]] == [2, 1, 0]


@pytest.mark.parametrize("shape", [[1, 2, 3, 3], [1, 3, 2, 5]])
def test_masks_have_the_size_of_the_image(darter, shape):
    height, width = shape[1:3] if shape[-1] == 3 else shape[2:]
    classes = (np.arange(height * width).reshape(height, width) % 3).repeat(8, 0).repeat(8, 1)
    Image.fromarray(np.uint8(np.eye(3)[classes] * 255)).save("in.png")
    model = darter.model(echo(Port("uint8", shape, (1 / 255, 0)), labels=NAMES))
    shares = darter.json("run", model, "in.png", "-o", "out")["outputs"][0]["mask"]
    np.testing.assert_array_equal(Image.open("out/in.png.mask0.png"), classes)
    assert {entry["label"]: entry["share"] for entry in shares} == {
        name: pytest.approx(np.mean(classes == index)) for index, name in enumerate(NAMES)
    }


def test_other_tensors_are_summarized(darter):
    np.save("in.npy", np.arange(40.0).reshape(2, 20) % 37 - 1)
    words = "run", darter.model(echo(Port("float32", [2, 20]))), "in.npy"
    assert "x: float32 [2, 20], min -1, max 35 at [1, 16]" in darter.text(*words)
    assert "shape of a mask" in darter.error(*words, "--as", "mask")
    assert "class scores" in darter.error(*words, "--as", "classes")
