"""Runs LiteRT or TensorFlow for `darter diff`, which embeds this file. See protocol.h."""

import socket
import struct
import sys
from collections.abc import Callable, Iterable
from typing import Any

# Nothing is imported from the folder that the command happens to run in.
sys.path = [folder for folder in sys.path if folder]


def report_missing(kind: type[BaseException], error: BaseException, trace: Any) -> None:
    if isinstance(error, ModuleNotFoundError) and error.name:
        package = error.name.partition(".")[0].replace("_", "-")
        sys.exit(f"{sys.executable} lacks {package}; install it with pip, or give --python")
    sys.__excepthook__(kind, error, trace)


sys.excepthook = report_missing

import numpy as np  # noqa: E402

SIZE = struct.Struct("=Q")


class Input:
    """An array as the .tflite model stores it."""

    def __init__(self, dtype: bytes, extents: bytes, quantization: bytes, data: bytes) -> None:
        shape = [int(extent) for extent in extents.split(b",") if extent]
        self.quantization = [float(number) for number in quantization.split(b",") if number]
        if dtype == b"string":
            ends = np.frombuffer(data, np.int32, int(np.prod(shape)) + 1, 4)
            flat = np.array([data[a:b] for a, b in zip(ends, ends[1:])], object)  # noqa: RUF007
        else:
            flat = np.frombuffer(data, dtype.decode())
        self.stored = flat.reshape(shape)

    def for_tensorflow(self, name: str, dtype: Any) -> Any:
        if self.quantization and dtype.is_floating:
            scale, zero_point = self.quantization
            return ((self.stored - zero_point) * scale).astype(dtype.as_numpy_dtype)
        if self.stored.dtype != dtype.as_numpy_dtype:
            raise ValueError(f"its input '{name}' is {dtype.name}, not {self.stored.dtype}")
        return self.stored


def encode(value: Any) -> list[bytes]:
    if value is None:
        return [b"variant", b"", b"", b""]
    array = np.asarray(value)
    name, data = array.dtype.name, array.tobytes()
    if array.dtype.kind in "OS":
        texts = [bytes(text) for text in array.flat]
        ends = np.cumsum([4 * (len(texts) + 2), *map(len, texts)])
        name, data = "string", np.array([len(texts), *ends], np.int32).tobytes() + b"".join(texts)
    return [name.encode(), ",".join(map(str, array.shape)).encode(), b"", data]


def require(names: list[str], known: Iterable[str], role: str, offered: Iterable[str]) -> None:
    for name in set(names) - {*known, ""}:
        raise ValueError(f"it has no {role} '{name}'; it has {sorted(offered)}")


class LiteRT:
    def __init__(self, resolver: str, threads: str) -> None:
        from ai_edge_litert import interpreter

        self.create: Callable[[str], Any] = lambda path: interpreter.Interpreter(
            model_path=path,
            num_threads=int(threads),
            experimental_op_resolver_type=interpreter.OpResolverType[resolver],
        )

    def load(self, path: str, signature: str, inputs: list[str], outputs: list[str]) -> None:
        self.interpreter = self.create(path)
        self.runner = self.interpreter.get_signature_runner(signature) if signature else None
        self.inputs, self.outputs = inputs, outputs

    def invoke(self, inputs: list[Input]) -> list[Any]:
        if self.runner:
            results = self.runner(**{name: x.stored for name, x in zip(self.inputs, inputs)})
            return [results[name] for name in self.outputs]
        interpreter = self.interpreter
        ports = list(zip(interpreter.get_input_details(), inputs))
        for port, value in ports:
            if tuple(port["shape"]) != value.stored.shape:
                interpreter.resize_tensor_input(port["index"], value.stored.shape)
        interpreter.allocate_tensors()
        for port, value in ports:
            interpreter.set_tensor(port["index"], value.stored)
        interpreter.invoke()
        return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]


class FrozenGraph:
    def __init__(self, path: str) -> None:
        import tensorflow as tf

        self.tf = tf.compat.v1
        self.graph = tf.Graph()
        with open(path, "rb") as file, self.graph.as_default():
            tf.import_graph_def(self.tf.GraphDef.FromString(file.read()), name="")

    def load(self, _path: str, _signature: str, inputs: list[str], outputs: list[str]) -> None:
        nodes = self.graph.get_operations()
        self.tensors = {tensor.name: tensor for node in nodes for tensor in node.outputs}
        self.tensors |= {node.name: node.outputs[0] for node in nodes if node.outputs}
        sources = [node.name for node in nodes if node.type == "Placeholder"]
        sinks = [node.name for node in nodes if node.outputs and not node.outputs[0].consumers()]
        require(inputs, self.tensors, "input", sources)
        require(outputs, self.tensors, "output", sinks)
        self.session = self.tf.Session(graph=self.graph)
        self.inputs, self.outputs = inputs, outputs

    def invoke(self, inputs: list[Input]) -> list[Any]:
        feeds = {
            self.tensors[name]: value.for_tensorflow(name, self.tensors[name].dtype)
            for name, value in zip(self.inputs, inputs)
        }
        results = self.session.run(
            {name: self.tensors[name] for name in self.outputs if name}, feeds
        )
        return [results.get(name) for name in self.outputs]


class SavedModel:
    def __init__(self, path: str) -> None:
        import tensorflow as tf

        self.constant = tf.constant
        self.model = tf.saved_model.load(path)
        self.initial = [
            (variable, variable.numpy())
            for function in self.model.signatures.values()
            for variable in function.variables
        ]

    def load(self, _path: str, signature: str, inputs: list[str], outputs: list[str]) -> None:
        key, functions = signature or "serving_default", self.model.signatures
        require([key], functions, "signature", functions)
        self.function = functions[key]
        self.specs = self.function.structured_input_signature[1]
        results = self.function.structured_outputs
        require(inputs, self.specs, "input", self.specs)
        require(outputs, results, "output", results)
        self.inputs, self.outputs = inputs, outputs
        for variable, value in self.initial:
            variable.assign(value)

    def invoke(self, inputs: list[Input]) -> list[Any]:
        feeds = {
            name: self.constant(value.for_tensorflow(name, self.specs[name].dtype))
            for name, value in zip(self.inputs, inputs)
        }
        results = self.function(**feeds)
        return [results[name].numpy() if name else None for name in self.outputs]


def perform(runtime: Any, word: bytes, fields: list[bytes]) -> list[bytes]:
    if word == b"invoke":
        inputs = [Input(*fields[at : at + 4]) for at in range(0, len(fields), 4)]
        return [field for output in runtime.invoke(inputs) for field in encode(output)]
    path, signature, count, *names = (field.decode(errors="surrogateescape") for field in fields)
    runtime.load(path, signature, names[: int(count)], names[int(count) :])
    return []


def main(descriptor: str, kind: str, *arguments: str) -> None:
    runtime = {"litert": LiteRT, "graph": FrozenGraph, "saved": SavedModel}[kind](*arguments)
    parent = socket.socket(fileno=int(descriptor)).makefile("rwb")
    while header := parent.read(SIZE.size):
        word, *fields = (
            parent.read(*SIZE.unpack(parent.read(SIZE.size))) for _ in range(*SIZE.unpack(header))
        )
        try:
            reply = [b"ok", *perform(runtime, word, fields)]
        except Exception as error:
            reply = [b"error", " ".join(str(error).split()).encode(errors="replace")]
        parent.write(SIZE.pack(len(reply)))
        parent.writelines(SIZE.pack(len(field)) + field for field in reply)
        parent.flush()


main(*sys.argv[1:])
