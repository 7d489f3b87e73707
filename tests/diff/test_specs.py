"""`darter test`, and `darter diff --record`."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from conformance.graph import Quant
from python import models as examples

from . import models

KEYED = """load_model: model.tflite
reshape { input { key: "y" value: "2,3" } input { key: "x" value: "2, 3" } }
invoke {
  id: "first"
  input { key: "x" value: "1,1,1,0,0,0" }
  input { key: "y" value: "2,3,4,1e1,-1,+0.5" }
  output { key: "scaled" value: "1,4,9,10,-2,1.5" }
  output_shape { key: "scaled" value: "2,3" }
}
"""
POSITIONAL = """load_model "model.tflite"  # The colon is optional.
unknown { anything: 1 }
invoke { input: "2,3,4" input: "1,1,1" output: "1,4,9" }
init_state: "x"
invoke { output: "2,6,12" }
"""


@pytest.fixture
def spec(darter):
    darter.model(examples.arithmetic())

    def write(text):
        Path("a.spec").write_bytes(text.encode())
        return "a.spec"

    return write


@pytest.mark.parametrize("subject", ["cpu", "reference", "litert", "model.tflite"])
def test_both_forms_pass_on_any_side(darter, spec, subject):
    text = darter.text("test", spec(KEYED + POSITIONAL), "--subject", subject)
    assert text == "a.spec: 3 of 3 invocations pass\n"


def test_crlf_and_a_byte_order_mark_are_fine(darter, spec):
    assert "2 of 2" in darter.text("test", spec("\ufeff" + POSITIONAL.replace("\n", "\r\n")))


def test_the_model_is_beside_the_spec_unless_it_is_given(darter, spec):
    Path("folder").mkdir()
    Path(spec(KEYED)).rename("folder/a.spec")
    assert "folder/model.tflite" in darter.call("test", "folder/a.spec").stderr
    assert darter.text("test", "folder/a.spec", "--model=model.tflite")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-2,1.5", "-2.01,1.5", None),
        ("-2,1.5", "-2.03,1.5", "at [1, 1]: expected -2.03, got -2"),
        (
            '"scaled" value: "2,3"',
            '"scaled" value: "3,2"',
            "expected float32 [3, 2], got float32 [2, 3]",
        ),
    ],
)
def test_limits_are_the_drivers(darter, spec, old, new, message):
    done = darter.call("test", spec(KEYED.replace(old, new)))
    assert done.returncode == (1 if message else 0)
    assert (message or "1 of 1") in done.stdout


@pytest.mark.parametrize(
    ("dtype", "value", "status"),
    [("qint8", "51.9", 0), ("qint8", "52.1", 1), ("quint8", "111", 0), ("quint8", "112", 1)],
)
def test_int8_outputs_are_real_and_uint8_outputs_are_stored(darter, dtype, value, status):
    model = models.constant(dtype, [110], "q.tflite", Quant(0.5, 10))
    Path("a.spec").write_text(f'load_model: {model} invoke {{ output: "{value}" }}')
    assert darter.call("test", "a.spec").returncode == status


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (KEYED[:-2], "line 3: the block 'invoke' is never closed"),
        (KEYED + "}", "line 10: '}' closes nothing"),
        (KEYED.replace("\n", "\r") + "}", "line 10: '}' closes nothing"),
        (KEYED.replace("\n", "\r\n") + "}", "line 10: '}' closes nothing"),
        (KEYED + 'id: "', "line 10: a quotation is never closed"),
        (KEYED + "invoke", "line 10: the text ends where a value should be"),
        (KEYED + "a {" * 100, "line 10: blocks are nested too deeply"),
        (KEYED + 'reshape { input: "99999,99999" } invoke {}', "are past the limit"),
        (KEYED.replace("1e1", "ten"), "line 6: 'ten' is not a number"),
        (
            KEYED.replace("1,1,1,", ""),
            "line 5: input 'x' is float32 [2, 3], but 3 values are given",
        ),
        (KEYED.replace("1,4,9,", ""), "line 7: 3 values are given for the shape [2, 3]"),
        (KEYED.replace('"y"', '"z"'), """line 2: the model has no input 'z'; it has ["y", "x"]"""),
        (KEYED.replace("load_model", "load"), "line 1: no model is loaded"),
        (KEYED.replace("output", "ouput"), "nothing would be compared"),
        ("", "nothing would be compared"),
    ],
)
def test_a_malformed_spec_fails_with_its_line(darter, spec, text, message):
    done = darter.call("test", spec(text))
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_junit_has_each_invocation_and_each_spec_that_cannot_run(darter, spec):
    spec(POSITIONAL + KEYED.replace("first", "<&é>").replace("-2,", "2,"))
    assert darter.call("test", "a.spec", "absent.spec", "--junit=a.xml").returncode == 2
    ran, absent = ElementTree.parse("a.xml").getroot()
    assert (ran.get("tests"), ran.get("failures"), absent.get("errors")) == ("3", "1", "1")
    assert [len(case) for case in ran] == [0, 0, 1]
    assert ran[2].get("name") == "line 8 (id <&??>)"


@pytest.mark.parametrize(
    "dtype",
    [
        "float32",
        "float16",
        "float64",
        "qint8",
        "quint8",
        "qint16",
        "int64",
        "bool",
        "complex64",
        "string",
    ],
)
def test_a_record_replays_exactly(darter, compare, dtype):
    model = darter.model(examples.identity(dtype, [2, 3]))
    darter.text("diff", model, "--record=a.spec")
    assert "6 of 6" in darter.text("test", "a.spec", "--atol=0", "--rtol=0")
    assert compare(model, "--reference=a.spec")["agrees"]


def test_a_record_keeps_state_and_the_signature(darter):
    for content, words in (
        (examples.accumulator(), []),
        (examples.arithmetic(), ["--signature=negate"]),
    ):
        darter.text("diff", darter.model(content), "--record=a.spec", *words)
        assert "6 of 6" in darter.text("test", "a.spec", "--subject=reference")


def test_a_record_shows_that_the_model_changed(darter, compare):
    darter.text("diff", models.network("float32"), "--record=a.spec")
    content = bytearray(Path("model.tflite").read_bytes())
    weights = examples.unpack(bytes(content)).buffers[-1].data.tobytes()
    darter.model(content.replace(weights, bytes(len(weights))))
    report = compare("model.tflite", "--reference=a.spec")
    assert (report["agrees"], report["first_divergence"]) == (False, None)
    assert "the difference is in the model file" in report["notes"][-1]


def test_the_examples_in_the_manual_run(darter, pytestconfig):
    Path("examples").symlink_to(pytestconfig.rootpath / "examples")
    manual = (pytestconfig.rootpath / "docs/diff.md").read_text()
    commands = manual.split("```sh\n")[1].split("```")[0].splitlines()
    assert [darter.call(*line.split()[1:]).returncode for line in commands] == [0, 0, 0]
