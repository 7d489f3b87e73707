"""Delegate plugins, and how an interpreter shares a model with them."""

import dataclasses
import functools
import importlib.machinery
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from darter import _arguments, _native

Delegate = _native.Delegate


@dataclasses.dataclass(frozen=True, kw_only=True)
class Delegation:
    """What delegates may take, and what happens when they fail. See docs/delegates.md."""

    min_partition_nodes: int = 1
    max_partitions: int = 0
    excluded_nodes: Sequence[int | tuple[int, int]] = ()
    fallback: bool = False
    check: bool = False
    check_tolerance: float = 1e-2
    tensorflow: _arguments.Path | None = None
    allow_io: bool = False
    prefer_native: bool = True

    def _native_options(self, delegates: Sequence[Delegate] = ()) -> _native.DelegationOptions:
        for delegate in delegates:
            if not isinstance(delegate, Delegate):
                raise ValueError(f"{delegate!r} does not come from darter.load_delegate")
        return _native.DelegationOptions(
            list(delegates),
            self.min_partition_nodes,
            self.max_partitions,
            [node if isinstance(node, tuple) else (0, node) for node in self.excluded_nodes],
            self.fallback,
            self.check,
            self.check_tolerance,
            os.fsencode(self.tensorflow or os.getenv("DARTER_TENSORFLOW") or _tensorflow_folder()),
            self.allow_io,
            self.prefer_native,
        )


@functools.cache
def _tensorflow_folder() -> str:
    """Where this Python's TensorFlow is, without importing it."""
    spec = importlib.machinery.PathFinder.find_spec("tensorflow")
    return os.path.dirname(spec.origin) if spec and spec.origin else ""


def load_delegate(
    library: _arguments.Path, options: Mapping[str, object] | None = None
) -> Delegate:
    """Opens a classic external delegate, for `experimental_delegates`.

    As in LiteRT, it raises OSError if the library cannot be opened, and otherwise ValueError.
    """
    pairs = [(str(key), str(value)) for key, value in (options or {}).items()]
    return _native.load_delegate(os.fsencode(library), pairs)


def delegate_path() -> str:
    """The path of Darter's CPU backend as a plugin, for LiteRT's `load_delegate`."""
    return str(Path(_native.__file__).with_name("libdarter_delegate.so"))
