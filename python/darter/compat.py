"""Runs a program that was written for LiteRT on Darter.

python -m darter.compat SCRIPT [ARGUMENT...]
python -m darter.compat -m MODULE [ARGUMENT...]
"""

import importlib
import importlib.machinery
import importlib.metadata
import importlib.util
import os
import runpy
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from darter import interpreter

# With the release of each that Darter stands in for.
_PACKAGES = {"ai_edge_litert": "2.4.1", "tflite_runtime": "2.14.0"}
_Search = importlib.metadata.DistributionFinder.Context


class _StandIn(importlib.metadata.Distribution):
    def __init__(self, package: str) -> None:
        self._package = package

    def read_text(self, filename: str) -> str | None:
        metadata = f"Name: {self._package}\nVersion: {_PACKAGES[self._package]}\n"
        return metadata if filename == "METADATA" else None

    def locate_file(self, path: str | os.PathLike[str]) -> Any:
        return Path(__file__).parent / path


class _StandInFinder(importlib.metadata.DistributionFinder):
    """Answers programs that check by name that a package is installed before they import it."""

    def find_spec(self, *_: object) -> None:
        return None

    def find_distributions(self, context: _Search | None = None) -> Iterator[_StandIn]:
        package = ((context and context.name) or "").lower().replace("-", "_")
        if package in _PACKAGES:
            yield _StandIn(package)


def install() -> None:
    """Makes later imports of either package's `interpreter` module give Darter's.

    The other modules of a package that is really installed are still its own.
    """
    sys.meta_path.append(_StandInFinder())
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
