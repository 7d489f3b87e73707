"""Builds a Graph from seeded random draws."""

import math
import random

import numpy as np

from . import dtypes
from .graph import Blockwise, Graph, Node, Quant, Tensor

_WORDS = [b"", b"a", b"to", b"dart", b"quick test", "naïve".encode(), b"a rather longer string"]


class Builder(Graph):
    def __init__(self, seed, invokes=1):
        super().__init__()
        self.random = random.Random(seed)
        self.rng = np.random.default_rng(self.random.getrandbits(64))
        self.invokes = invokes

    def subgraph(self):
        """A further subgraph. Its inputs have no data, and its outputs must be set."""
        graph = Builder(self.random.getrandbits(64), invokes=0)
        graph.subgraphs = self.subgraphs
        self.subgraphs.append(graph)
        return graph

    def int(self, low, high):
        """From `low` to `high`, both included."""
        return self.random.randint(low, high)

    def ints(self, count, low, high):
        return [self.int(low, high) for _ in range(count)]

    def uniform(self, low, high):
        return self.random.uniform(low, high)

    def chance(self, probability=0.5):
        return self.random.random() < probability

    def choice(self, *options):
        return self.random.choice(options)

    def permutation(self, count):
        return self.random.sample(range(count), count)

    def shape(self, rank=(1, 4), low=1, high=5):
        """`rank` is a number, or the least and greatest."""
        return self.ints(self.int(*rank) if isinstance(rank, tuple) else rank, low, high)

    def broadcast_shapes(self, rank=(0, 4), high=5):
        """Two shapes that broadcast, in either direction or both."""
        full = self.shape(rank, high=high)

        def thinned():
            kept = full[self.int(0, len(full)) :] if self.chance(0.3) else full
            return [1 if self.chance(0.4) else extent for extent in kept]

        return [thinned() if self.chance() else full for _ in range(2)]

    def activation(self):
        return self.choice("NONE", "NONE", "RELU", "RELU6", "RELU_N1_TO_1")

    def quant(self, dtype, span=None):
        """Quantization that covers the real interval `span`; None unless `dtype` starts with q.

        Types other than int8 and uint8 get a zero point of 0.
        """
        if not dtype.startswith("q"):
            return None
        low, high = span or (-self.uniform(0.5, 4), self.uniform(0.5, 4))
        low, high = min(low, 0), max(high, 0)
        least, greatest = dtypes.limits(dtype)
        if dtype not in ("qint8", "quint8"):
            return Quant(max(-low, high) / min(greatest, 32767))
        scale = (high - low) / 255
        return Quant(scale, round(least - low / scale))

    def blocks(self, dtype, shape, bound=1):
        """Blocks of any shape, which need not divide `shape`, for real values of about `bound`."""
        block = [self.choice(1, self.int(1, extent + 1)) for extent in shape]

        def counts():
            return [1 if self.chance(0.2) else -(-n // size) for n, size in zip(shape, block)]

        step = bound / dtypes.limits(dtype)[1]
        scale_type = self.choice("float32", "float16", "bfloat16")
        scales = self.const(scale_type, counts(), low=step / 2, high=step)
        zero_type = self.choice(None, "int8", "int16", "int32", "float32")
        return Blockwise(
            scales, block, zero_type and self.const(zero_type, counts(), low=-2, high=2)
        )

    def values(self, dtype, shape, low=None, high=None):
        """Random stored values. Integers include both bounds."""
        if dtype == "bool":
            return self.rng.integers(0, 2, shape).astype(bool)
        if dtype == "string":
            words = _WORDS if len(shape) else _WORDS[1:]  # Upstream misreads an empty scalar.
            return dtypes.array(dtype, self.rng.choice(np.array(words, object), tuple(shape)))
        if dtypes.is_integer(dtype):
            least, greatest = dtypes.limits(dtype)
            if greatest > 65535:
                least, greatest = max(least, -1000), 1000
            low, high = least if low is None else low, greatest if high is None else high
            return self.rng.integers(low, high, shape, dtypes.numpy_type(dtype), endpoint=True)
        low, high = -2 if low is None else low, 2 if high is None else high
        values = self.rng.uniform(low, high, shape)
        if dtype.startswith("complex"):
            values = values + 1j * self.rng.uniform(low, high, shape)
        return dtypes.array(dtype, values)

    def _tensor(self, role, dtype, shape, q, span):
        q = q or self.quant(dtype, span)
        return Tensor(role, dtypes.stored(dtype), [int(extent) for extent in shape], q)

    def _filled(self, role, count, dtype, shape, data, runs, low, high, q, span):
        if data is not None:
            runs = [data]
        runs = runs or [self.values(dtype, shape, low, high) for _ in range(count)]
        runs = [dtypes.array(dtype, values) for values in runs]
        tensor = self._tensor(role, dtype, runs[0].shape if shape is None else shape, q, span)
        tensor.runs = runs
        return tensor

    def input(
        self, dtype, shape=None, *, data=None, runs=None, low=None, high=None, q=None, span=None
    ):
        """A run-time operand: `data` on every invoke, one of `runs` on each, or random values."""
        tensor = self._filled("input", self.invokes, dtype, shape, data, runs, low, high, q, span)
        self.inputs.append(tensor)
        return tensor

    def const(
        self, dtype, shape=None, *, data=None, low=None, high=None, q=None, span=None, sparsity=None
    ):
        tensor = self._filled("const", 1, dtype, shape, data, None, low, high, q, span)
        tensor.sparsity = sparsity
        return tensor

    def operand(self, *arguments, **keywords):
        """A constant or a run-time operand, by chance."""
        return self.choice(self.const, self.input)(*arguments, **keywords)

    def variable(self, dtype, shape, *, q=None, span=None):
        return self._tensor("variable", dtype, shape, q, span)

    def result(self, dtype, shape=(), *, q=None, span=None):
        """A node's output. The stored shape may be left out, since runtimes infer it."""
        return self._tensor("result", dtype, shape, q, span)

    def like(self, tensor, shape=()):
        """A result with the type and quantization of `tensor`."""
        return self.result(tensor.dtype, shape, q=tensor.q)

    def weights(self, dtype, shape, *, axis=None, depth=1):
        """A constant filter whose sums of `depth` products are about as large as its inputs.

        Signed integers are symmetric, with a scale per position of `axis` if that is given.
        """
        bound = math.sqrt(3 / max(depth, 1))
        if not dtype.startswith("q"):
            return self.const(dtype, shape, low=-bound, high=bound)
        if dtype == "quint8":
            return self.const(dtype, shape, q=Quant(bound / 127, self.int(120, 135)))
        _, top = dtypes.limits(dtype)
        scale = self.rng.uniform(0.5, 1.5, () if axis is None else shape[axis]) * bound / top
        return self.const(dtype, shape, low=-top, q=Quant(scale, 0, axis or 0))

    def bias(self, x, weights, count, dtype=None):
        """A constant of real values from -1 to 1, in the type and scale that `x` asks for."""
        real = self.rng.uniform(-1, 1, count)
        if x.q is None:
            return self.const(dtype or x.dtype, data=real)
        scale = x.q.scale * weights.q.scale
        dtype = dtype or ("int64" if x.dtype == "int16" else "int32")
        data = np.clip(real / scale, -(2**30), 2**30).round()
        return self.const(dtype, data=data, q=Quant(scale))

    def op(
        self, name, inputs, output=None, /, *, custom=None, intermediates=(), version=None, **kw
    ):
        """Adds a node and returns `output`: a result, a list of them, or one like input 0."""
        output = self.like(inputs[0]) if output is None else output
        outputs = output if isinstance(output, list) else [output]
        self.nodes.append(Node(name, list(inputs), outputs, kw, custom, [*intermediates], version))
        return output
