"""TensorFlow models as a side, and tflite_diff's flags."""

import subprocess
import sys
from pathlib import Path

import pytest

from . import models

FLAGS = {
    "--tensorflow_model": "erf.pb",
    "--tflite_model": "erf.tflite",
    "--input_layer": "input_1,input_2",
    "--input_layer_type": "float,float",
    "--input_layer_shape": "1,3,4,1:1",
    "--output_layer": "output_1",
    "--num_runs_per_pass": "100",
    "--delegate": "EAGER",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("converted")
    script = Path(__file__).with_name("convert.py")
    subprocess.run([sys.executable, script], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def tflite_diff(darter, folder):
    darter.folder = folder

    def call(**changes):
        flags = FLAGS | {f"--{name}": value for name, value in changes.items()}
        return darter.call("diff", *(f"{k}={v}" for k, v in flags.items() if v is not None))

    return call


def counts(single, multi):
    return (
        f"Num errors in single-inference pass: {single}\n"
        f"Num errors in multi-inference pass : {multi}\n"
    )


def test_a_flex_operator_passes_with_the_eager_delegate(tflite_diff, folder):
    assert b"FlexErf" in (folder / "erf.tflite").read_bytes()
    done = tflite_diff()
    assert (done.returncode, done.stderr) == (0, counts(0, 0))
    assert "0 of 100 runs differ" in done.stdout


def test_the_wrong_graph_fails(tflite_diff):
    done = tflite_diff(tflite_model="tanh.tflite", delegate="", num_runs_per_pass=4)
    assert (done.returncode, done.stderr) == (1, counts(4, 4))
    assert "the difference is in the model file" in done.stdout


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tflite_model": None}, "--tflite_model is missing"),
        ({"tensorflow_model": None}, "--tensorflow_model is missing"),
        (
            {"input_layer": None},
            "--input_layer is missing; the model has --input_layer=input_1,input_2",
        ),
        ({"input_layer_shape": "1"}, "has 1 values; the model has --input_layer_shape=1,3,4,1:1"),
        ({"input_layer_shape": "1,x:1"}, "--input_layer_shape: the shape '1,x'"),
        ({"input_layer_type": "float,int"}, "'input_2' is float in the model, not 'int'"),
        ({"output_layer": ""}, "the model has --output_layer=output_1"),
        ({"delegate": "NNAPI"}, "must be empty, EAGER, FLEX or the path of a plugin"),
        ({"input_layer": "input_1,x"}, "it has no input 'x'; it has ['input_1', 'input_2']"),
    ],
)
def test_a_missing_or_wrong_flag_is_named(tflite_diff, changes, message):
    done = tflite_diff(**changes)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_the_delegate_may_be_a_plugin(darter, faulty):
    _, plugin, *options = faulty("border", "n1")
    model = models.network()
    flags = "--input_layer=x0", "--input_layer_type=int8", "--input_layer_shape=1,6,5,4"
    files = f"--tflite_model={model}", f"--reference_tflite_model={model}", f"--delegate={plugin}"
    done = darter.call("diff", *flags, *files, "--output_layer=n3", *options)
    assert (done.returncode, done.stderr) == (1, counts(100, 100))


def test_a_saved_model_keeps_state_only_back_to_back(compare, folder):
    report = compare(folder / "saved.tflite", "--reference", folder / "saved")
    assert report["agrees"]
    assert {output["name"] for output in report["passes"][1]["outputs"]} == {"total", "negated"}
