"""What is said of two outputs, and when nothing can be."""

import math
import venv
from functools import reduce
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from conformance.graph import Quant
from darter import available_isas
from python import models as examples

from . import models


@pytest.fixture
def between(compare):
    def measure(dtype, expected, actual, *words, q=None):
        reference = models.constant(dtype, expected, "a.tflite", q)
        subject = models.constant(dtype, actual, "b.tflite", q)
        report = compare(reference, "--subject", subject, "--runs=1", *words)
        return report["passes"][0]["outputs"][0]

    return measure


def test_statistics_are_those_of_numpy(between):
    random = np.random.default_rng(0)
    a = random.normal(size=(2, 3, 4, 5)).astype(np.float32)
    b = a.copy()
    b[0, 2, 1, 3] += 0.5
    b[1, 0, 3, 4] -= 0.25
    found = between("float32", a, b)
    a, b = a.astype(float), b.astype(float)
    assert (found["elements"], found["mismatches"]) == (120, 2)
    assert [example["index"] for example in found["examples"]] == [[0, 2, 1, 3], [1, 0, 3, 4]]
    assert found["worst_absolute"] == np.abs(a - b).max()
    assert found["worst_relative"] == (np.abs(a - b) / np.maximum(abs(a), abs(b))).max()
    assert found["cosine"] == pytest.approx((a * b).sum() / np.linalg.norm(a) / np.linalg.norm(b))
    assert found["snr_db"] == pytest.approx(10 * math.log10((a**2).sum() / ((a - b) ** 2).sum()))


@pytest.mark.parametrize(
    ("dtype", "expected", "actual", "words", "mismatches"),
    [
        ("int32", [100_000, 5], [100_001, 5], [], 1),
        ("int32", [100_000, 5], [100_001, 5], ["--rtol=0.1"], 1),
        ("int64", [2**62], [2**62 + 1], [], 1),
        ("bool", [True, False], [True, True], [], 1),
        ("string", [b"a", b"b"], [b"a", b"c"], [], 1),
        ("complex64", [1 + 2j], [1 + 3j], [], 1),
        ("float32", [100, 0], [100.1, 0.009], [], 0),
        ("float32", [100, 0], [100.2, 0.011], [], 2),
        ("float32", [100, 0], [100.2, 0.011], ["--atol=0.25"], 0),
        ("float32", [100, 0], [100.2, 0.011], ["--rtol=0.01"], 1),
    ],
)
def test_tolerances_suit_the_type(between, dtype, expected, actual, words, mismatches):
    assert between(dtype, expected, actual, *words)["mismatches"] == mismatches


def test_quantized_values_count_in_steps_and_real_units(between):
    arrays = "qint8", [10, 20, 30], [10, 21, 33]
    found = between(*arrays, q=Quant(0.5, 4))
    assert (found["mismatches"], found["worst_steps"], found["worst_absolute"]) == (2, 3, 1.5)
    assert found["examples"][0] == {
        "run": 0,
        "index": [1],
        "expected": "20 (8)",
        "actual": "21 (8.5)",
    }
    assert between(*arrays, "--steps=2", q=Quant(0.5, 4))["mismatches"] == 1
    assert between(*arrays, "--steps=3", q=Quant(0.5, 4))["agrees"]


def test_nan_infinity_and_shape_are_reported_as_such(between):
    nan, inf = math.nan, math.inf
    found = between("float32", [nan, nan, inf, inf, 1], [nan, 1, inf, -inf, inf], "--atol=1e30")
    assert (found["mismatches"], found["nans"], found["infinities"]) == (3, 1, 2)
    assert (
        between("float32", [[1, 2]], [1, 2])["layout"] == "expected float32 [1, 2], got float32 [2]"
    )


def test_comparing_nothing_is_not_a_pass(darter):
    model = darter.model(examples.identity("float32", [0]))
    assert "nothing was compared" in darter.error("diff", model, status=2)


def test_the_default_is_cpu_against_reference(darter):
    lines = darter.text("diff", models.network()).splitlines()
    assert lines[0] == "single-inference pass: 0 of 3 runs differ"
    assert lines[-2:] == ["all 4 nodes are right on right inputs", "cpu agrees with reference."]


