"""Integer models on emulated Arm CPUs give the bytes of TensorFlow's reference kernels on this one.

`make test-arm` names this file, so other runs of pytest do not collect it.
"""

import functools
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from conformance.builder import Builder
from conformance.runtimes import ORACLES
from models.catalog import model_path, needs_folder
from models.surgery import Patient

pytestmark = needs_folder

MODELS = [
    "anomaly_mlperf-ad01_int8",
    "classify_mlperf-resnet8_int8",
    "classify_mlperf-vww96_int8",
    "classify_mobilenet-v1-0.5-160_uint8",
    "detect_mcunet-person_int8",
    "kws_arm-dscnn-s_int16x8",
    "kws_micro-speech-lstm_int8",
    "kws_mlperf-dscnn_int8",
    "kws_svdf-scrambled_int8",
]
# A Raspberry Pi 4 and a Raspberry Pi 5.
CPUS = {"reference": "cortex-a72", "neon": "cortex-a72", "neondot": "cortex-a76"}


def _input_details(open_model, model):
    return [(d["dtype"].__name__, d["shape"]) for d in open_model(model).get_input_details()]


@functools.cache
def _expected(name):
    """On noise many outputs are constant, so the model also gives out some inner tensors."""
    patient, oracle = Patient(model_path(name)), ORACLES["tf"]
    taps = patient.results[:: max(1, len(patient.results) // 4)]
    model = patient.rewired(list(dict.fromkeys([*taps, *patient.outputs])), [], {})
    g = Builder(name)
    inputs = [g.values(*detail) for detail in oracle(_input_details, model)]
    [outputs] = oracle.run(model, [inputs])
    return model, _joined(inputs), _joined(outputs)


def _joined(arrays):
    return b"".join(array.tobytes() for array in arrays)


@pytest.mark.parametrize("level", CPUS)
@pytest.mark.parametrize("name", MODELS)
def test_same_bytes(name, level, tmp_path):
    model, inputs, expected = _expected(name)
    (path := tmp_path / "model.tflite").write_bytes(model)
    pipe = Path(os.environ["DARTER_BUILD"], "tests/darter_pipe")
    command = ["qemu-execve-aarch64", "-cpu", CPUS[level], pipe, path, level, "2"]
    run = subprocess.run(command, input=inputs, stdout=subprocess.PIPE, check=True)
    assert np.array_equal(np.frombuffer(run.stdout, np.uint8), np.frombuffer(expected, np.uint8))
