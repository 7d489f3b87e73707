"""One generated model, what is expected of it, and the verdict."""

import re
from functools import partial

import numpy as np

from . import dtypes
from .builder import Builder
from .compare import difference, first_difference
from .graph import Node
from .runtimes import BACKENDS, ORACLES, Refusal
from .writer import to_tflite

# Upstream's Python API has no arrays of these types, so they cross it as integers.
_CARRIERS = {"bfloat16": "int16", "float8_e4m3fn": "int8", "float8_e5m2": "int8"}


class Trial(Builder):
    """The `g` that a case receives."""

    def __init__(self, seed, invokes=1, oracle="tf"):
        super().__init__(seed, invokes)
        self.oracle = oracle
        self.tolerance = None
        self.magnitude = 1.0
        self.steps = 0
        self.rejection = None
        self._expected = []
        self._property = None

    def expect(self, *outputs):
        """The right outputs, in place of the oracle's. Call it once per invoke."""
        self._expected.append(outputs)

    def verify(self, holds):
        """In place of the oracle, holds(*outputs) must be true of every invoke."""
        self._property = holds

    def rejects(self, pattern):
        """Loading, allocating or invoking must fail with a message that matches."""
        self.rejection = pattern

    def finish(self):
        """Settles the outputs and the inputs of each invoke."""
        self.outputs = self.outputs or self.unread()
        assert self.outputs, "the model has no output"
        assert not self.steps or self._expected, "steps apply to g.expect alone"
        self._types = [tensor.dtype for tensor in self.outputs]
        self.inputs = [self._carried_in(tensor) for tensor in self.inputs]
        self.outputs = [self._carried_out(tensor) for tensor in self.outputs]
        count = max([self.invokes, *(len(tensor.runs) for tensor in self.inputs)])
        self.feeds = [[t.runs[i % len(t.runs)] for t in self.inputs] for i in range(count)]

    def _carried_in(self, tensor):
        if (dtype := _CARRIERS.get(tensor.dtype)) is None:
            return tensor
        carrier = self.result(dtype, tensor.shape)
        carrier.role, carrier.runs = "input", [values.view(dtype) for values in tensor.runs]
        self.nodes.insert(0, Node("BITCAST", [carrier], [tensor]))
        return carrier

    def _carried_out(self, tensor):
        dtype = _CARRIERS.get(tensor.dtype)
        return self.op("BITCAST", [tensor], self.result(dtype)) if dtype else tensor

    def _run(self, runtime, model):
        runs = runtime.run(model, self.feeds)
        if isinstance(runs, Refusal):
            return runs
        return [
            [
                values.view(dtypes.numpy_type(dtype)) if dtype in _CARRIERS else values
                for values, dtype in zip(outputs, self._types, strict=True)
            ]
            for outputs in runs
        ]

    def _wanted(self, model):
        if self._property:
            return None
        if not self._expected:
            return self._run(ORACLES[self.oracle], model)
        assert len(self._expected) == len(self.feeds), "call g.expect once per invoke"
        return [
            [dtypes.array(*pair) for pair in zip(self._types, outputs, strict=True)]
            for outputs in self._expected
        ]

    def _wrong_rejection(self, got):
        if isinstance(got, Refusal) and not got.crashed and re.search(self.rejection, got.message):
            return None
        outcome = got if isinstance(got, Refusal) else "ran"
        return f"should refuse with /{self.rejection}/, but {outcome}"

    def _wrong_result(self, got, wanted, reference):
        if isinstance(got, Refusal):
            return str(got)
        close = partial(difference, tolerance=self.tolerance, magnitude=self.magnitude)
        if self._property:
            if not all(np.all(self._property(*outputs)) for outputs in got):
                return f"gave {got}, which g.verify turns down"
        elif found := first_difference(got, wanted, partial(close, steps=self.steps)):
            return f"against {'g.expect' if self._expected else self.oracle}: {found}"
        if self.steps and reference and (found := first_difference(got, reference, close)):
            return f"against the reference backend: {found}"
        return None

    def fault(self, backends=BACKENDS):
        """What is wrong, or None. The first of `backends` is the reference one."""
        model = to_tflite(self)
        wanted = None if self.rejection else self._wanted(model)
        if isinstance(wanted, Refusal):
            return f"the oracle {self.oracle} {wanted}"
        reference = None
        for backend in backends:
            got = self._run(backend, model)
            if self.rejection:
                found = self._wrong_rejection(got)
            else:
                found = self._wrong_result(got, wanted, reference)
            if found:
                return f"{backend.name} {found}"
            reference = reference or got
        return None

    def save(self, stem):
        """Writes the model, and the inputs of each invoke."""
        stem.parent.mkdir(parents=True, exist_ok=True)
        stem.with_name(f"{stem.name}.tflite").write_bytes(to_tflite(self))
        for invoke, inputs in enumerate(self.feeds):
            for position, values in enumerate(inputs):
                np.save(stem.with_name(f"{stem.name}.invoke{invoke}.input{position}.npy"), values)
