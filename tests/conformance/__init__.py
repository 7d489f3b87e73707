"""Generated models, run by Darter and by upstream. README.md says how to write a case."""

from .case import case
from .dtypes import FLOAT8, FLOATS, INTEGERS, QUANTIZED, SUB_BYTE, WHOLE_BYTE
from .graph import Blockwise, Quant

__all__ = [
    "FLOAT8",
    "FLOATS",
    "INTEGERS",
    "QUANTIZED",
    "SUB_BYTE",
    "WHOLE_BYTE",
    "Blockwise",
    "Quant",
    "case",
]
