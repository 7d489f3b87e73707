from collections.abc import Sequence
from typing import Any, SupportsIndex

from numpy.typing import ArrayLike, NDArray

__version__: str

def available_isas() -> list[str]:
    """The instruction-set levels that this build has and this CPU runs, slowest first."""

def diff(options: dict[str, Any], /) -> tuple[str, str]: ...
def supported_operators() -> dict[str, dict[str, Any]]:
    """Per operator name: `custom`, and the `types` of input `typed_input` (None: the output)."""

def is_registerer(name: str, /) -> bool:
    """Whether it names a global function of a library that was built with Darter's headers."""

class Model:
    @staticmethod
    def from_file(path: bytes, /) -> Model: ...
    @staticmethod
    def from_bytes(content: bytes, /) -> Model: ...
    def serialize(self) -> bytes: ...
    def has_state(self) -> bool: ...

class Delegate:
    """What `darter.load_delegate` returns."""

def load_delegate(path: bytes, options: Sequence[tuple[str, str]], /) -> Delegate: ...

class DelegationOptions:
    def __init__(
        self,
        delegates: Sequence[Delegate],
        min_partition_nodes: int,
        max_partitions: int,
        excluded_nodes: Sequence[tuple[int, int]],
        fallback: bool,
        check: bool,
        check_tolerance: float,
        tensorflow: bytes,
        allow_io: bool,
        prefer_native: bool,
        /,
    ) -> None: ...

class Session:
    def __init__(
        self,
        model: Model,
        reference: bool,
        threads: int,
        keep_tensors: Sequence[int],
        keep_all_tensors: bool,
        delegation: DelegationOptions,
        registerers: Sequence[str],
        /,
    ) -> None: ...
    def allocate_tensors(self) -> None:
        """Infers shapes, compiles and plans memory. Does nothing if no shape changed."""

    def set_tensor(
        self, tensor_index: SupportsIndex, value: ArrayLike, subgraph_index: SupportsIndex = 0
    ) -> None:
        """Copies `value`, whose type and shape must be the tensor's, into an input or variable."""

    def invoke(self) -> None:
        """Runs the model, with the GIL released."""

    def get_tensor(
        self, tensor_index: SupportsIndex, subgraph_index: SupportsIndex = 0
    ) -> NDArray[Any]:
        """A copy of an input, output, constant, variable or kept tensor."""

    def reset_all_variables(self) -> None:
        """Resets variable tensors, such as an LSTM's state, but not resources."""

    def reset_state(self) -> None:
        """Returns all that the model carries between runs to its first value."""

    def save_state(self) -> bytes:
        """All that the model carries between runs."""

    def restore_state(self, saved: bytes) -> None:
        """Takes what `save_state` gave, on any interpreter of the same model."""

    def cancel(self) -> None:
        """From any thread: ends the run in progress, which raises RuntimeError."""

    def execution_plan(self, subgraph_index: SupportsIndex = 0) -> list[dict[str, Any]]:
        """Each step's `delegate` (None: the CPU), `nodes`, and the `reason` it is on the CPU."""

    def delegate_failures(self) -> list[str]:
        """The failures that the CPU made up for, and the partitions that failed their check."""

    def num_subgraphs(self) -> int: ...
    def _require_supported(self) -> None: ...
    def _resize(
        self, tensor: SupportsIndex, shape: Sequence[int], strict: bool, subgraph: int, /
    ) -> None: ...
    def _view(self, tensor: SupportsIndex, /) -> NDArray[Any]: ...
    def _call(
        self, subgraph: int, inputs: list[int], values: list[Any], outputs: list[int], /
    ) -> list[NDArray[Any]]: ...
    def _get_tensor_details(
        self, tensor_index: SupportsIndex, subgraph_index: SupportsIndex = 0
    ) -> dict[str, Any]: ...
    def _get_op_details(self, op_index: SupportsIndex) -> dict[str, Any]: ...
    def _get_full_signature_list(self) -> dict[str, dict[str, dict[str, int]]]: ...
    def _signature_subgraph(self, key: str, /) -> int: ...
    def _inputs(self, subgraph: int, /) -> list[int]: ...
    def _outputs(self, subgraph: int, /) -> list[int]: ...
    def _num_tensors(self, subgraph: int, /) -> int: ...
    def _num_nodes(self) -> int: ...
