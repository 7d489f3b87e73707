"""Runs a program that was written for LiteRT on Darter.

python -m darter.compat SCRIPT [ARGUMENT...]
python -m darter.compat -m MODULE [ARGUMENT...]
"""

import importlib
import importlib.machinery
import importlib.util
import runpy
import sys
from pathlib import Path

from darter import interpreter

_PACKAGES = ("ai_edge_litert", "tflite_runtime")


def install() -> None:
    """Makes later imports of either package's `interpreter` module give Darter's.

    The other modules of a package that is really installed are still its own.
    """
    for name in _PACKAGES:
        if name not in sys.modules and importlib.util.find_spec(name) is None:
            spec = importlib.machinery.ModuleSpec(name, loader=None, is_package=True)
            sys.modules[name] = importlib.util.module_from_spec(spec)
        vars(importlib.import_module(name))["interpreter"] = interpreter
        sys.modules[f"{name}.interpreter"] = interpreter


def main() -> None:
    as_module = sys.argv[1:2] == ["-m"]
    sys.argv = sys.argv[2 if as_module else 1 :]
    if not sys.argv or sys.argv[0].startswith("-"):
        sys.exit(__doc__)
    install()
    if as_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.path.insert(0, str(Path(sys.argv[0]).resolve().parent))
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
