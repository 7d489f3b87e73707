"""Writes Flex nodes, whose attributes are protocol buffers."""

import struct
from dataclasses import dataclass

from flatbuffers import flexbuffers

import darter
from conformance.runtimes import invoke
from python.models import finish

TYPES = {"float32": 1, "float64": 2, "int32": 3, "string": 7, "int64": 9, "bool": 10}
TYPES |= {"uint8": 4, "int16": 5, "complex64": 8, "resource": 20, "variant": 21}


@dataclass
class Raw:
    """A serialized AttrValue."""

    value: bytes


def _varint(value):
    value &= 2**64 - 1
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def field(number, value):
    if isinstance(value, bytes):
        return _varint(number << 3 | 2) + _varint(len(value)) + value
    return _varint(number << 3) + _varint(value)


def _attribute(value):
    match value:
        case Raw():
            return value.value
        case bool():
            return field(5, int(value))
        case int():
            return field(3, value)
        case float():
            return b"\x25" + struct.pack("<f", value)
        case bytes():
            return field(2, value)
        case list():
            return field(1, field(3, b"".join(map(_varint, value))))
        case tuple():
            return field(7, b"".join(field(2, field(1, extent)) for extent in value))
    return field(6, TYPES[value])


def options(name, **attributes):
    """A `str` is a type, and a `tuple` a shape."""
    entries = [field(1, k.encode()) + field(2, _attribute(v)) for k, v in attributes.items()]
    node_def = field(2, name.encode()) + b"".join(field(5, entry) for entry in entries)
    return bytes(flexbuffers.Dumps([name, node_def]))


def op(g, name, inputs, output=None, /, **attributes):
    """`output` is a type, or a list of them; by default, that of the first input."""
    output = inputs[0].dtype if output is None else output
    results = g.result(output) if isinstance(output, str) else [g.result(t) for t in output]
    return g.op(f"Flex{name}", inputs, results, custom=options(name, **attributes))


def interpreter_of(g, delegates=(), **delegation):
    interpreter = darter.Interpreter(
        model_content=finish(g),
        experimental_delegates=delegates,
        delegation=darter.Delegation(**delegation),
    )
    interpreter.allocate_tensors()
    return interpreter


def run(g, **delegation):
    return invoke(interpreter_of(g, **delegation), [tensor.data for tensor in g.inputs])


def holders(interpreter, subgraph=0):
    return [step["delegate"] for step in interpreter.execution_plan(subgraph)]
