"""Two versions of a model, layer by layer, and the page that shows it."""

from html.parser import HTMLParser
from pathlib import Path

import pytest

from models import catalog

from . import models


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def test_the_layer_with_a_narrow_range_is_the_noisiest_and_saturates(darter, compare):
    reference = models.sums("float.tflite")
    model = models.sums("int8.tflite", [1 / 127, 2 / 127, 2 / 127, 8 / 127])
    layers = compare(model, "--reference", reference)["layers"]
    assert [layer["node"] for layer in layers] == [0, 1, 2, 3]
    assert [layer["saturated"] for layer in layers] == [0, 0, pytest.approx(0.5, abs=0.07), 0]
    assert layers[2]["added"]["snr_db"] < 15 < 40 < layers[1]["added"]["snr_db"]
    assert layers[3]["added"]["agrees"], "the clipping of its input is not this node's noise"
    assert layers[3]["inherited"] == layers[2]["total"]
    text = darter.call("diff", model, "--reference", reference).stdout
    assert "node 2 (ADD" in text.split("inherited      total\n")[1].splitlines()[0]
    assert "% of node 2 (ADD" in text


def test_an_input_past_its_range_saturates_only_against_floats(compare):
    reference = models.sums("float.tflite")
    model, copy = (models.sums(f"{n}.tflite", [2**i / 127 for i in range(4)]) for n in "ab")
    first = compare(model, "--reference", reference, "--range=-2,2")["first_divergence"]
    assert (first["op"], first["saturated"]) == ("QUANTIZE", pytest.approx(0.5, abs=0.07))
    assert compare(model, "--reference", copy, "--range=-2,2")["agrees"]


def test_a_reproducer_between_two_files_is_cropped(darter, compare):
    reference = models.sums("float.tflite")
    model = models.sums("int8.tflite", [1 / 127, 1 / 127, 2 / 127, 4 / 127])
    compare(model, "--subject", model, "--reference", reference, "--reproducer=small")
    assert 'value: "1,1"' in Path("small/model.spec").read_text()
    assert darter.call("test", "small/model.spec").returncode == 1


def test_the_page_stands_alone_and_names_stay_text(darter):
    name = "<script>alert(1)</script>'\"&"
    reference = models.network("float32", path="a.tflite", prefix=name)
    model = models.network(path="<b>.tflite", prefix=name)
    assert darter.call("diff", model, "--reference", reference, "--report=a.html").returncode == 1
    page = Page("a.html")
    assert {"svg", "polyline", "figure"} <= page.tags
    assert not page.tags & {"script", "link", "img"}
    assert not page.attributes & {"src", "href"}
    assert f"node 0 (CONV_2D '{name}n0')" in page.text
    assert "<b>.tflite" in page.text


@catalog.needs_folder
def test_litert_first_rounds_differently_in_the_first_convolution(compare):
    model = catalog.model_path("classify_mobilenet-v2-224_int8")
    report = compare(model, "--subject=litert", "--runs=1")
    first = report["first_divergence"]
    assert (first["op"], first["added"]["worst_steps"]) == ("CONV_2D", 1)
    assert first["inherited"]["agrees"]
