"""Turns a Graph into a .tflite file with upstream's generated schema, not with Darter's writer."""

import copy

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from . import dtypes
from .graph import Blockwise, Graph

# Operators whose options table is not named after them.
_TABLE_NAMES = {
    "Pool2D": "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D",
    "Reducer": "MEAN SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN REDUCE_ANY REDUCE_ALL",
    "L2Norm": "L2_NORMALIZATION",
    "SequenceRNN": "UNIDIRECTIONAL_SEQUENCE_RNN",
    "Conv3D": "CONV_3D_TRANSPOSE",
    "Random": "RANDOM_UNIFORM RANDOM_STANDARD_NORMAL MULTINOMIAL",
}
_ALIASES = {"activation": "fused_activation_function"}
# Fields that take an enumerator's name.
_ENUMS = {
    "padding": schema.Padding,
    "fused_activation_function": schema.ActivationFunctionType,
    "weights_format": schema.FullyConnectedOptionsWeightsFormat,
    "kernel_type": schema.LSTMKernelType,
    "combiner": schema.CombinerType,
    "mode": schema.MirrorPadMode,
    "type": schema.LSHProjectionType,
    "algorithm": schema.RngAlgorithm,
    "reduce_function": schema.ReduceWindowFunction,
}


def _plain(name):
    return name.replace("_", "").lower()


def _options_tables():
    """Maps an operator's plain name to its table's name."""
    unions = (*vars(schema.BuiltinOptions), *vars(schema.BuiltinOptions2))
    tables = {_plain(name.removesuffix("Options")): name for name in unions if "Options" in name}
    for table, operators in _TABLE_NAMES.items():
        tables |= dict.fromkeys(map(_plain, operators.split()), f"{table}Options")
    return tables


_TABLES = _options_tables()


def _tensor_type(dtype):
    return getattr(schema.TensorType, dtypes.stored(dtype).upper())


def _option_value(key, value):
    if isinstance(value, Graph):
        return value.subgraphs.index(value)
    if isinstance(value, dict):
        return list(flexbuffers.Dumps(value))
    if isinstance(value, list | tuple | np.ndarray):
        return [_option_value(key, each) for each in value]
    if isinstance(value, str) and key in _ENUMS:
        return getattr(_ENUMS[key], value)
    if isinstance(value, str) and key.endswith("type"):
        return _tensor_type(value)
    return value


def _set_options(operator, node):
    if (name := _TABLES.get(_plain(node.name))) is None:
        assert not node.options, f"{node.name} has no options"
        return
    table = getattr(schema, f"{name}T")()
    fields = {_plain(field): field for field in vars(table)}
    for alias, value in node.options.items():
        key = _ALIASES.get(alias, alias)
        assert _plain(key) in fields, f"{name} has no {key}, only {', '.join(fields.values())}"
        setattr(table, fields[_plain(key)], _option_value(key, value))
    if hasattr(schema.BuiltinOptions, name):
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, name)
        operator.builtinOptions = table
    else:
        operator.builtinOptions2Type = getattr(schema.BuiltinOptions2, name)
        operator.builtinOptions2 = table


def _quantization(q, index):
    table = schema.QuantizationParametersT()
    if isinstance(q, Blockwise):
        table.detailsType = schema.QuantizationDetails.BlockwiseQuantization
        block = {"blockShape" if isinstance(q.block, list) else "blockSize": q.block}
        table.details = schema.BlockwiseQuantizationT(
            scales=index[q.scales], zeroPoints=index[q.zero_points], **block
        )
    else:
        table.scale = np.atleast_1d(np.float32(q.scale))
        table.zeroPoint = np.broadcast_to(q.zero_point, table.scale.shape).astype(np.int64)
        table.quantizedDimension = q.axis
    return table


class _AlignedBuffer(schema.BufferT):
    """The generated code ignores the schema's 16-byte alignment of constants."""

    def Pack(self, builder):
        builder.Prep(16, len(self.data))
        return super().Pack(builder)


class _Writer:
    def __init__(self):
        self.buffers = [schema.BufferT()]
        self.codes = {}

    def tensor(self, tensor, index):
        table = schema.TensorT(
            shape=tensor.shape,
            type=_tensor_type(tensor.dtype),
            name=f"t{index[tensor]}",
            isVariable=tensor.role == "variable",
            sparsity=tensor.sparsity,
            quantization=tensor.q and _quantization(tensor.q, index),
        )
        if tensor.role == "const":
            table.buffer = len(self.buffers)
            data = np.frombuffer(dtypes.encode(tensor.dtype, tensor.data), np.uint8)
            self.buffers.append(schema.BufferT(data=data))
        return table

    def operator(self, node, index):
        version = node.version or (2 if node.name == "BROADCAST_TO" else 1)
        table = schema.OperatorT(
            opcodeIndex=self.codes.setdefault((node.name, version), len(self.codes)),
            inputs=[index[tensor] for tensor in node.inputs],
            outputs=[index[tensor] for tensor in node.outputs],
            intermediates=[index[tensor] for tensor in node.intermediates] or None,
        )
        if hasattr(schema.BuiltinOperator, node.name):
            _set_options(table, node)
        elif node.custom is not None:
            raw = isinstance(node.custom, bytes)
            table.customOptions = list(node.custom if raw else flexbuffers.Dumps(node.custom))
        return table

    def subgraph(self, graph):
        tensors = graph.tensors()
        index = {None: -1} | {tensor: i for i, tensor in enumerate(tensors)}
        return schema.SubGraphT(
            tensors=[self.tensor(tensor, index) for tensor in tensors],
            inputs=[index[tensor] for tensor in graph.inputs],
            outputs=[index[tensor] for tensor in graph.outputs],
            operators=[self.operator(node, index) for node in graph.nodes],
        )


def _operator_code(name, version):
    code = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
    return schema.OperatorCodeT(
        deprecatedBuiltinCode=min(code, 127),
        builtinCode=code,
        customCode=name if code == schema.BuiltinOperator.CUSTOM else None,
        version=version,
    )


def pack(model):
    """The file that holds a schema.ModelT."""
    model = copy.copy(model)
    model.buffers = [b if b.data is None else _AlignedBuffer(data=b.data) for b in model.buffers]
    builder = flatbuffers.Builder(4096)
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def to_tflite(graph):
    writer = _Writer()
    subgraphs = [writer.subgraph(each) for each in graph.subgraphs]
    codes = [_operator_code(*key) for key in writer.codes]
    return pack(
        schema.ModelT(version=3, operatorCodes=codes, subgraphs=subgraphs, buffers=writer.buffers)
    )
