"""The file format, against upstream's schema code and runtime."""

import inspect
import os
import re
import zipfile

import numpy as np
import pytest
from ai_edge_litert import interpreter as litert
from ai_edge_litert import schema_py_generated as schema

import darter
from conformance import writer

from . import models
from .models import WEIGHTS
from .sameness import assert_same

ROW = np.float32([[4, 5, 6]])
WEIGHT_BYTES = np.float32([1, 2, 3]).tobytes()


def rewritten(content):
    return darter._native.Model.from_bytes(content).serialize()


def assert_runs(source):
    assert darter.load(source)(ROW, np.ones_like(ROW)).tolist() == [[3, 8, 15]]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "cannot open '{}': No such file or directory"),
        (lambda path: path.mkdir(), "cannot open '{}': it is a folder"),
        (os.mkfifo, "cannot open '{}': it is not a regular file"),
        (lambda path: path.touch(), "'{}' is empty"),
        (lambda path: path.write_text("<html>"), "'{}' is not a .tflite file"),
        (lambda path: path.write_bytes(models.arithmetic()[:300]), "'{}' is cut off or damaged"),
    ],
)
def test_unreadable_file(tmp_path, make, message):
    make(path := tmp_path / "{model}.tflite")
    with pytest.raises(ValueError, match="^" + re.escape(message.format(path))):
        darter.load(path)


@pytest.mark.parametrize(
    ("part", "field", "value", "message"),
    [
        (lambda m: m, "version", 4, "format version is 4, not 3"),
        (lambda m: m, "subgraphs", [], "no subgraphs"),
        (lambda m: m.subgraphs[0].tensors[3], "buffer", 9, r"tensor 3 \('t3'\): buffer 9 is not"),
        (lambda m: m.subgraphs[1].tensors[0], "type", 99, "subgraph 1, tensor 0 .* type 99"),
        (lambda m: m.subgraphs[0].tensors[0], "shape", [1] * 9, "rank 9"),
        (lambda m: m.subgraphs[0].tensors[3], "shape", [4], "12 bytes of data"),
        (lambda m: m.subgraphs[0].operators[1], "opcodeIndex", 9, "node 1.*operator code 9"),
        (
            lambda m: m.subgraphs[0].operators[1].builtinOptions,
            "fusedActivationFunction",
            6,
            r"node 1 \(MUL\): activation 6 is unknown",
        ),
        (lambda m: m.signatureDefs[0], "subgraphIndex", 2, "signature 'scale': subgraph 2"),
    ],
)
def test_invalid_model(part, field, value, message):
    model = models.unpack(models.arithmetic())
    setattr(part(model), field, value)
    with pytest.raises(ValueError, match=message):
        darter.load(writer.pack(model))


def test_refuses_quantization_that_no_operator_reads():
    model = models.unpack(models.arithmetic())
    model.subgraphs[0].tensors[0].quantization = schema.QuantizationParametersT(
        detailsType=schema.QuantizationDetails.MultiAxisQuantization,
        details=schema.MultiAxisQuantizationT(quantizedDimensions=[0]),
    )
    with pytest.raises(ValueError, match=r"tensor 0.*only per-tensor, per-channel and blockwise"):
        darter.load(writer.pack(model))


def test_names_need_not_be_utf8():
    model = models.unpack(models.arithmetic())
    model.subgraphs[0].tensors[0].name = b"caf\xe9"
    interpreter = darter.Interpreter(model_content=writer.pack(model))
    assert interpreter.get_input_details()[0]["name"] == "caf\ufffd"
    with pytest.raises(ValueError, match="caf\ufffd"):
        interpreter.set_tensor(0, [1])


def test_appended_zip(tmp_path):
    (path := tmp_path / "model.tflite").write_bytes(models.arithmetic())
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
    assert_runs(path)


def test_data_past_four_gigabytes(tmp_path):
    offset = 2**32 + 16
    model = models.unpack(models.arithmetic())
    model.buffers[1] = schema.BufferT(offset=offset, size=len(WEIGHT_BYTES))
    with (path := tmp_path / "model.tflite").open("wb") as file:
        file.write(writer.pack(model))
        file.seek(offset)  # This leaves a hole, which takes no room.
        file.write(WEIGHT_BYTES)
    assert_runs(path)
    os.truncate(path, offset + len(WEIGHT_BYTES) - 1)
    with pytest.raises(ValueError, match="cut off"):
        darter.load(path)


@pytest.fixture
def with_external_weights(tmp_path):
    (tmp_path / "model/weights").mkdir(parents=True)
    (tmp_path / "model-other").mkdir()
    for name in ("model/weights/w.bin", "model-other/w.bin"):
        (tmp_path / name).write_bytes(b"pad" + WEIGHT_BYTES)
    (tmp_path / "model/link").symlink_to(tmp_path / "model-other")

    def make(name="weights/w.bin", **fields):
        model = models.unpack(models.arithmetic())
        tensor = model.subgraphs[0].tensors[WEIGHTS]
        tensor.buffer, tensor.externalBuffer = 0, 70
        model.externalBufferGroups = [schema.ExternalBufferGroupT(name.format(tmp_path))]
        fields = {"id": 70, "offset": 3, "length": 12} | fields
        model.externalBuffers = [schema.ExternalBufferT(**fields)]
        (path := tmp_path / "model/model.tflite").write_bytes(writer.pack(model))
        return path

    return make


