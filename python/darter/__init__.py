"""A fast, exact runtime for .tflite models, with LiteRT's Python interface."""

from darter._native import __version__, available_isas, supported_operators
from darter.interpreter import Interpreter, OpResolverType, SignatureRunner, load_delegate
from darter.model import Model, load

__all__ = [
    "Interpreter",
    "Model",
    "OpResolverType",
    "SignatureRunner",
    "__version__",
    "available_isas",
    "load",
    "load_delegate",
    "supported_operators",
]
