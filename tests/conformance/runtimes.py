"""Runs jobs on Darter and on upstream, each in processes of its own so that a crash is a result.

A server imports its runtime once and forks a worker, which takes jobs until it dies.
"""

import functools
import importlib
import importlib.util
import multiprocessing.connection
import os
import signal
import socket
import subprocess
import sys
import tempfile
import types
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

JOB_SECONDS = 300


@dataclass
class Refusal:
    """What a job gives when the runtime raises an error or dies."""

    message: str
    crashed: bool = False

    def __str__(self):
        return f"{'crashed' if self.crashed else 'refused'}: {self.message}"


@dataclass(frozen=True)
class Runtime:
    name: str = field(compare=False)
    module: str
    resolver: str
    threads: int = 1
    isa: str | None = None
    keep_all: bool = False

    def __call__(self, job, *arguments):
        """Returns job(open_model, *arguments), or a Refusal. `job` is a module's function."""
        key = (self.module, self.isa)
        if key not in _servers:
            _servers[key] = _Server(*key)
        return _servers[key].call((self, job, arguments))

    def run(self, model, feeds):
        """Per invoke, the outputs. `feeds` has, per invoke, the inputs."""
        return self(_run, model, feeds)


_TENSORFLOW = "tensorflow.lite.python.interpreter"
_LITERT = "ai_edge_litert.interpreter"
ORACLES = {
    name: Runtime(name, module, resolver)
    for prefix, module in (("tf", _TENSORFLOW), ("litert", _LITERT))
    for name, resolver in (
        (prefix, "BUILTIN_REF"),
        (f"{prefix}-builtin", "BUILTIN_WITHOUT_DEFAULT_DELEGATES"),
        (f"{prefix}-xnnpack", "AUTO"),
    )
}
# Upstream's planner can overwrite a tensor still in use: see cases/buffer_reuse.py.
ORACLES["tf-unshared"] = Runtime("tf-unshared", _TENSORFLOW, "BUILTIN_REF", keep_all=True)
ORACLES["tf-whole"] = Runtime("tf-whole", "conformance.whole_tensorflow", "BUILTIN_REF")
ORACLES["micro"] = Runtime("micro", "conformance.micro", "BUILTIN_REF")
REFERENCE = Runtime("the reference backend", "darter", "BUILTIN_REF")
DEFAULT = Runtime("the default backend", "darter", "AUTO")
BACKENDS = (REFERENCE, DEFAULT)


def _available_isas(_):
    return importlib.import_module("darter").available_isas()


@functools.cache
def every_configuration():
    """The reference backend, then the default one at each instruction-set level and two widths."""
    return REFERENCE, *(
        Runtime(f"the default backend ({isa}, threads={threads})", "darter", "AUTO", threads, isa)
        for isa in DEFAULT(_available_isas)
        for threads in (1, 2)
    )


def invoke(interpreter, inputs):
    """Feeds `inputs`, resizing where their shapes ask for it, and returns the outputs."""
    pairs = list(zip(interpreter.get_input_details(), inputs, strict=True))
    if any(tuple(detail["shape"]) != value.shape for detail, value in pairs):
        for detail, value in pairs:
            interpreter.resize_tensor_input(detail["index"], np.array(value.shape, np.int32))
        interpreter.allocate_tensors()
    for detail, value in pairs:
        lone_string = value.dtype == object and value.ndim == 0  # Upstream would copy its address.
        interpreter.set_tensor(detail["index"], value.astype(bytes) if lone_string else value)
    interpreter.invoke()
    return [read(interpreter, detail) for detail in interpreter.get_output_details()]


def read(interpreter, detail):
    if 0 in detail["shape"] and interpreter.__module__ in (_TENSORFLOW, _LITERT):
        return np.empty(detail["shape"], detail["dtype"])  # Upstream cannot read an empty tensor.
    return np.asarray(interpreter.get_tensor(detail["index"]))


def _run(open_model, model, feeds):
    interpreter = open_model(model)
    return [invoke(interpreter, inputs) for inputs in feeds]


class _Server:
    def __init__(self, module, isa):
        ours, theirs = socket.socketpair()
        self.log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (closed by stop)
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        environment["PYTHONPATH"] = os.pathsep.join(sys.path)
        if isa:
            environment["DARTER_ISA"] = isa
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", f"import {__name__} as m; m.serve({module!r})"],
                stdin=theirs,
                stdout=self.log,
                stderr=self.log,
                env=environment,
            )
        self.pipe = multiprocessing.connection.Connection(ours.detach())

    def call(self, request):
        try:
            self.pipe.send(request)
            reply = self.pipe.recv()
        except (EOFError, ConnectionError):
            raise RuntimeError(f"the runtime did not start:\n{self._output()}") from None
        if isinstance(reply, Refusal) and reply.crashed:
            reply.message += f"\n{self._output()}".rstrip()
        self.log.seek(0)
        self.log.truncate()
        return reply

    def _output(self):
        self.log.seek(0)
        return self.log.read()[-6000:].decode(errors="replace")

    def stop(self):
        self.pipe.close()
        self.process.wait()
        self.log.close()


_servers = {}


def stop_all():
    while _servers:
        _servers.popitem()[1].stop()


def _import(name):
    if name == _TENSORFLOW:
        # The interpreter needs neither the package's __init__ nor its usage counters, which take
        # nine tenths of the time to import.
        spec = importlib.util.find_spec("tensorflow")
        sys.modules["tensorflow"] = importlib.util.module_from_spec(spec)
        counters = types.SimpleNamespace(increase_counter_interpreter_creation=lambda: None)
        metrics = types.SimpleNamespace(TFLiteMetrics=lambda: counters)
        sys.modules["tensorflow.lite.python.metrics.metrics"] = metrics
    return importlib.import_module(name)


def _answer(module, runtime, job, arguments):
    def open_model(model):
        source = {"model_path": str(model)} if isinstance(model, Path) else {"model_content": model}
        interpreter = module.Interpreter(
            **source,
            num_threads=runtime.threads,
            experimental_op_resolver_type=getattr(module.OpResolverType, runtime.resolver),
            experimental_preserve_all_tensors=runtime.keep_all,
        )
        interpreter.allocate_tensors()
        return interpreter

    try:
        return job(open_model, *arguments)
    except (RuntimeError, ValueError) as error:
        return Refusal(str(error).strip())


def _work(module, pipe):
    while True:
        try:
            request = pipe.recv()
        except EOFError:
            os._exit(0)
        signal.alarm(JOB_SECONDS)
        pipe.send(_answer(module, *request))
        signal.alarm(0)


def serve(module_name):
    warnings.simplefilter("ignore")
    module = _import(module_name)
    pipe = multiprocessing.connection.Connection(sys.stdin.fileno())
    while True:
        if os.fork() == 0:
            _work(module, pipe)
        code = os.waitstatus_to_exitcode(os.wait()[1])
        if code == 0:
            os._exit(0)
        cause = signal.Signals(-code).name if code < 0 else f"exit status {code}"
        pipe.send(Refusal(cause, crashed=True))
