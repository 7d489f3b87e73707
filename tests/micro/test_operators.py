"""The conformance cases and random networks on the board, against the desktop."""

import os
from functools import partial

import pytest

from conformance import cases
from conformance.compare import difference, first_difference
from conformance.random_graph import random_graph
from conformance.runtimes import REFERENCE
from conformance.writer import to_tflite

from .board import Job

LARGEST_MODEL_BYTES = 12_000
LARGEST_ARENA_BYTES = 100_000

# What TensorFlow Lite Micro registers, but for its CIRCULAR_BUFFER, TFLM_DECODE and ethos-u.
REQUIRED = """
ABS ADD ADD_N ARG_MAX ARG_MIN ASSIGN_VARIABLE AVERAGE_POOL_2D BATCH_MATMUL BATCH_TO_SPACE_ND
BROADCAST_ARGS BROADCAST_TO CALL_ONCE CAST CEIL CONCATENATION CONV_2D COS CUMSUM DEPTH_TO_SPACE
DEPTHWISE_CONV_2D DEQUANTIZE DIV DYNAMIC_UPDATE_SLICE EMBEDDING_LOOKUP ELU EQUAL EXP EXPAND_DIMS
FILL FLOOR FLOOR_DIV FLOOR_MOD FULLY_CONNECTED GATHER GATHER_ND GREATER GREATER_EQUAL HARD_SWISH IF
L2_NORMALIZATION L2_POOL_2D LEAKY_RELU LESS LESS_EQUAL LOG LOGICAL_AND LOGICAL_NOT LOGICAL_OR
LOGISTIC LOG_SOFTMAX MAXIMUM MAX_POOL_2D MIRROR_PAD MEAN MINIMUM MUL NEG NOT_EQUAL PACK PAD PADV2
PRELU QUANTIZE READ_VARIABLE REDUCE_ALL REDUCE_MAX REDUCE_MIN RELU RELU6 RESHAPE RESIZE_BILINEAR
RESIZE_NEAREST_NEIGHBOR REVERSE_V2 ROUND RSQRT SELECT_V2 SHAPE SIN SLICE SOFTMAX SPACE_TO_BATCH_ND
SPACE_TO_DEPTH SPLIT SPLIT_V SQUEEZE SQRT SQUARE SQUARED_DIFFERENCE STRIDED_SLICE SUB SUM SVDF TANH
TRANSPOSE_CONV TRANSPOSE UNPACK UNIDIRECTIONAL_SEQUENCE_LSTM VAR_HANDLE WHILE ZEROS_LIKE
SignalDelay SignalEnergy SignalFftAutoScale SignalFilterBank SignalFilterBankLog
SignalFilterBankSpectralSubtraction SignalFilterBankSquareRoot SignalFramer SignalIrfft
SignalOverlapAdd SignalPCAN SignalRfft SignalStacker SignalWindow TFLite_Detection_PostProcess
"""


def trials(covered):
    """One seed of each case, and more while a required operator of it is not in `covered`."""
    required = set(REQUIRED.split())
    for variant in cases.every_variant():
        for seed in range(variant.seeds):
            trial = variant.trial(seed)
            yield f"{variant.build.__name__} {variant.label} {seed}", trial
            if not {node.name for node in trial.nodes} & (required - covered):
                break
    for dtype in ("qint8", "float32"):
        for seed in range(40):
            yield f"random {dtype} {seed}", random_graph(dtype, "tiny", seed)


def reads_a_variable_of_unstored_shape(trial):
    """The board takes the shape of what READ_VARIABLE gives from the file."""
    nodes = (node for graph in trial.subgraphs for node in graph.nodes)
    return any(n.name == "READ_VARIABLE" and not len(n.outputs[0].shape) for n in nodes)


@pytest.fixture(scope="module")
def board(new_board):
    """Has every small case that `darter embed` accepts."""
    board = new_board()
    board.trials, board.operators = {}, set()
    path = board.folder / "model.tflite"
    for number, (label, trial) in enumerate(trials(board.operators)):
        if trial.rejection or len(model := to_tflite(trial)) > LARGEST_MODEL_BYTES:
            continue
        if reads_a_variable_of_unstored_shape(trial):
            continue
        declared = [tuple(tensor.shape) for tensor in trial.inputs]
        feeds = [inputs for inputs in trial.feeds if [x.shape for x in inputs] == declared]
        if not feeds:
            continue
        path.write_bytes(model)
        name = f"m{number}"
        if not isinstance(report := board.embed(name, path), dict):
            continue
        if report["loading_arena_bytes"] > LARGEST_ARENA_BYTES:
            for saved in report["saved"]:
                os.remove(saved)
            continue
        board.feed(name, Job(feeds, REFERENCE.run(model, feeds)))
        board.trials[name] = label, trial
        board.operators.update(report["operators"])
    return board


def test_the_cases_cover_tflite_micros_operators(board):
    assert not set(REQUIRED.split()) - board.operators


@pytest.mark.parametrize("target", ["measure", "measure_loading"])
def test_the_board_gives_the_desktops_results(board, target):
    figures = board.measure(target)
    print(len(figures), "models; the deepest stack:", max(f["stack"] for f in figures.values()))
    faults = []
    for name, (label, trial) in board.trials.items():
        # Floats may differ as the two C libraries do.
        close = partial(difference, tolerance=trial.tolerance, magnitude=trial.magnitude)
        if found := first_difference(board.outputs(name), board.jobs[name].wanted, close):
            faults.append(f"{label}: {found}")
    assert not faults
