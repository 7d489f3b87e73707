"""Real models on real photos and audio, with answers from TensorFlow or from their labels."""

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def run(darter, shared):
    def run(model, sample, *flags):
        return darter.json(
            "run", shared / f"models/{model}.tflite", shared / "samples" / sample, *flags
        )

    return run


def best(result):
    entry = result["outputs"][0]["top"][0]
    return entry["index"], entry.get("label")


def test_the_demo(darter, demo):
    words = demo / "shapes.tflite", demo / "triangle.png", "--labels", demo / "labels.txt"
    assert best(darter.json("run", *words)) == (2, "triangle")


@pytest.mark.parametrize(
    ("sample", "answer"),
    [
        ("cat.bmp", (286, "Egyptian cat")),
        ("hot_dog.jpg", (935, "hotdog, hot dog, red hot")),
        ("grace_hopper.bmp", (653, "military uniform")),
        ("burger-224.png", (934, "cheeseburger")),
    ],
)
def test_imagenet(run, shared, sample, answer):
    labels = shared / "samples/imagenet_labels.txt"
    assert best(run("classify_mobilenet-v2-224_uint8", sample, "--labels", labels)) == answer


def test_metadata_is_enough(run):
    result = run("classify_mobilenet-v1-0.25-224_fp32", "burger-224.png")
    assert best(result) == (934, "cheeseburger")


def test_channels_first(run):
    flags = "--mean", "123.7,116.3,103.5", "--std", "58.4,57.1,57.4"
    assert best(run("classify_pytorch-mobilenet-v2-nchw_int8", "hot_dog.jpg", *flags))[0] == 934


def test_detection(run, shared):
    result = run("detect_ssd-mobilenet-v1-coco_uint8", "cats_and_dogs.jpg", "-o", "out")
    assert [entry["label"] for entry in result["detections"][:4]] == ["cat", "cat", "cat", "dog"]

    drawn = np.array(Image.open("out/cats_and_dogs.jpg.detections.png"), int)
    changed = np.abs(drawn - Image.open(shared / "samples/cats_and_dogs.jpg")).max(axis=2) > 2
    height, width = changed.shape
    left, top, right, bottom = np.int32(
        result["detections"][0]["box"] * np.tile([width, height], 2)
    )
    assert changed[bottom - 1, left:right].all()
    assert changed[top:bottom, left].all()
    assert changed.mean() < 0.2


def test_detection_scores_are_those_of_the_reference_kernels(run, darter, shared):
    # Scores move by steps of 0.012 with the last bit of a pixel, so this gives TensorFlow's input.
    small = darter.folder / "small.png"
    Image.open(shared / "samples/cats_and_dogs.jpg").resize((300, 300), Image.BILINEAR).save(small)
    found = run("detect_ssd-mobilenet-v1-coco_uint8", small)["detections"]
    assert [entry["score"] * 256 for entry in found[:5]] == [168, 159, 138, 128, 122]


def test_face(run):
    result = run("face_detection-short_fp16", "face.jpg", "--pixel-range", "-1,1")
    assert result["outputs"][1]["max"] == pytest.approx(2.21, abs=0.01)


def test_segmentation(run, shared):
    run("segment_deeplabv3-257_fp32", "segmentation_input_rotation0.jpg", "-o", "out")
    mask = np.array(Image.open("out/segmentation_input_rotation0.jpg.mask0.png"))
    golden = np.array(Image.open(shared / "samples/segmentation_golden_rotation0.png").convert("L"))
    assert np.unique(mask).tolist() == [0, 13, 15]
    assert np.mean((mask > 0) == (golden > 0)) >= 0.9995


def test_speech(run):
    assert best(run("audio_yamnet_int8", "speech.wav")) == (0, "Speech")


@pytest.mark.parametrize(("word", "index"), [("silence", 0), ("noise", 0), ("yes", 2), ("no", 3)])
def test_keywords_through_two_models(run, darter, word, index):
    flags = "--sample-rate", 16000, "--hop", 320, "--as", "tensor", "-o", darter.folder
    (features,) = run("audio_micro-speech-preprocessor_int16", f"{word}_1000ms.wav", *flags)[
        "saved"
    ]
    assert best(run("kws_micro-speech_int8", features, "--reshape"))[0] == index
