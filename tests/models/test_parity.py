"""Both backends against upstream, on noise: integers exactly, floats within 1e-4 of their range."""

from dataclasses import replace

import numpy as np
import pytest

import darter
from conformance.builder import Builder
from conformance.compare import difference
from conformance.runtimes import BACKENDS, DEFAULT, ORACLES, REFERENCE, Refusal

from .catalog import MODELS, model_path, needs_folder, operators
from .surgery import Patient

pytestmark = needs_folder

TOLERANCE = 5e-5  # Of a float's magnitude plus its tensor's range.
SUPPORTED = set(darter.supported_operators())
LACKING = {
    name: {op for op in operators(name) - SUPPORTED if not op.startswith("Flex")} for name in MODELS
}
UNSUPPORTED = [name for name in MODELS if LACKING[name]]
# The oracles have no Flex delegate; see tests/delegates. The trainable model infers without one.
TRAINABLE = "train_emg-gesture-ondevice_fp32"
FLEX = [name for name in MODELS if "Flex" in MODELS[name]["custom_ops"] and name != TRAINABLE]
MALFORMED = "litert_blockwise_quantized"  # An ADD of blockwise operands. It crashes upstream.
RUNNABLE = [name for name in MODELS if name not in (*UNSUPPORTED, *FLEX, MALFORMED)]
TWO_THREADS = replace(DEFAULT, name="the default backend on two threads", threads=2)

# For models that TensorFlow's reference kernels do not run. Where nothing upstream does, the
# default backend is held to the reference one, and test_answers.py checks what they compute.
OTHER_ORACLES = {
    "audio_yamnet_int8": ORACLES["tf-builtin"],
    "litert_simple_elu_op": ORACLES["tf-builtin"],
    "segment_hair_fp32": ORACLES["tf-xnnpack"],
    "segment_selfie_fp16": ORACLES["tf-xnnpack"],
    "litert_qwen_fc_blockwise_quantized": ORACLES["litert-builtin"],
    "audio_micro-speech-preprocessor_int16": REFERENCE,
    "classify_person-detect_int8": REFERENCE,
    "face_mesh-attention_fp16": REFERENCE,
    "tflm_audio_preprocessor_float": REFERENCE,
    "tflm_keyword_scrambled_8bit": REFERENCE,
    # Upstream's 16-bit BATCH_MATMUL wraps around on the first and gives zeros for the others.
    "litert_matmul_quant": REFERENCE,
    "litert_static_w8_a16_quantized_attn_vec_einsum": REFERENCE,
    "litert_static_w8_a16_quantized_q_einsum": REFERENCE,
}
# Their oracle's optimized kernels break ties upward, which moves a node's integers by a step.
# End to end, the reference backend stands in for it.
ROUNDED_OTHERWISE = {"audio_yamnet_int8"}
# End to end, upstream's own float paths are more than 1e-4 apart on these.
SENSITIVE = {"pose_landmark-full_fp16"}
# Makes noise into a valid first input.
FIRST_INPUTS = {
    "litert_simple_scatter_nd_op": np.zeros_like,
    "litert_single_rsqrt_default_a16w8_recipe_quantized": lambda x: x & 0x7FFF,
    "tflm_seanet16x8_transpose_conv0": lambda _: np.int32([1, 3, 12, 64]),
    "tflm_seanet16x8_transpose_conv4": lambda _: np.int32([1, 4, 162, 8]),
}


def _input_details(open_model, path):
    return [(d["dtype"], d["shape"].tolist()) for d in open_model(path).get_input_details()]


def _noise(g, dtype, shape):
    dtype = np.dtype(dtype)
    if dtype.kind in "SO":
        return np.full(shape, b"a quick test", object)
    if dtype.kind in "iu" and dtype.itemsize > 2:  # Indices, sizes and divisors.
        return np.ones(shape, dtype)
    bounds = {"low": -1, "high": 1} if dtype.kind == "f" else {}
    return np.asarray(g.values(dtype.name, shape, **bounds))