def test_external_weights(with_external_weights, monkeypatch):
    assert_runs(path := with_external_weights())
    assert_runs(darter._native.Model.from_file(os.fsencode(path)).serialize())
    with pytest.raises(ValueError, match="opened by its path"):
        darter.load(path.read_bytes())
    monkeypatch.chdir(path.parent)
    assert_runs(path.name)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"name": "../model-other/w.bin"}, "outside the model's folder"),
        ({"name": "{}/model-other/w.bin"}, "outside the model's folder"),
        ({"name": "link/w.bin"}, "outside the model's folder"),
        ({"name": "missing/../link/w.bin"}, "No such file"),
        ({"name": "missing.bin"}, "missing.bin': No such file"),
        ({"offset": 4}, "outside their weight file of 15 bytes"),
        ({"offset": 2**64 - 4}, "outside their weight file"),
        ({"id": 1}, "no external buffer 70"),
        ({"group": 1}, "weight file 1 is not one"),
        ({"packing": "tiled"}, "unknown packing 'tiled'"),
    ],
)
def test_bad_external_weights(with_external_weights, fields, message):
    with pytest.raises(ValueError, match=message):
        darter.load(with_external_weights(**fields))


def filled(table, rng):
    """An options table with every field set to something but its default."""
    options = getattr(schema, f"{table}T")()
    for field, default in vars(options).items():
        add = getattr(schema, f"{table}Add{field[0].upper()}{field[1:]}")
        if default is None:
            is_vector = hasattr(getattr(schema, table), f"{field[0].upper()}{field[1:]}Length")
            value = rng.integers(1, 99, 3).tolist() if is_vector else field.encode()
        elif isinstance(default, bool):
            value = not default
        elif "Int8" in inspect.getsource(add) or field == "reduceFunction":  # An enumerator.
            value = 1
        else:
            value = int(rng.integers(3, 2**40 if "64" in inspect.getsource(add) else 999))
        setattr(options, field, value)
    return options


def fields_of(options):
    return {name: np.asarray(value).tolist() for name, value in vars(options).items()}


# The operators that use these have no kernel in LiteRT either.
UNUSED_TABLES = re.compile(
    "(ConcatEmbeddings|Call|Stablehlo(Concatenate|BroadcastInDim|Slice|Convolution|CustomCall"
    "|Reduce|Compare|DynamicSlice|Iota|DotGeneral|Sort|While|Transpose))Options"
)
TABLES = [
    (union, table)
    for union in ("BuiltinOptions", "BuiltinOptions2")
    for table in vars(getattr(schema, union))
    if table.endswith("Options")
    and vars(getattr(schema, f"{table}T")())
    and not UNUSED_TABLES.fullmatch(table)
]


@pytest.mark.parametrize(("union", "table"), TABLES)
def test_options_and_their_defaults_survive_rewriting(union, table):
    field = union[0].lower() + union[1:]
    for options in (getattr(schema, f"{table}T")(), filled(table, np.random.default_rng(0))):
        model = models.unpack(models.arithmetic())
        node = model.subgraphs[1].operators[0]
        setattr(node, f"{field}Type", getattr(getattr(schema, union), table))
        setattr(node, field, options)
        again = models.unpack(rewritten(writer.pack(model))).subgraphs[1].operators[0]
        got = fields_of(getattr(again, field))
        for name, value in fields_of(options).items():
            assert got[name] == value or (value is None and not got[name]), name


def litert_outputs(content):
    resolver = litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = litert.Interpreter(model_content=content, experimental_op_resolver_type=resolver)
    interpreter.allocate_tensors()
    rng = np.random.default_rng(0)
    for details in interpreter.get_input_details():
        values = rng.integers(1, 3, details["shape"]).astype(details["dtype"])
        interpreter.set_tensor(details["index"], values)
    interpreter.invoke()
    outputs = [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]
    return outputs, interpreter.get_input_details(), interpreter.get_signature_list()


def test_litert_runs_rewritten_models():
    for content in (models.arithmetic(), models.accumulator()):
        assert_same(litert_outputs(rewritten(content)), litert_outputs(content))


@pytest.mark.parametrize(
    "name",
    [
        "features/aeq_sdpa_composite",
        "features/litert_gather_string",
        "features/litert_nested_while",
        "features/litert_quant_unidirectional_sequence_lstm_quantized",
        "features/litert_qwen_fc_blockwise_quantized",
        "features/litert_zero_size_constant",
        "models/classify_mlperf-vww96_int8",
        "models/detect_ssd-slim-120x160_int8",
        "models/face_detection-full-sparse_fp16",
    ],
)
def test_litert_runs_rewritten_real_models(shared, name):
    content = (shared / f"{name}.tflite").read_bytes()
    assert_same(litert_outputs(rewritten(content)), litert_outputs(content))