def test_inputs_follow_the_seed_and_differ_from_run_to_run(darter):
    model = darter.model(examples.identity("float32", [4]))

    def inputs(*words):
        darter.text("diff", model, "--record=a.spec", *words)
        return [line for line in Path("a.spec").read_text().splitlines() if "output {" in line]

    assert len(set(inputs())) == 6
    assert inputs() == inputs() != inputs("--seed=1")
    assert all('value: "7,7,7,7"' in line for line in inputs("--range=7,7"))
    np.save("x.npy", np.float32([1, 2, 3, 4]))
    assert ['value: "1,2,3,4"' in line for line in inputs("x.npy")] == [True, True]


def test_signatures_and_shapes_can_be_chosen(darter, compare):
    model = darter.model(examples.arithmetic())
    for subject in "cpu", "litert":
        outputs = compare(model, "--signature=negate", "--subject", subject)["passes"][0]["outputs"]
        assert [(o["name"], o["agrees"]) for o in outputs] == [
            ("negated", True),
            ("magnitude", True),
        ]
    assert compare(model, "--shape=5,3:5,3")["passes"][0]["outputs"][0]["type"] == "float32 [5, 3]"
    assert '["scale", "negate"]' in darter.error("diff", model, "--signature=x", status=2)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--subject=gpu"], "the side 'gpu' is not a file, nor reference, cpu"),
        (["--subject=litert", "--python=./absent"], "cannot run ./absent"),
        (["--subject=cpu:z80"], "'z80' is not an instruction-set level"),
        (["--shape=1:2"], "2 shapes were given"),
        (["--subject=model.tflite", "--range=1,0"], "must rise"),
    ],
)
def test_what_cannot_be_compared_has_status_2(darter, words, message):
    assert message in darter.error("diff", models.network(), *words, status=2)


def test_a_side_that_hangs_is_reported(darter):
    np.save("true.npy", [True])
    error = darter.error(
        "diff", darter.model(examples.loop()), "true.npy", "--timeout=0.3", status=2
    )
    assert "side reference: it gave no answer in 0.3 seconds" in error


@pytest.mark.parametrize("level", available_isas())
def test_a_side_can_be_capped_at_an_instruction_set(compare, level):
    assert compare(models.network(), f"--subject=cpu:{level}")["agrees"]


@pytest.mark.parametrize("maker", ["darter", "upstream"])
def test_another_runtimes_c_library_is_a_side(darter, compare, build, maker):
    folder = build if maker == "darter" else Path(find_spec("pymicro_wakeword").origin).parent
    subject = "--subject", folder / "lib/libtensorflowlite_c.so"
    assert len(compare(models.network("float32"), *subject)["layers"]) == 4
    model = darter.model(examples.arithmetic())
    for words in "--signature=negate", "--shape=5,3:5,3":
        assert compare(model, *subject, words)["agrees"]
    assert compare(darter.model(examples.identity("string", [3])), *subject)["agrees"]


def test_the_microcontroller_runtime_is_a_side(darter, compare):
    deep = models.plain(lambda g, x: reduce(lambda y, _: models.magnitude(g, y), range(150), x))
    report = compare(deep, "--subject=micro")
    assert (report["agrees"], len(report["layers"])) == (True, 300)
    assert len(compare(models.plain(models.add_batch), "--subject=micro")["layers"]) == 3
    words = darter.model(examples.arithmetic()), "--subject=micro"
    assert "cannot resize" in darter.error("diff", *words, "--shape=5,3:5,3", status=2)
    assert "only the main subgraph" in darter.error("diff", *words, "--signature=negate", status=2)


def test_a_missing_package_is_named_with_its_remedy(darter):
    venv.create("bare")
    model = darter.model(examples.arithmetic())
    line = darter.error("diff", model, "--subject=litert", "--python=bare/bin/python", status=2)
    assert line.endswith("bare/bin/python lacks numpy; install it with pip, or give --python")


def test_a_mismatch_deep_in_a_large_output_is_placed(between):
    expected = np.arange(30_000, dtype=np.int32).reshape(3, 10_000)
    actual = expected.copy()
    actual[2, 9_999] = 0
    difference = between("int32", expected, actual)
    assert difference["examples"][0]["index"] == [2, 9_999]
    assert difference["worst_absolute"] == 29_999
