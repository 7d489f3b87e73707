"""Real photos and sounds give the answers of samples/EXPECTED.tsv."""

import re
import wave

import numpy as np
import pytest
from PIL import Image

from conformance.runtimes import BACKENDS, Refusal

from .catalog import model_path, needs_folder, sample_path, table

pytestmark = [needs_folder, pytest.mark.parametrize("backend", BACKENDS, ids=["reference", "cpu"])]


def answers(model_prefix):
    rows = [row for row in table("samples/EXPECTED.tsv") if row["model"].startswith(model_prefix)]
    cases = [pytest.param(r["model"], r["sample"], r["answer"], id=r["sample"]) for r in rows]
    return pytest.mark.parametrize(("model", "sample", "answer"), cases)


def run(backend, model, *inputs):
    """Invokes the model once per input, on one interpreter."""
    runs = backend.run(model_path(model), [[each] for each in inputs])
    assert not isinstance(runs, Refusal), runs
    return runs


def photo(sample, size, mode="RGB", box=(0, 0, 1, 1)):
    """`box` is the left, top, right and bottom of the part to take, as shares of the whole."""
    image = Image.open(sample_path(sample)).convert(mode)
    box = tuple(np.clip(box, 0, 1) * np.tile(image.size, 2))
    pixels = np.asarray(image.resize((size, size), Image.Resampling.BILINEAR, box))
    return pixels.reshape(1, size, size, -1)


def centred(pixels):
    return pixels.astype(np.float32) / 127.5 - 1


def sound(sample):
    with wave.open(str(sample_path(sample))) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2")


@answers("classify_mobilenet")
def test_imagenet(backend, model, sample, answer):
    [[scores]] = run(backend, model, photo(sample, 224))
    assert scores.argmax() == int(answer.split()[1])


@answers("detect_ssd")
def test_detection(backend, model, sample, answer):
    [[_, classes, scores, _]] = run(backend, model, photo(sample, 300))
    labels = sample_path("coco_labels.txt").read_text().splitlines()
    names, listed_scores = zip(*map(str.split, answer.split(", ")))
    assert tuple(labels[int(each)] for each in classes[0, : len(names)]) == names
    # The listed scores are XNNPACK's, up to 0.014 from those of upstream's reference kernels.
    assert scores[0, : len(names)] == pytest.approx(np.float32(listed_scores), abs=0.015)


@answers("face_detection")
def test_face_detection(backend, model, sample, answer):
    [[_, logits]] = run(backend, model, centred(photo(sample, 128)))
    assert f"max face logit {logits.max():.2f}" == answer


@answers("segment")
def test_segmentation(backend, model, sample, answer):
    [[scores]] = run(backend, model, centred(photo(sample, 257)))
    classes = scores[0].argmax(axis=-1)
    golden = photo(re.search(r"\S+\.png", answer)[0], 257, "L")[0, :, :, 0]
    assert answer.startswith(f"classes {np.unique(classes).tolist()};")
    assert f" {np.mean((classes > 0) == (golden > 0)):.1%} " in answer


@answers("audio_yamnet")
def test_sound_events(backend, model, sample, answer):
    [[scores]] = run(backend, model, sound(sample)[:15600].astype(np.float32) / 32768)
    assert scores.argmax() == int(answer.split()[1])


@answers("classify_person-detect")
def test_person_detection(backend, model, sample, answer):
    [[scores]] = run(backend, model, photo(sample, 96, "L").view(np.int8))
    assert ["no_person", "person"][scores.argmax()] == answer


@answers("audio_micro-speech")
def test_keyword_pipeline(backend, model, sample, answer):
    front_end, classifier = model.split(" then ")
    windows = np.lib.stride_tricks.sliding_window_view(sound(sample), 480)[::320]
    features = np.array(run(backend, front_end, *windows[:, None].copy()))
    [[scores]] = run(backend, classifier, features.reshape(1, -1))
    assert ["silence", "unknown", "yes", "no"][scores.argmax()] == answer


def face_box(backend, sample):
    """The likeliest face, with the margin that the mesh models were trained on."""
    [[boxes, logits]] = run(backend, "face_detection-short_fp16", centred(photo(sample, 128)))
    anchors = [
        (np.array([x, y]) + 0.5) / cells
        for cells, each in ((16, 2), (8, 6))
        for y, x, _ in np.ndindex(cells, cells, each)
    ]
    offset, size = boxes[0, logits.argmax(), :4].reshape(2, 2) / 128
    centre = anchors[logits.argmax()] + offset
    return *(centre - 0.75 * size), *(centre + 0.75 * size)


def test_attention_mesh_lies_on_the_face_that_the_plain_mesh_finds(backend):
    """Nothing upstream runs this model. Its refined parts pass through three custom operators."""
    face = photo("face.jpg", 192, box=face_box(backend, "face.jpg")).astype(np.float32) / 255
    [[plain, _]] = run(backend, "face_mesh_fp16", face)
    [outputs] = run(backend, "face_mesh-attention_fp16", face)
    mesh, lips, left_eye, right_eye, left_iris, right_iris, presence = outputs
    plain = plain.reshape(-1, 3)[:, :2]
    assert presence.item() > 0
    assert np.abs(mesh.reshape(-1, 3)[:, :2] - plain).mean() < 2
    # The corners of the mouth and of each eye, as vertices of the mesh.
    for part, corners in (lips, [61, 291]), (left_eye, [33, 133]), (right_eye, [263, 362]):
        distances = np.linalg.norm(part.reshape(-1, 1, 2) - plain[corners], axis=-1)
        assert distances.min(axis=0).max() < 3
    for iris, corners in (left_iris, [33, 133]), (right_iris, [263, 362]):
        assert np.linalg.norm(iris.ravel()[:2] - plain[corners].mean(axis=0)) < 4
