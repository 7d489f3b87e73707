"""Writes the first inputs of each fuzzer to FOLDER/<target>: python -m fuzz.seeds FOLDER"""

import io
import sys
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from PIL import ExifTags, Image

from cli.models import Port, echo
from conformance import cases, dtypes
from conformance.random_graph import random_graph
from conformance.trial import Trial
from conformance.writer import pack, to_tflite
from delegates import test_native_flex

LARGEST = 16_000
SPEC_VALUES = {
    "float32": "1.5,-inf",
    "float16": "2e-3,nan",
    "int8": "-3,4",
    "uint8": "0,255",
    "int16": "-300,7",
    "int32": "1, 2",
    "int64": "-9000000000,0",
    "uint64": "18446744073709551615,1",
    "bool": "0,1",
    "complex64": "1+2j,-3e1-4j",
    "string": "02000000100000001100000013000000616263",
    "int4": "-8,7",
}


def trials():
    for variant in cases.every_variant():
        yield variant.trial(0)
    for build in (*test_native_flex.CASES.values(), *test_native_flex.LISTS):
        build(trial := Trial(0))
        trial.finish()
        yield trial
    for dtype in ("float32", "qint8", "quint8"):
        yield from (random_graph(dtype, "tiny", seed) for seed in range(100))


def with_inputs(trial):
    """The model, with its inputs in its metadata as execute.h describes."""
    model = schema.ModelT.InitFromPackedBuf(to_tflite(trial))
    model.metadata = []
    for index, tensor, values in zip(model.subgraphs[0].inputs, trial.inputs, trial.feeds[0]):
        model.metadata.append(schema.MetadataT(name=f"input {index}", buffer=len(model.buffers)))
        data = np.frombuffer(dtypes.encode(tensor.dtype, values), np.uint8)
        model.buffers.append(schema.BufferT(data=data))
    return pack(model)


def small_files():
    """Labels, arrays, images and an Exif block."""
    yield from (b"cat\r\n\ndog\nbird", b"1: cat\n2: dog\n3: bird\n")
    for dtype in ("bool", "<i2", ">f4", ">c8", "S2"):
        for order in "CF":
            np.save(file := io.BytesIO(), np.arange(6).reshape(2, 3).astype(dtype, order))
            yield file.getvalue()
    for mode in ("1", "P", "RGB", "RGBA"):
        Image.new(mode, (3, 2)).save(file := io.BytesIO(), "BMP")
        yield file.getvalue()
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    yield exif.tobytes().removeprefix(b"Exif\0\0")


def seeds():
    for trial in trials():
        if len(model := with_inputs(trial)) > LARGEST:
            continue
        yield "graph", model
        yield "bytes", model
        if any(node.custom for node in trial.nodes):
            yield "options", model

    described = echo(Port("float32", [1]), normalization=[[1], [2]], sample_rate=8, labels=["a"])
    yield "metadata", schema.ModelT.InitFromPackedBuf(described).buffers[1].data.tobytes()
    yield from (("metadata", contents) for contents in small_files())

    for port, values in SPEC_VALUES.items():
        shape, given = (f'{{ key: "{port}" value: "{text}" }}' for text in ("1,2", values))
        lines = [
            'load_model: "echo" signature: "serving_default" # A comment.',
            f'init_state: "{port}" reshape {{ input {shape} }}',
            "tolerance { absolute: 1e-3 relative: 0 steps: 1 rule: driver }",
            f'invoke {{ id: "a" input {given} output {given} output_shape {shape} }}',
            'invoke { input: "1,2" output: "1,2" }',
        ]
        yield "spec", "\n".join(lines).encode()


if __name__ == "__main__":
    for number, (target, contents) in enumerate(seeds()):
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"seed{number}").write_bytes(contents)