def _outcome(runtime, result):
    if isinstance(result, Refusal):
        pytest.fail(f"{runtime.name} {result}", pytrace=False)
    return result


class Comparison:
    """A model, and the oracle's values of its tensors over some invokes."""

    def __init__(self, name, oracle):
        self.name = name
        self.patient = Patient(model_path(name))
        details = _outcome(oracle, oracle(_input_details, model_path(name)))
        g = Builder(name)
        invokes = 3 if self.patient.has_state() else 1
        self.feeds = [[_noise(g, *detail) for detail in details] for _ in range(invokes)]
        for feed in self.feeds if name in FIRST_INPUTS else ():
            feed[0] = FIRST_INPUTS[name](feed[0])
        self.values = [{}] * invokes
        self.values = self._run(oracle, self.patient.results, [])

    def _run(self, runtime, inner, cuts):
        outputs = list(dict.fromkeys([*inner, *self.patient.outputs]))
        feeds = [[*f, *(v[t] for _, _, t in cuts)] for f, v in zip(self.feeds, self.values)]
        model = self.patient.rewired(outputs, cuts, self.values[0])
        runs = _outcome(runtime, runtime.run(model, feeds))
        return [dict(zip(outputs, run, strict=True)) for run in runs]

    def _tolerance(self, tensor, inner, cuts):
        """For a sensitive model, twice the distance between two of upstream's own paths."""
        if self.name not in SENSITIVE or cuts:
            return TOLERANCE
        theirs, want = self._run(ORACLES["tf-xnnpack"], inner, cuts)[0], self.values[0][tensor]
        return max(TOLERANCE, 2 * np.abs(theirs[tensor] - want).max() / np.abs(want).max())

    def check(self, runtime, inner, cuts, steps=0):
        """Compares `inner` and the outputs, with the oracle's values fed in at the `cuts`."""
        for invoke, (got, want) in enumerate(zip(self._run(runtime, inner, cuts), self.values)):
            for tensor, values in got.items():
                limits = {"tolerance": self._tolerance(tensor, inner, cuts), "steps": steps}
                if found := difference(values, want[tensor], magnitude=None, **limits):
                    where = f"invoke {invoke}, {self.patient.describe(tensor)}"
                    pytest.fail(f"{runtime.name}: {where} {found}", pytrace=False)


@pytest.fixture(scope="module", params=RUNNABLE)
def comparison(request):
    return Comparison(request.param, OTHER_ORACLES.get(request.param, ORACLES["tf"]))


def test_node_by_node(comparison):
    """Each node gets the oracle's operands, so that a sensitive model hides no error."""
    patient, steps = comparison.patient, int(comparison.name in ROUNDED_OTHERWISE)
    for runtime in BACKENDS:
        comparison.check(runtime, patient.results, patient.edges, steps)


def test_end_to_end(comparison):
    """A float's last bit can move a quantized step, so edges are cut where floats are rounded."""
    if comparison.name in ROUNDED_OTHERWISE:
        comparison = Comparison(comparison.name, REFERENCE)
    results, cuts = comparison.patient.results, comparison.patient.rounding_edges()
    rounded = [tensor for _, _, tensor in cuts]
    comparison.check(DEFAULT, rounded, cuts)
    # On noise many outputs are constant, so some inner tensors are watched too.
    taps = results[len(results) // 10 :: max(1, len(results) // 4)]
    for runtime in (REFERENCE, TWO_THREADS):
        comparison.check(runtime, rounded + taps, cuts)


@pytest.mark.parametrize("name", UNSUPPORTED)
def test_a_refusal_names_every_missing_operator(name):
    for runtime in BACKENDS:
        refusal = runtime(_input_details, model_path(name))
        assert isinstance(refusal, Refusal)
        assert not refusal.crashed
        assert {op for op in LACKING[name] if op not in refusal.message} == set()


def test_the_malformed_model_is_refused():
    for runtime in BACKENDS:
        assert "node 0 (ADD)" in runtime(_input_details, model_path(MALFORMED)).message
