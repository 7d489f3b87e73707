"""A fast, exact runtime for .tflite models, with LiteRT's Python interface."""

from pathlib import Path

from darter import _native
from darter._native import __version__, available_isas, supported_operators
from darter.comparison import DiffReport, diff
from darter.delegates import Delegate, Delegation, delegate_path, load_delegate
from darter.interpreter import (
    Interpreter,
    InterpreterWithCustomOps,
    OpResolverType,
    SignatureRunner,
)
from darter.model import Model, load

__all__ = [
    "Delegate",
    "Delegation",
    "DiffReport",
    "Interpreter",
    "InterpreterWithCustomOps",
    "Model",
    "OpResolverType",
    "SignatureRunner",
    "__version__",
    "available_isas",
    "delegate_path",
    "diff",
    "library_path",
    "load",
    "load_delegate",
    "supported_operators",
]


def library_path() -> str:
    """The path of Darter as LiteRT's C library, for programs that load that themselves."""
    return str(Path(_native.__file__).with_name("libtensorflowlite_c.so"))
