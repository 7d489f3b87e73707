"""A model as plain data, and its listing."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import dtypes


@dataclass
class Quant:
    """Affine quantization: one scale, or one per position along `axis`."""

    scale: Any
    zero_point: Any = 0
    axis: int = 0

    def __post_init__(self):
        scale = np.asarray(self.scale, np.float32)
        self.scale = scale if scale.ndim else float(scale)

    def __str__(self):
        if np.ndim(self.scale):
            return f"q({len(self.scale)} scales on axis {self.axis})"
        return f"q({self.scale:.9g}, {self.zero_point})"


@dataclass
class Blockwise:
    scales: "Tensor"
    block: int | list[int]  # Its shape or, in the older form, its size along the last axis.
    zero_points: "Tensor | None" = None

    def __str__(self):
        return f"q(blocks of {self.block})"


@dataclass(eq=False)
class Tensor:
    role: str  # "input", "const", "variable" or "result"
    dtype: str
    shape: list[int]
    q: Quant | Blockwise | None = None
    runs: list[np.ndarray] = field(default_factory=list)  # Per invoke; a constant has one.
    sparsity: Any = None

    @property
    def data(self):
        return self.runs[0]

    @property
    def real(self):
        """`data` as the float64 numbers that it stands for."""
        values = self.data.astype(np.float64)
        if self.q is None:
            return values
        along = [-1 if axis == self.q.axis else 1 for axis in range(values.ndim)]
        return (values - np.reshape(self.q.zero_point, along)) * np.reshape(self.q.scale, along)

    def quantize(self, real):
        """The stored values nearest to `real`, ties away from zero, saturated."""
        if self.q is None:
            return dtypes.array(self.dtype, real)
        steps = np.asarray(real, np.float64) / self.q.scale
        rounded = np.trunc(steps + np.copysign(0.5, steps)) + self.q.zero_point
        return dtypes.array(self.dtype, np.clip(rounded, *dtypes.limits(self.dtype)))

    def __str__(self):
        words = [f"{self.dtype}{self.shape or ''}", *([str(self.q)] if self.q else [])]
        if self.runs and self.data.size <= 12:
            words.append(f"= {self.data.tolist()}")
        return " ".join(words)


@dataclass(eq=False)
class Node:
    name: str  # A builtin's, as in the schema; any other is a custom operator's.
    inputs: list[Tensor | None]
    outputs: list[Tensor]
    options: dict = field(default_factory=dict)
    custom: Any = None
    intermediates: list[Tensor] = field(default_factory=list)
    version: int | None = None


class Graph:
    """One subgraph. The main one also lists the others."""

    def __init__(self):
        self.inputs = []
        self.nodes = []
        self.outputs = []
        self.subgraphs = [self]

    def tensors(self):
        """Every tensor in use, in a stable order."""
        used = [*self.inputs]
        for node in self.nodes:
            used += [*node.inputs, *node.outputs, *node.intermediates]
        used += self.outputs
        for tensor in used[:]:
            if tensor and isinstance(tensor.q, Blockwise):
                used += [tensor.q.scales, tensor.q.zero_points]
        return [tensor for tensor in dict.fromkeys(used) if tensor]

    def unread(self):
        """The results that no node reads."""
        read = {tensor for node in self.nodes for tensor in node.inputs}
        return [tensor for node in self.nodes for tensor in node.outputs if tensor not in read]

    def activations(self):
        """The inputs and the results that depend on them, in order."""
        found = dict.fromkeys(self.inputs)
        for node in self.nodes:
            if any(tensor in found for tensor in node.inputs):
                found |= dict.fromkeys(node.outputs)
        return list(found)

    def listing(self):
        return "\n".join(
            line
            for index, graph in enumerate(self.subgraphs)
            for line in (f"subgraph {index}", *(f"  {line}" for line in graph._lines()))
        )

    def _lines(self):
        names = {None: "-"} | {tensor: f"t{i}" for i, tensor in enumerate(self.tensors())}

        def show(tensor):
            if tensor and tensor.role in ("const", "variable"):
                return f"{tensor.role} {tensor}"
            return names[tensor]

        for tensor in self.inputs:
            yield f"input {names[tensor]}: {tensor}"
        for node in self.nodes:
            arguments = [*map(show, node.inputs), *(f"{k}={v}" for k, v in node.options.items())]
            if node.custom is not None:
                arguments.append(f"custom={node.custom}")
            results = ", ".join(f"{names[tensor]}: {tensor}" for tensor in node.outputs)
            yield f"{results} = {node.name}({', '.join(arguments)})"
        yield f"return {', '.join(map(show, self.outputs))}"

    def __repr__(self):
        return f"subgraph {self.subgraphs.index(self)}"
