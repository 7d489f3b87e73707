"""Generated models, run by Darter and by upstream. README.md says how to write a case."""

from .case import case
from .dtypes import FLOATS, INTEGERS, QUANTIZED, WHOLE_BYTE
from .graph import Blockwise, Quant

__all__ = ["FLOATS", "INTEGERS", "QUANTIZED", "WHOLE_BYTE", "Blockwise", "Quant", "case"]
