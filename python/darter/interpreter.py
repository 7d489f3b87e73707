"""LiteRT's `interpreter` module. The calls made on every run are inherited from native code."""

import enum
import functools
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from darter import _arguments, _native
from darter.delegates import Delegate, Delegation, load_delegate

__all__ = [
    "Delegate",
    "Interpreter",
    "InterpreterWithCustomOps",
    "OpResolverType",
    "SignatureRunner",
    "load_delegate",
]

Details = dict[str, Any]


class OpResolverType(enum.Enum):
    """BUILTIN_REF selects the reference backend, and all the others the fast one."""

    AUTO = 0
    BUILTIN = 1
    BUILTIN_REF = 2
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3


class Interpreter(_native.Session):
    """Runs a model for one thread at a time.

    The arguments are LiteRT's. Those that tune its delegates or its memory have no counterpart,
    and give a warning. `keep_tensors` lists inner tensors for `get_tensor` to read.
    """

    _registerers: Sequence[str] = ()

    def __init__(
        self,
        model_path: _arguments.Path | None = None,
        model_content: _arguments.Content | None = None,
        experimental_delegates: Sequence[Delegate] | None = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: OpResolverType = OpResolverType.AUTO,
        experimental_preserve_all_tensors: bool = False,
        experimental_disable_delegate_clustering: bool = False,
        experimental_default_delegate_latest_features: bool = False,
        experimental_compress_quantization_zero_points: bool = False,
        experimental_disable_delegate_node_fusion: bool = False,
        experimental_force_delegate_node_profiling: bool = False,
        *,
        keep_tensors: Iterable[int] = (),
        delegation: Delegation | None = None,
    ) -> None:
        if not isinstance(experimental_op_resolver_type, OpResolverType):
            raise ValueError(f"{experimental_op_resolver_type!r} is not a darter.OpResolverType")
        for name, is_set in {
            "disable_delegate_clustering": experimental_disable_delegate_clustering,
            "compress_quantization_zero_points": experimental_compress_quantization_zero_points,
            "disable_delegate_node_fusion": experimental_disable_delegate_node_fusion,
            "force_delegate_node_profiling": experimental_force_delegate_node_profiling,
        }.items():
            if is_set:
                warnings.warn(f"experimental_{name} has no effect", RuntimeWarning, stacklevel=2)
        if model_path and not model_content:
            model = _arguments.model_from_path(model_path)
        elif model_content is not None and not model_path:
            model = _arguments.model_from_content(model_content)
        else:
            raise ValueError("give exactly one of model_path and model_content")
        super().__init__(
            model,
            experimental_op_resolver_type is OpResolverType.BUILTIN_REF,
            _arguments.thread_count(num_threads),
            list(keep_tensors),
            bool(experimental_preserve_all_tensors),
            (delegation or Delegation())._native_options(experimental_delegates or ()),
            self._registerers,
        )

    def get_input_details(self) -> list[Details]:
        return [self._get_tensor_details(index) for index in self._inputs(0)]

    def get_output_details(self) -> list[Details]:
        return [self._get_tensor_details(index) for index in self._outputs(0)]

    def get_tensor_details(self, subgraph_index: int = 0) -> list[Details]:
        indices = range(self._num_tensors(subgraph_index))
        return [self._get_tensor_details(index, subgraph_index) for index in indices]

    def _get_ops_details(self) -> list[Details]:
        return [self._get_op_details(index) for index in range(self._num_nodes())]

    def resize_tensor_input(
        self, input_index: SupportsIndex, tensor_size: ArrayLike, strict: bool = False
    ) -> None:
        """Takes a tensor's index. If `strict`, only the extents that are -1 may change."""
        shape = np.asarray(tensor_size, np.int64)
        if shape.ndim != 1:
            raise ValueError(f"a shape must be a list of extents, not {tensor_size!r}")
        self._resize(input_index, shape.tolist(), bool(strict), 0)

    def tensor(self, tensor_index: SupportsIndex) -> Callable[[], NDArray[Any]]:
        """A function that views the tensor's memory. No view may be alive during a run."""
        return functools.partial(self._view, tensor_index)

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        return {
            key: {side: list(ports) for side, ports in signature.items()}
            for key, signature in self._get_full_signature_list().items()
        }

    def get_signature_runner(self, signature_key: str | None = None) -> "SignatureRunner":
        """The key can be left out if the model has exactly one signature."""
        if signature_key is None:
            keys = list(self._get_full_signature_list())
            if len(keys) != 1:
                raise ValueError(f"a key is needed, since the model's signatures are {keys}")
            signature_key = keys[0]
        return SignatureRunner(self, signature_key)


class InterpreterWithCustomOps(Interpreter):
    """Calls registerers: the names of C functions that add kernels to a MutableOpResolver.

    Their library must be built with Darter's headers and loaded with RTLD_GLOBAL. Any other
    registerer is left out with a warning, or with a ValueError if the model then cannot run.
    """

    def __init__(
        self, custom_op_registerers: Sequence[object] | None = None, **arguments: Any
    ) -> None:
        given = custom_op_registerers or ()
        self._registerers = [
            name for name in given if isinstance(name, str) and _native.is_registerer(name)
        ]
        super().__init__(**arguments)
        if left_out := [each for each in given if each not in self._registerers]:
            fault = (
                f"cannot call {left_out}, since a registerer must be the name of a function in a "
                "library that was built with Darter's headers and loaded with RTLD_GLOBAL"
            )
            try:
                self._require_supported()
            except RuntimeError as error:
                raise ValueError(f"{fault}; {error}") from None
            warnings.warn(f"{fault}; Darter's own kernels are used", RuntimeWarning, stacklevel=2)


class SignatureRunner:
    """One entry point of an interpreter's model. All of them share the interpreter's state."""

    def __init__(self, interpreter: Interpreter, signature_key: str) -> None:
        signatures = interpreter._get_full_signature_list()
        if signature_key not in signatures:
            raise ValueError(f"the signature {signature_key!r} is not one of {list(signatures)}")
        self._interpreter = interpreter
        self._subgraph_index = interpreter._signature_subgraph(signature_key)
        self._inputs = signatures[signature_key]["inputs"]
        self._outputs = signatures[signature_key]["outputs"]

    def __call__(self, /, **inputs: ArrayLike) -> dict[str, NDArray[Any]]:
        """Resizes the inputs to fit, runs, and returns copies of the outputs."""
        if inputs.keys() != self._inputs.keys():
            raise ValueError(f"the signature takes {list(self._inputs)}, not {list(inputs)}")
        results = self._interpreter._call(
            self._subgraph_index,
            [self._inputs[name] for name in inputs],
            list(inputs.values()),
            list(self._outputs.values()),
        )
        return dict(zip(self._outputs, results))

    def get_input_details(self) -> dict[str, Details]:
        return self._details(self._inputs)

    def get_output_details(self) -> dict[str, Details]:
        return self._details(self._outputs)

    def _details(self, ports: dict[str, int]) -> dict[str, Details]:
        describe = self._interpreter._get_tensor_details
        return {name: describe(index, self._subgraph_index) for name, index in ports.items()}
