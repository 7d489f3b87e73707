"""Trains the demo's model on shapes that it draws, and writes the model, its labels and a sample.

Needs TensorFlow and Pillow, which `make test` installs:

    .toolchain/bin/python examples/demo/train.py
"""

from pathlib import Path

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from PIL import Image, ImageDraw

HERE = Path(__file__).parent
SIZE = 32
# The radius of each corner, going round.
OUTLINES = {
    "circle": [0.85] * 32,
    "square": [1.0] * 4,
    "triangle": [1.0] * 3,
    "star": [1.0, 0.45] * 5,
}


def draw(shape: str, rng: np.random.Generator, size: int) -> Image.Image:
    """The shape in any place, size, turn and colour that stands out from its background."""
    dark, light = tuple(rng.integers(0, 110, 3)), tuple(rng.integers(145, 256, 3))
    ink, paper = (dark, light) if rng.random() < 0.5 else (light, dark)
    canvas = 3 * size
    radius = rng.uniform(0.3, 0.48) * canvas
    centre = rng.uniform(radius, canvas - radius, 2)
    radii = radius * np.array(OUTLINES[shape])
    angles = 2 * np.pi * (rng.random() + np.arange(len(radii)) / len(radii))
    corners = centre + (radii * np.array([np.cos(angles), np.sin(angles)])).T
    image = Image.new("RGB", (canvas, canvas), paper)
    ImageDraw.Draw(image).polygon(corners.ravel().tolist(), fill=ink)
    return image.reduce(3)


def examples(count: int, rng: np.random.Generator) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    classes = rng.integers(len(OUTLINES), size=count)
    images = [np.asarray(draw(list(OUTLINES)[i], rng, SIZE)) for i in classes]
    return np.stack(images), classes


def scaled(images: NDArray[np.uint8]) -> NDArray[np.float32]:
    return (images / 127.5 - 1).astype(np.float32)


def train(images: NDArray[np.uint8], classes: NDArray[np.int64]) -> tf.keras.Model:
    layers = tf.keras.layers
    model = tf.keras.Sequential(
        [
            layers.Input((SIZE, SIZE, 3)),
            layers.Conv2D(12, 3, strides=2, padding="same", activation="relu"),
            layers.Conv2D(24, 3, strides=2, padding="same", activation="relu"),
            layers.Conv2D(32, 3, activation="relu"),
            layers.MaxPooling2D(6),
            layers.Reshape((32,)),
            layers.Dense(len(OUTLINES), activation="softmax"),
        ]
    )
    epochs, batch = 12, 32
    rate = tf.keras.optimizers.schedules.CosineDecay(0.008, epochs * len(images) // batch)
    model.compile(tf.keras.optimizers.Adam(rate), "sparse_categorical_crossentropy")
    model.fit(scaled(images), classes, batch_size=batch, epochs=epochs, verbose=2)
    return model


def quantize(model: tf.keras.Model, images: NDArray[np.uint8]) -> bytes:
    """An int8 model whose input spans -1 to 1, so that it takes pixels as they are."""
    inputs = tf.keras.Input(batch_shape=(1, SIZE, SIZE, 3), name="image")
    converter = tf.lite.TFLiteConverter.from_keras_model(tf.keras.Model(inputs, model(inputs)))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([image[None]] for image in scaled(images))
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def accuracy(model: bytes, images: NDArray[np.uint8], classes: NDArray[np.int64]) -> float:
    run = tf.lite.Interpreter(model_content=model).get_signature_runner()
    stored = (images.astype(np.int16) - 128).astype(np.int8)
    guesses = [run(image=image[None])["output_0"].argmax() for image in stored]
    return float(np.mean(classes == guesses))


def main() -> None:
    tf.keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    images, classes = examples(6000, rng)
    model = quantize(train(images, classes), images[:300])
    (HERE / "shapes.tflite").write_bytes(model)
    (HERE / "labels.txt").write_text("".join(f"{shape}\n" for shape in OUTLINES))
    draw("triangle", rng, 96).save(HERE / "triangle.png")
    print(f"Right on {accuracy(model, *examples(1000, rng)):.1%} of 1000 new shapes")


if __name__ == "__main__":
    main()
