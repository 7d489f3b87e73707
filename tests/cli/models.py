"""Small models for the command to read."""

import io
import zipfile
from dataclasses import dataclass

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from conformance.writer import pack


@dataclass
class Port:
    dtype: str
    shape: list[int]  # -1 for an extent that may change.
    quantization: tuple[float, int] | None = None
    name: str = "x"

    def tensor(self):
        tensor = schema.TensorT(
            name=self.name,
            type=getattr(schema.TensorType, self.dtype.upper()),
            shape=[abs(extent) for extent in self.shape],
            shapeSignature=self.shape,
        )
        if self.quantization:
            scale, zero_point = self.quantization
            tensor.quantization = schema.QuantizationParametersT(
                scale=[scale], zeroPoint=[zero_point]
            )
        return tensor


def _metadata(normalization, sample_rate, labelled):
    builder = flatbuffers.Builder()

    def table(offsets, numbers=()):
        builder.StartObject(7)
        for slot, offset in offsets.items():
            builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
        for slot, number in numbers:
            builder.PrependUint32Slot(slot, number, 0)
        return builder.EndObject()

    def only(offset):
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()

    taken, given = {}, {}
    if normalization:
        mean, std = (builder.CreateNumpyVector(np.float32(row)) for row in normalization)
        taken[4] = only(table({1: table({0: mean, 1: std})}, [(0, 1)]))
    if sample_rate:
        taken[3] = table({1: table({}, [(0, sample_rate)])}, [(0, 4)])
    if labelled:
        given[6] = only(table({0: builder.CreateString("labels.txt")}, [(2, 2)]))
    subgraph = table({2: only(table(taken)), 3: only(table(given))})
    builder.Finish(table({0: builder.CreateString("Echo"), 3: only(subgraph)}), b"M001")
    return np.frombuffer(builder.Output(), np.uint8)


def echo(*ports, normalization=None, sample_rate=None, labels=None, signature=None):
    """A model whose outputs are its inputs, so that a test sees what the command fed it."""
    indices = list(range(len(ports)))
    tensors = [port.tensor() for port in ports]
    graph = schema.SubGraphT(tensors=tensors, inputs=indices, outputs=indices, operators=[])
    model = schema.ModelT(version=3, subgraphs=[graph], buffers=[schema.BufferT()])
    if normalization or sample_rate or labels:
        model.buffers.append(schema.BufferT(data=_metadata(normalization, sample_rate, labels)))
        model.metadata = [schema.MetadataT(name="TFLITE_METADATA", buffer=1)]
    if signature:
        maps = [schema.TensorMapT(name=f"port{i}", tensorIndex=i) for i in indices]
        model.signatureDefs = [
            schema.SignatureDefT(inputs=maps, outputs=maps, signatureKey=signature)
        ]
    file = io.BytesIO(pack(model))
    if labels:
        with zipfile.ZipFile(file, "a") as archive:
            archive.writestr("labels.txt", "\n".join(labels))
    return file.getvalue()
