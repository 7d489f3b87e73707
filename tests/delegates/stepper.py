"""An oracle for Flex models, as TensorFlow's wheel has no Flex delegate.

It runs one node at a time: a Flex node in TensorFlow's Python API, and a builtin as a model of its
own in TensorFlow Lite.
"""

import copy

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from conformance import writer
from python.models import unpack

CODES = schema.BuiltinOperator
NUMPY = {0: np.float32, 2: np.int32, 4: np.int64, 6: np.bool_}


class Stepper:
    def __init__(self, open_model, path):
        self.open_model = open_model
        self.model = unpack(path.read_bytes())
        self.variables = {}
        self.started = set()

    def run(self, index, inputs):
        """`inputs` is by tensor index, and so is the result."""
        subgraph, values = self.model.subgraphs[index], dict(inputs)
        for i, tensor in enumerate(subgraph.tensors):
            if (data := self.model.buffers[tensor.buffer].data) is not None:
                values[i] = np.frombuffer(data, NUMPY[tensor.type]).reshape(_shape(tensor))
        for node in subgraph.operators:
            results = self._step(subgraph, node, [values.get(i) for i in node.inputs])
            values.update(zip(node.outputs, results, strict=True))
        return values

    def _step(self, subgraph, node, operands):
        code = self.model.operatorCodes[node.opcodeIndex]
        match max(code.builtinCode, code.deprecatedBuiltinCode):
            case CODES.CUSTOM:
                return _flex(node, operands)
            case CODES.VAR_HANDLE:
                return [node.builtinOptions.sharedName]
            case CODES.READ_VARIABLE:
                return [self.variables[operands[0]]]
            case CODES.ASSIGN_VARIABLE:
                self.variables[operands[0]] = operands[1]
            case CODES.CALL_ONCE:
                if (start := node.builtinOptions.initSubgraphIndex) not in self.started:
                    self.started.add(start)
                    self.run(start, {})
            case _:
                return self._builtin(code, subgraph, node, operands)
        return []

    def _builtin(self, code, subgraph, node, operands):
        tensors, buffers = [], [schema.BufferT()]

        def add(index, value=None):
            if index < 0:
                return -1
            tensors.append(tensor := schema.TensorT(type=subgraph.tensors[index].type, shape=[]))
            if value is not None:
                tensor.shape, tensor.buffer = list(value.shape), len(buffers)
                buffers.append(schema.BufferT(data=np.frombuffer(value.tobytes(), np.uint8)))
            return len(tensors) - 1

        alone = copy.copy(node)
        alone.opcodeIndex = 0
        alone.inputs = list(map(add, node.inputs, operands))
        alone.outputs = list(map(add, node.outputs))
        graph = schema.SubGraphT(tensors, [], alone.outputs, [alone])
        interpreter = self.open_model(writer.pack(schema.ModelT(3, [code], [graph], None, buffers)))
        interpreter.invoke()
        return [np.asarray(_read(interpreter, each)) for each in interpreter.get_output_details()]


def _shape(tensor):
    return () if tensor.shape is None else tensor.shape


def _read(interpreter, details):
    if 0 in details["shape"]:
        return np.empty(details["shape"], details["dtype"])
    return interpreter.get_tensor(details["index"])


def _flex(node, operands):
    import tensorflow as tf

    serialized = flexbuffers.GetRoot(bytes(node.customOptions)).AsVector[1].AsStringBytes
    node_def = tf.compat.v1.NodeDef.FromString(bytes(serialized))

    @tf.function
    def call():
        node_def.name = "flex"
        del node_def.input[:]
        inputs = [tf.constant(value) for value in operands]
        return tf.Operation.from_node_def(node_def, inputs[0].graph, inputs).outputs

    return [np.asarray(output.numpy()) for output in call()]
