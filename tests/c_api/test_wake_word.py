"""A client that loads libtensorflowlite_c itself hears the same on ours as on its own."""

import ctypes
import json
from pathlib import Path

import espeakng_loader
import numpy as np
import pytest

import darter
from python.child import run_python

# Each library gets a process, since the client loads it with RTLD_GLOBAL.
LISTEN = """
import json, pathlib, sys
from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model

def listen(name, recording):
    word = MicroWakeWord.from_builtin(Model(name), libtensorflowlite_c_path=sys.argv[1])
    windows = MicroWakeWordFeatures().process_streaming(recording.read_bytes())
    scores = [word.process_streaming_prob(window) for window in windows]
    return {"scores": scores, "heard": max(scores) > word.probability_cutoff}

recordings = sorted(pathlib.Path(sys.argv[2]).iterdir())
results = {f"{a.name} in {b.name}": listen(a.name, b) for a in recordings for b in recordings}
print(json.dumps(results))
"""
WORDS = ["alexa", "hey_mycroft", "okay_nabu"]


@pytest.fixture
def recordings(tmp_path):
    """A folder with each wake word, spoken by eSpeak, as 16 kHz PCM."""
    espeak = ctypes.CDLL(espeakng_loader.get_library_path())
    synchronous = 2
    rate = espeak.espeak_Initialize(synchronous, 0, espeakng_loader.get_data_path().encode(), 0)
    samples = []

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.c_void_p)
    def collect(chunk, count, _events):
        samples.extend(chunk[:count] if count else [])
        return 0

    espeak.espeak_SetSynthCallback(collect)
    espeak.espeak_SetVoiceByName(b"en-us")
    for word in WORDS:
        samples.clear()
        text = word.replace("_", " ").encode()
        espeak.espeak_Synth(text, ctypes.c_size_t(len(text) + 1), 0, 1, 0, 0, None, None)
        moments = np.arange(0, len(samples), rate / 16000)
        sound = np.interp(moments, np.arange(len(samples)), samples)
        np.pad(sound, 16000).astype("<i2").tofile(tmp_path / word)
    return tmp_path


def test_scores_are_those_of_its_own_library(recordings, peer):
    def listen(library):
        done = run_python("-c", LISTEN, str(library), str(recordings))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    assert Path(darter.library_path()).name == "libtensorflowlite_c.so"
    ours, theirs = listen(darter.library_path()), listen(peer / "libtensorflowlite_c.so")
    for results in (ours, theirs):
        assert [key for key in results if results[key]["heard"]] == [f"{w} in {w}" for w in WORDS]
    # Its library rounds otherwise than the reference kernels do, and a score has 256 steps.
    for key in ours:
        assert ours[key]["scores"] == pytest.approx(theirs[key]["scores"], abs=3 / 256), key
