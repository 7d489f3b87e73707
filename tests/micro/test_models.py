"""Real models on the board, against the desktop and TensorFlow Lite Micro."""

import re
import statistics
import wave

import numpy as np
import pytest
from PIL import Image

from conformance.compare import first_difference
from conformance.runtimes import ORACLES, REFERENCE, Refusal
from models.catalog import model_path, needs_folder, sample_path

from .board import TARGETS, Job, code_bytes, run

pytestmark = needs_folder

MODELS = {
    "anomaly": "anomaly_mlperf-ad01_int8",
    "dscnn": "kws_mlperf-dscnn_int8",
    "hey_jarvis": "kws_microwakeword-v2-hey-jarvis_int8",
    "keywords": "kws_micro-speech_int8",
    "person": "classify_person-detect_int8",
    "resnet8": "classify_mlperf-resnet8_int8",
    "resnet_large": "classify_mlperf-resnet-large_int8",
    "streaming": "kws_mlperf-streaming-wakeword_int8",
    "vad": "audio_microwakeword-vad_int8",
    "vww": "classify_mlperf-vww96_int8",
}
FRONT_END = "audio_micro-speech-preprocessor_int16"
STATEFUL = ("hey_jarvis", "vad")
STACK_BYTES = 4096


def input_shape(open_model, model):
    return open_model(model).get_input_details()[0]["shape"]


def accepts(_, model, arena_bytes):
    from tflite_micro import runtime

    runtime.Interpreter.from_bytes(model, arena_size=arena_bytes)


def upstream_arena(model):
    """A size that TensorFlow Lite Micro refuses, within 16 bytes of the least that it accepts."""
    low, high = 0, 1 << 18
    while high - low > 16:
        middle = (low + high) // 2
        refused = isinstance(ORACLES["micro"](accepts, model, middle), Refusal)
        low, high = (middle, high) if refused else (low, middle)
    assert high < 1 << 18
    return low


@pytest.fixture(scope="module")
def jobs():
    jobs = {}
    random = np.random.default_rng(0)
    for name, stem in MODELS.items():
        model = model_path(stem).read_bytes()
        shape = REFERENCE(input_shape, model)
        count = 40 if name in STATEFUL else 1 if name == "resnet_large" else 3
        feeds = [[random.integers(-128, 128, shape, np.int8)] for _ in range(count)]
        jobs[name] = Job(feeds, REFERENCE.run(model, feeds))
    return jobs


def embed_all(board):
    return {name: board.embed(name, model_path(stem)) for name, stem in MODELS.items()}


@pytest.mark.parametrize("target", TARGETS)
def test_the_board_gives_the_desktops_bytes(new_board, jobs, target):
    board = new_board(target)
    reports = embed_all(board)
    for name, job in jobs.items():
        board.feed(name, job)
    for image in ("measure", "measure_loading"):
        figures = board.measure(image)
        for name, job in jobs.items():
            print(target, image, name, figures[name])
            assert first_difference(board.outputs(name), job.wanted) is None, name
            assert figures[name]["stack"] <= STACK_BYTES
            if image == "measure":
                assert figures[name]["arena"] == reports[name]["arena_bytes"]
            else:
                assert figures[name]["arena"] <= reports[name]["loading_arena_bytes"]


@pytest.mark.parametrize("name", MODELS)
def test_tflite_micro_gives_them_too(jobs, name):
    job = jobs[name]
    theirs = ORACLES["micro"].run(model_path(MODELS[name]).read_bytes(), job.feeds)
    assert first_difference(job.wanted, theirs) is None


def test_the_arena_is_half_of_tflite_micros(new_board):
    reports = embed_all(new_board())
    theirs = {name: upstream_arena(model_path(stem).read_bytes()) for name, stem in MODELS.items()}
    print(theirs)
    for key in ("arena_bytes", "loading_arena_bytes"):
        shares = [reports[name][key] / theirs[name] for name in MODELS]
        print(key, [reports[name][key] for name in MODELS], statistics.geometric_mean(shares))
        assert max(shares) <= 1
        assert statistics.geometric_mean(shares) <= 0.5


def test_the_memory_of_a_large_input_serves_the_later_layers(new_board):
    report = new_board().embed("vww", model_path(MODELS["vww"]))
    assert report["arena_bytes"] < 96 * 96 * 3 + 1024


def test_each_slice_that_grows_in_a_loop_is_named_once(new_board):
    error = new_board().embed("ocr", model_path("ocr_captcha-bilstm_dynint8"))
    assert re.findall(r"(?:subgraph \d+, )?node \d+ \(\w+\)", error) == [
        f"subgraph {subgraph}, node {node} (SLICE)" for subgraph in (2, 4) for node in (18, 21)
    ]


@pytest.fixture(scope="module")
def board(new_board):
    return new_board()


@pytest.fixture(scope="module")
def example(board):
    board.embed("audio_features", model_path(FRONT_END))
    for name in ("person", "keywords"):
        board.embed(name, model_path(MODELS[name]))
    return board.image("example")


def person_scores(sample):
    pixels = np.asarray(Image.open(sample_path(f"{sample}.bmp")).convert("L"))
    model = model_path(MODELS["person"]).read_bytes()
    return REFERENCE.run(model, [[pixels.view(np.int8).reshape(1, 96, 96, 1)]])[0][0][0]


def keyword_scores(sample):
    with wave.open(str(sample_path(f"{sample}.wav"))) as file:
        sound = np.frombuffer(file.readframes(file.getnframes()), "<i2")
    windows = np.lib.stride_tricks.sliding_window_view(sound, 480)[::320]
    rows = REFERENCE.run(model_path(FRONT_END).read_bytes(), [[w[None].copy()] for w in windows])
    model = model_path(MODELS["keywords"]).read_bytes()
    return REFERENCE.run(model, [[np.reshape(rows, (1, -1))]])[0][0][0]


def test_the_example_answers_as_the_desktop_does(board, example, shared):
    wanted = [
        ("person", "person", person_scores),
        ("no_person", "no_person", person_scores),
        ("yes_1000ms", "yes", keyword_scores),
        ("no_1000ms", "no", keyword_scores),
    ]
    assert board.run(example, cwd=shared / "samples").splitlines() == [
        f"{sample}: {answer} {' '.join(map(str, scores(sample)))}"
        for sample, answer, scores in wanted
    ]


def test_the_example_has_no_allocator_and_only_its_own_operators(example):
    symbols = run("arm-none-eabi-nm", "--demangle", example)
    assert "darter::ops::kConv2D" in symbols
    unwanted = r"alloc\b|alloc_r|sbrk|\bfree\b|operator (?:new|delete)|__cxa_|_Unwind|typeinfo"
    assert not re.findall(rf"{unwanted}|kTransposeConv|MakePlan", symbols)


def test_the_core_is_under_16_kb(example, pytestconfig):
    """The core is what is linked from outside src/ops, the example and the C library."""
    sources = (pytestconfig.rootpath / "src/micro/sources.txt").read_text().split()
    core = {f"({path.rpartition('/')[2]}.obj)" for path in sources if "/ops/" not in path}
    sizes = [size for origin, size in code_bytes(example).items() if origin.endswith(tuple(core))]
    print(sum(sizes))
    assert 2048 < sum(sizes) < 16_000
