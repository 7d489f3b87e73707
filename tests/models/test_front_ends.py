"""The audio front ends, which only TensorFlow Lite Micro runs, against it."""

import numpy as np
import pytest

from conformance.cases.signal import needs_micro
from conformance.runtimes import BACKENDS, ORACLES


@needs_micro
@pytest.mark.parametrize(
    "name",
    ["models/audio_micro-speech-preprocessor_int16", "features/tflm_audio_preprocessor_float"],
)
def test_features_equal_micros(shared, name):
    model = (shared / f"{name}.tflite").read_bytes()
    loudness = 3 * 1.2 ** (np.arange(100) % 45)
    noise = np.random.default_rng(0).normal(size=(100, 1, 480)) * loudness[:, None, None]
    feeds = [[frame] for frame in noise.clip(-32767, 32767).astype(np.int16)]
    wanted = ORACLES["micro"].run(model, feeds)
    for backend in BACKENDS:
        np.testing.assert_array_equal(backend.run(model, feeds), wanted, backend.name)
