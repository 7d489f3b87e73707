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
import ctypes, json, pathlib, sys
from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model

def listen(name, recording):
    word = MicroWakeWord.from_builtin(Model(name), libtensorflowlite_c_path=sys.argv[1])
    inputs, outputs = [], []

    def record(function, copies):
        copy = getattr(word.lib, function)
        def recorded(tensor, data, size):
            copy(tensor, data, size)
            copies.append(list(ctypes.string_at(data, size)))
        setattr(word.lib, function, recorded)

    record("TfLiteTensorCopyFromBuffer", inputs)
    record("TfLiteTensorCopyToBuffer", outputs)
    windows = MicroWakeWordFeatures().process_streaming(recording.read_bytes())
    scores = [word.process_streaming_prob(window) for window in windows]
    heard = max(scores) > word.probability_cutoff
    return dict(word=name, inputs=inputs, outputs=outputs, scores=scores, heard=heard)

recordings = sorted(pathlib.Path(sys.argv[2]).iterdir())
results = {f"{a.name} in {b.name}": listen(a.name, b) for a in recordings for b in recordings}
print(json.dumps(results))
"""
# The bytes that two sets of TensorFlow's kernels give for the inputs that the client made.
REPLAY = """
import json, pathlib, sys
import numpy as np, tensorflow as tf

def replay(result, kernels):
    interpreter = tf.lite.Interpreter(
        f"{sys.argv[1]}/{result['word']}.tflite",
        experimental_op_resolver_type=tf.lite.experimental.OpResolverType[kernels],
    )
    interpreter.allocate_tensors()
    (given,), (score,) = interpreter.get_input_details(), interpreter.get_output_details()
    for values in result["inputs"]:
        features = np.uint8(values).view(given["dtype"]).reshape(given["shape"])
        interpreter.set_tensor(given["index"], features)
        interpreter.invoke()
        yield list(interpreter.get_tensor(score["index"]).tobytes())

results = json.loads(pathlib.Path(sys.argv[2]).read_text())
sets = "BUILTIN_REF", "BUILTIN_WITHOUT_DEFAULT_DELEGATES"
print(json.dumps([{key: list(replay(results[key], s)) for key in results} for s in sets]))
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


def test_scores_are_its_own_but_for_the_rounding_of_its_library(recordings, peer):
    def run(script, *arguments):
        done = run_python("-c", script, *map(str, arguments))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    assert Path(darter.library_path()).name == "libtensorflowlite_c.so"
    ours = run(LISTEN, darter.library_path(), recordings)
    theirs = run(LISTEN, peer / "libtensorflowlite_c.so", recordings)
    for results in (ours, theirs):
        assert [key for key in results if results[key]["heard"]] == [f"{w} in {w}" for w in WORDS]

    # Its library runs LiteRT's optimized kernels, whose DEPTHWISE_CONV_2D and FULLY_CONNECTED round
    # halves upward where the reference kernels round them away from zero. That is all that differs.
    (saved := recordings / "results.json").write_text(json.dumps(ours))
    reference, optimized = run(REPLAY, peer.with_name("models"), saved)
    for key, result in ours.items():
        assert result["inputs"] == theirs[key]["inputs"] and len(result["inputs"]) > 50
        assert result["outputs"] == reference[key]
        assert theirs[key]["outputs"] == optimized[key]
        assert result["scores"] == pytest.approx(theirs[key]["scores"], abs=3 / 256), key
