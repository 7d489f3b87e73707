import ctypes
import struct
import sys
import uuid
import wave
from pathlib import Path

import numpy as np
import pytest

from .models import Port, echo

SAMPLES = np.random.default_rng(0).integers(-100, 100, 64) / 128
MODEL = echo(Port("float32", [1, 64]), sample_rate=16000)


def write_wav(samples, width=2, rate=16000):
    frames = np.reshape(samples, (len(samples), -1))
    words = np.round(frames * 2.0**31).astype("<i4")
    data = words.reshape(-1, 1).view(np.uint8)[:, 4 - width :]
    with wave.open("in.wav", "wb") as file:
        file.setparams((frames.shape[1], width, rate, 0, "NONE", ""))
        file.writeframes((data ^ 128 if width == 1 else data).tobytes())
    return "in.wav"


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_depth_and_channels_change_nothing(darter, width):
    stereo = np.stack([SAMPLES + 0.125, SAMPLES - 0.125], axis=1)
    for samples in SAMPLES, stereo:
        (fed,) = darter.outputs(MODEL, write_wav(samples, width))
        np.testing.assert_array_equal(fed, [SAMPLES])


@pytest.mark.parametrize("size", [4, 8])
def test_streamed_extensible_floats_after_an_odd_chunk(darter, size):
    bits, floats = 8 * size, uuid.UUID("00000003-0000-0010-8000-00aa00389b71").bytes_le
    layout = (
        struct.pack("<HHIIHHHH4x", 0xFFFE, 1, 16000, 16000 * size, size, bits, 22, bits) + floats
    )
    chunks = b"fmt \x28\0\0\0" + layout + b"LIST\3\0\0\0abc\0data\xff\xff\xff\xff"
    data = SAMPLES.astype(f"<f{size}").tobytes()
    Path("in.wav").write_bytes(b"RIFF\xff\xff\xff\xffWAVE" + chunks + data)
    np.testing.assert_array_equal(darter.outputs(MODEL, "in.wav")[0], [SAMPLES])


@pytest.mark.parametrize(
    ("name", "encoding", "error"), [("in.flac", 0x170002, 0), ("in.wav", 0x10010, 0.02)]
)
def test_flac_and_mu_law(darter, name, encoding, error):
    sndfile = ctypes.CDLL(Path(sys.base_prefix, "lib/libsndfile.so"))
    sndfile.sf_open.restype = ctypes.c_void_p
    layout = ctypes.create_string_buffer(struct.pack("qiiiii4x", 0, 16000, 1, encoding, 0, 0))
    file = ctypes.c_void_p(sndfile.sf_open(name.encode(), 0x20, layout))
    sndfile.sf_write_short(file, np.int16(SAMPLES * 32768).tobytes(), ctypes.c_int64(len(SAMPLES)))
    sndfile.sf_close(file)
    np.testing.assert_allclose(darter.outputs(MODEL, name)[0], [SAMPLES], rtol=0, atol=error)
    Path(name).write_bytes(Path(name).read_bytes()[:-9])
    assert name in darter.error("run", "model.tflite", name)


def test_int16_models_get_pcm(darter):
    model = echo(Port("int16", [1, -1]))
    (fed,) = darter.outputs(model, write_wav(SAMPLES), "--sample-rate", 16000)
    np.testing.assert_array_equal(fed, [SAMPLES * 32768])


def test_a_rate_is_never_guessed(darter):
    file = write_wav(SAMPLES, rate=44100)
    assert "give --sample-rate 16000" in darter.error("run", darter.model(MODEL), file)
    silent = darter.model(echo(Port("float32", [64])))
    assert "does not say which sample rate" in darter.error("run", silent, file)


@pytest.mark.parametrize("rate", [8000, 11026, 44100, 48000])
def test_resampling_keeps_a_tone_and_drops_what_would_alias(darter, rate):
    def tone(hertz, rate):
        return 0.4 * np.sin(2 * np.pi * hertz * np.arange(rate // 2) / rate)

    file = write_wav(tone(1000, rate) + (tone(13000, rate) if rate > 26000 else 0), rate=rate)
    (fed,) = darter.outputs(echo(Port("float32", [8000])), file, "--sample-rate", 16000)
    np.testing.assert_allclose(fed[40:-40], tone(1000, 16000)[40:-40], atol=1e-3)


def test_cutting_and_padding_are_reported(darter):
    model = darter.model(MODEL)
    assert "first 64 of 128" in darter.text("run", model, write_wav(np.tile(SAMPLES, 2)))
    assert "10 samples were padded" in darter.text("run", model, write_wav(SAMPLES[:10]))


def test_windows_are_stacked_and_their_scores_averaged(darter):
    model = echo(Port("float32", [1, 20]), sample_rate=16000)
    windows = np.lib.stride_tricks.sliding_window_view(SAMPLES, 20)[::8]
    (fed,) = darter.outputs(model, write_wav(SAMPLES), "--hop", 8)
    np.testing.assert_array_equal(fed, windows[:, None])
    best = darter.json("run", "model.tflite", "in.wav", "--hop", 8)["outputs"][0]["top"][0]
    means = windows.mean(axis=0)
    assert best == {"index": means.argmax(), "score": pytest.approx(means.max())}


def test_cut_off_audio_is_refused(darter):
    whole = Path(write_wav(SAMPLES)).read_bytes()
    for size in [*range(0, 48, 3), len(whole) - 1]:
        Path("in.wav").write_bytes(whole[:size])
        assert "in.wav" in darter.error("run", darter.model(MODEL), "in.wav")


def test_features_are_not_samples(darter):
    model = darter.model(echo(Port("float32", [1, 49, 10])))
    assert "not one channel of samples" in darter.error("run", model, write_wav(SAMPLES))
