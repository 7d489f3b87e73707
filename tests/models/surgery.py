"""Exposes a model's inner tensors as outputs, and cuts its edges into inputs."""

import copy

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from conformance.writer import pack

Type = schema.TensorType
_BUILTINS = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
_FLOATS = {Type.FLOAT32, Type.FLOAT16}
_QUANTIZED = {Type.INT2, Type.INT4, Type.INT8, Type.UINT8, Type.INT16}
_READABLE = {Type.INT8, Type.UINT8, Type.INT16, Type.INT32, Type.INT64, Type.BOOL, *_FLOATS}


def _indices(vector):
    return [] if vector is None else [int(index) for index in vector]


class Patient:
    """A model file. Tensors and nodes are those of its main subgraph, by index."""

    def __init__(self, path):
        data = path.read_bytes()
        self.model = schema.ModelT.InitFromPackedBuf(data)
        for buffer in self.model.buffers:
            if buffer.offset > 1:
                buffer.data = np.frombuffer(data, np.uint8, buffer.size, buffer.offset)
        self.main = self.model.subgraphs[0]
        self.inputs, self.outputs = _indices(self.main.inputs), _indices(self.main.outputs)
        results = {}
        self.edges = []  # (node, position, tensor) for each use of a float or quantized result.
        live = set(self.inputs)
        for index, node in enumerate(self.main.operators or []):
            operands = _indices(node.inputs)
            self.edges += [
                (index, position, tensor)
                for position, tensor in enumerate(operands)
                if tensor in results and self._type(tensor) in _FLOATS | _QUANTIZED
            ]
            if live.intersection(operands):
                live.update(_indices(node.outputs))
                # Each runtime has its own code for the positions in this pool's second output.
                shown = 1 if self._name(node) == "MaxPoolingWithArgmax2D" else None
                numeric = (t for t in _indices(node.outputs)[:shown] if self._type(t) in _READABLE)
                results |= dict.fromkeys(numeric)
        self.results = list(results)  # Numeric, and computed from the inputs.

    def _name(self, node):
        code = self.model.operatorCodes[node.opcodeIndex]
        if code.customCode:
            return code.customCode.decode()
        return _BUILTINS[max(code.builtinCode, code.deprecatedBuiltinCode)]

    def _type(self, tensor):
        return self.main.tensors[tensor].type if tensor >= 0 else None

    def has_state(self):
        tensors = (tensor for graph in self.model.subgraphs for tensor in graph.tensors)
        has_variables = any(t.isVariable or t.type == Type.RESOURCE for t in tensors)
        return has_variables or any(
            self._name(n).startswith("Signal") for n in self.main.operators or []
        )

    def rounding_edges(self):
        """Those whose floats become integers, as in QUANTIZE and dynamic-range kernels."""

        def rounds(node):
            operands = _indices(node.inputs) + _indices(node.outputs)
            return any(self._type(tensor) in _QUANTIZED for tensor in operands)

        return [
            (index, position, tensor)
            for index, position, tensor in self.edges
            if self._type(tensor) in _FLOATS and rounds(self.main.operators[index])
        ]

    def describe(self, tensor):
        for index, node in enumerate(self.main.operators or []):
            if tensor in _indices(node.outputs):
                return f"tensor {tensor}, from node {index} ({self._name(node)})"
        return f"tensor {tensor}"

    def rewired(self, outputs, cuts, values):
        """The file with these outputs, and one more input, fit for values[tensor], per cut edge."""
        model, main = copy.copy(self.model), copy.copy(self.main)
        model.subgraphs, model.signatureDefs = [main, *model.subgraphs[1:]], None
        main.tensors, main.inputs, main.outputs = [*main.tensors], [*self.inputs], outputs
        main.operators = [copy.copy(node) for node in main.operators or []]
        for index, position, tensor in cuts:
            node = main.operators[index]
            node.inputs = _indices(node.inputs)
            node.inputs[position] = len(main.tensors)
            main.inputs.append(len(main.tensors))
            main.tensors.append(source := copy.copy(main.tensors[tensor]))
            source.type = getattr(Type, values[tensor].dtype.name.upper())
            source.shape, source.shapeSignature = values[tensor].shape, None
        return pack(model)
