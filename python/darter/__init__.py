"""A fast, exact runtime for .tflite models, with LiteRT's Python interface."""

from darter._native import __version__, available_isas, supported_operators
from darter.delegates import Delegate, Delegation, delegate_path, load_delegate
from darter.interpreter import Interpreter, OpResolverType, SignatureRunner
from darter.model import Model, load

__all__ = [
    "Delegate",
    "Delegation",
    "Interpreter",
    "Model",
    "OpResolverType",
    "SignatureRunner",
    "__version__",
    "available_isas",
    "delegate_path",
    "load",
    "load_delegate",
    "supported_operators",
]
