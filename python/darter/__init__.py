"""A fast, exact runtime for .tflite models, with LiteRT's Python interface."""

from darter._native import __version__, available_isas, supported_operators
from darter.interpreter import Interpreter, OpResolverType, SignatureRunner, load_delegate

__all__ = [
    "Interpreter",
    "OpResolverType",
    "SignatureRunner",
    "__version__",
    "available_isas",
    "load_delegate",
    "supported_operators",
]
