"""The runtimes that the benchmark compares, behind one interface."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

Arrays = Sequence[np.ndarray[Any, Any]]
Run = Callable[[Arrays], Arrays]


@dataclass(frozen=True)
class Peer:
    module: str
    open: Callable[[Any, Path, int], Run]

    def opener(self) -> Callable[[Path, int], Run]:
        """Imports the runtime, so that opening a model does not pay for that."""
        return partial(self.open, importlib.import_module(self.module))


def open_interpreter(module: Any, path: Path, threads: int) -> Run:
    interpreter = module.Interpreter(model_path=str(path), num_threads=threads)
    interpreter.allocate_tensors()
    inputs = [port["index"] for port in interpreter.get_input_details()]
    outputs = [port["index"] for port in interpreter.get_output_details()]

    def run(arrays: Arrays) -> Arrays:
        for index, array in zip(inputs, arrays):
            interpreter.set_tensor(index, array)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in outputs]

    return run


def open_openvino(module: Any, path: Path, threads: int) -> Run:
    # Left alone, it computes in bfloat16 where the CPU has that.
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads}
    request = module.Core().compile_model(str(path), "CPU", settings).create_infer_request()
    return lambda arrays: request.infer(list(arrays)).to_tuple()


PEERS = {
    "darter": Peer("darter", open_interpreter),
    "litert": Peer("ai_edge_litert.interpreter", open_interpreter),
    "openvino": Peer("openvino", open_openvino),
}
