"""A model as a function."""

import contextlib
import dataclasses
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from darter import _arguments, _native
from darter.delegates import Delegation


class _Sessions:
    """Lends each call an interpreter of its own, unless the calls must see each other's state."""

    def __init__(self, model: _native.Model, threads: int, delegation: Delegation) -> None:
        self.model = model
        self.threads = threads
        self.delegation = delegation
        self._turn = threading.Lock() if model.has_state() else contextlib.nullcontext()
        self._idle: list[_native.Session] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_sessions, (self.model.serialize(), self.threads, self.delegation)

    def _idle_or_new(self) -> _native.Session:
        with contextlib.suppress(IndexError):
            return self._idle.pop()
        delegation = self.delegation._native_options()
        session = _native.Session(self.model, False, self.threads, [], False, delegation, [])
        session._require_supported()
        return session

    @contextlib.contextmanager
    def borrow(self) -> Iterator[_native.Session]:
        with self._turn:
            session = self._idle_or_new()
            try:
                yield session
            finally:
                self._idle.append(session)


def _restore_sessions(content: bytes, threads: int, delegation: Delegation) -> _Sessions:
    return _Sessions(_native.Model.from_bytes(content), threads, delegation)


@dataclasses.dataclass(frozen=True)
class _Entry:
    """A subgraph, and the tensor of each of its named ports, in the subgraph's order."""

    subgraph: int
    inputs: dict[str, int]
    outputs: dict[str, int]


def _named_by_tensor(session: _native.Session, tensors: Sequence[int]) -> dict[str, int]:
    names = [session._get_tensor_details(tensor)["name"] for tensor in tensors]
    if "" in names or len(set(names)) < len(names):
        names = [str(position) for position in range(len(names))]
    return dict(zip(names, tensors))


def _in_order(ports: dict[str, int], tensors: Sequence[int]) -> dict[str, int]:
    positions = {tensor: position for position, tensor in enumerate(tensors)}
    return dict(sorted(ports.items(), key=lambda port: positions.get(port[1], len(tensors))))


def _find_entry(session: _native.Session, key: str | None) -> _Entry:
    signatures = session._get_full_signature_list()
    if key is None:
        key = next((each for each in signatures if session._signature_subgraph(each) == 0), None)
    if key is None:
        inputs, outputs = session._inputs(0), session._outputs(0)
        return _Entry(0, _named_by_tensor(session, inputs), _named_by_tensor(session, outputs))
    subgraph = session._signature_subgraph(key)
    return _Entry(
        subgraph,
        _in_order(signatures[key]["inputs"], session._inputs(subgraph)),
        _in_order(signatures[key]["outputs"], session._outputs(subgraph)),
    )


def _as_array(value: Any) -> Any:
    foreign = not isinstance(value, np.ndarray) and hasattr(value, "__dlpack__")
    return np.from_dlpack(value) if foreign else value


class Model:
    """What `load` returns. Any number of threads may call it, and it can be pickled.

    A pickle holds the graph and its weights, but not the state that calls have left.
    """

    def __init__(self, sessions: _Sessions, signature: str | None = None) -> None:
        self._sessions = sessions
        with sessions.borrow() as session:
            self._entry = _find_entry(session, signature)
            self._signatures = list(session._get_full_signature_list())

    @property
    def inputs(self) -> list[str]:
        """The names of the inputs, in the order of their positions."""
        return list(self._entry.inputs)

    @property
    def outputs(self) -> list[str]:
        return list(self._entry.outputs)

    @property
    def signatures(self) -> list[str]:
        return list(self._signatures)

    def signature(self, key: str) -> "Model":
        """Another entry point, which shares this one's weights and state."""
        return Model(self._sessions, key)

    def reset(self) -> None:
        """Forgets the state that calls have left."""
        with self._sessions.borrow() as session:
            session.reset_state()

    def __call__(self, /, *by_position: Any, **by_name: Any) -> Any:
        """Takes NumPy or DLPack arrays of the inputs' types, in any shapes that the model allows.

        Returns the only output as an array, or several as a dict by name.
        """
        entry = self._entry
        given = dict(zip(entry.inputs, by_position)) | by_name
        if len(by_position) + len(by_name) != len(given) or given.keys() != entry.inputs.keys():
            raise TypeError(
                f"the model takes {self.inputs}, "
                f"not {len(by_position)} by position and {list(by_name)} by name"
            )
        inputs = [entry.inputs[name] for name in given]
        values = [_as_array(value) for value in given.values()]
        with self._sessions.borrow() as session:
            results = session._call(entry.subgraph, inputs, values, list(entry.outputs.values()))
        return results[0] if len(results) == 1 else dict(zip(entry.outputs, results))


def load(
    source: _arguments.Path | _arguments.Content,
    *,
    threads: int = 1,
    delegation: Delegation | None = None,
) -> Model:
    """Opens a .tflite file, or its content, as a function. Each call uses `threads` threads."""
    if isinstance(source, _arguments.Content):
        model = _arguments.model_from_content(source)
    else:
        model = _arguments.model_from_path(source)
    return Model(_Sessions(model, _arguments.thread_count(threads), delegation or Delegation()))
