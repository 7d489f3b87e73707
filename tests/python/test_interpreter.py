"""What Darter's interpreter does beyond LiteRT's."""

import gc
import itertools
import mmap
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import darter
from conformance import dtypes
from conformance.runtimes import invoke

from . import models
from .child import run_python
from .models import DIFFERENCE, SCALED, WEIGHTS, X, Y

ROW = np.float32([[4, 5, 6]])


def allocated(content, **options):
    interpreter = darter.Interpreter(model_content=content, **options)
    interpreter.allocate_tensors()
    return interpreter


def scaled(interpreter, y=ROW):
    interpreter.set_tensor(Y, y)
    interpreter.set_tensor(X, np.ones_like(ROW))
    interpreter.invoke()
    return interpreter.get_tensor(SCALED).tolist()


@pytest.mark.parametrize("resolver", darter.OpResolverType)
def test_inner_tensor_is_kept_or_refused(resolver):
    plain = allocated(models.arithmetic(), experimental_op_resolver_type=resolver)
    scaled(plain)
    for read in (plain.get_tensor, lambda index: plain.tensor(index)()):
        with pytest.raises(ValueError, match="keep_tensors"):
            read(DIFFERENCE)

    keeping = allocated(
        models.arithmetic(), experimental_op_resolver_type=resolver, keep_tensors=[DIFFERENCE]
    )
    assert scaled(keeping) == [[3, 8, 15]]
    assert keeping.get_tensor(DIFFERENCE).tolist() == [[3, 4, 5]]


def test_view_keeps_the_interpreter_alive():
    interpreter = allocated(models.arithmetic())
    scaled(interpreter)
    view, weights = interpreter.tensor(SCALED)(), interpreter.tensor(WEIGHTS)()
    del interpreter
    gc.collect()
    scaled(allocated(models.arithmetic()), -ROW)
    assert view.tolist() == [[3, 8, 15]]
    assert weights.tolist() == [1, 2, 3]


def test_constants_cannot_be_written():
    interpreter = allocated(models.arithmetic())
    with pytest.raises(ValueError):
        interpreter.set_tensor(WEIGHTS, ROW[0])
    with pytest.raises(ValueError, match="read-only"):
        interpreter.tensor(WEIGHTS)()[0] = 0


def test_signature_call_cannot_move_a_view():
    interpreter = allocated(models.arithmetic())
    runner, view = interpreter.get_signature_runner("scale"), interpreter.tensor(X)()
    with pytest.raises(RuntimeError, match="still views"):
        runner(x=np.zeros((999, 3), np.float32), y=ROW)
    del view
    assert scaled(interpreter) == [[3, 8, 15]]  # A live runner blocks nothing.


def test_signature_takes_empty_input():
    runner = darter.Interpreter(model_content=models.arithmetic()).get_signature_runner("scale")
    assert runner(x=np.zeros((0, 3), np.float32), y=ROW)["scaled"].shape == (0, 3)


def test_other_byte_order_and_alignment():
    interpreter = allocated(models.arithmetic())
    unaligned = np.frombuffer(b"-" + ROW.tobytes(), np.float32, offset=1).reshape(1, 3)
    assert scaled(interpreter, ROW.astype(">f4")) == [[3, 8, 15]]
    assert scaled(interpreter, unaligned) == [[3, 8, 15]]


def test_mutable_content_is_copied():
    content = bytearray(models.arithmetic())
    interpreter = allocated(content)
    content[:] = bytes(len(content))
    assert scaled(interpreter) == [[3, 8, 15]]


@pytest.mark.parametrize("dtype", ["int4", "uint4", "int2", "bfloat16", "float8_e5m2"])
def test_types_that_numpy_lacks(dtype):
    low, high = dtypes.limits(dtype) if dtypes.is_integer(dtype) else (-2, 6)
    value = dtypes.array(dtype, [low, high, 1])
    interpreter = allocated(models.identity(dtype, [3]))
    interpreter.set_tensor(0, value)
    assert interpreter.get_input_details()[0]["dtype"] is value.dtype.type
    assert interpreter.get_tensor(0).tobytes() == value.tobytes()


@pytest.mark.parametrize(
    ("dtype", "value", "message"),
    [
        ("int4", np.int8([8]), "8 does not fit int4"),
        ("string", [1], "bytes or Unicode text, not int"),
        ("float32", [1.0], r"tensor 0 \('t0'\): it takes float32, not float64"),
        ("float32", np.zeros([1] * 9, np.float32), "rank 9"),
    ],
)
def test_refuses_values(dtype, value, message):
    with pytest.raises(ValueError, match=message):
        allocated(models.identity(dtype, [1])).set_tensor(0, value)


@pytest.mark.parametrize("shape", [[-1, 3], [2**32 + 1, 3], [2**30, 2**30], [1] * 9])
def test_refuses_shapes(shape):
    with pytest.raises(RuntimeError, match="shape"):
        allocated(models.arithmetic()).resize_tensor_input(X, shape)


def test_state_is_reset_saved_and_restored():
    def add(interpreter, value):
        interpreter.set_tensor(0, np.float32([value]))
        interpreter.invoke()
        return interpreter.get_tensor(interpreter.get_output_details()[0]["index"]).item()

    first, second = allocated(models.accumulator()), allocated(models.accumulator())
    assert [add(first, 1), add(first, 2)] == [1, 3]
    second.restore_state(first.save_state())
    first.reset_all_variables()  # It leaves resource variables.
    assert add(first, 1) == 4
    first.reset_state()
    assert [add(first, 4), add(second, 4)] == [4, 7]
    with pytest.raises(ValueError):
        first.restore_state(b"no state")


def test_second_thread_is_refused_but_can_cancel():
    interpreter = allocated(models.loop())
    interpreter.set_tensor(0, [True])
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(interpreter.invoke)
        try:
            with pytest.raises(RuntimeError, match="another thread"):
                while not running.done():
                    interpreter._get_tensor_details(0)
                    time.sleep(0.001)
        finally:
            while not running.done():
                interpreter.cancel()
                time.sleep(0.001)
    with pytest.raises(RuntimeError, match="cancel"):
        running.result()
    interpreter.set_tensor(0, [False])
    interpreter.invoke()


@pytest.mark.parametrize("dtype", ["qint8", "quint8"])
def test_neither_threads_nor_keeping_tensors_change_a_byte(dtype):
    g = models.Builder(0)
    x, w = g.input(dtype, [1, 112, 112, 32]), g.weights(dtype, [1, 3, 3, 32], depth=9)
    options = {"stride_w": 1, "stride_h": 1, "depth_multiplier": 1}
    y = g.op("DEPTHWISE_CONV_2D", [x, w, g.bias(x, w, 32)], g.result(dtype), **options)
    w = g.weights(dtype, [4, 3, 3, 32], depth=288)
    w.data[1:3] = w.q.zero_point
    options = {"stride_w": 2, "stride_h": 2, "activation": "RELU"}
    g.op("CONV_2D", [y, w, g.const("int32", data=[0] * 4)], g.result(dtype), **options)
    content = models.finish(g)

    def result(**options):
        return invoke(allocated(content, **options), [x.data])[0]

    wanted = result(experimental_op_resolver_type=darter.OpResolverType.BUILTIN_REF)
    assert len(np.unique(wanted)) > 20
    for threads, keep in itertools.product((1, 2, 3, 8), (False, True)):
        got = result(num_threads=threads, experimental_preserve_all_tensors=keep)
        assert np.array_equal(got, wanted), (threads, keep)


def dilated(g, shape, **dilations):
    x, w = g.input("float32", shape), g.weights("float32", [1, 3, 3, shape[-1]])
    g.op("CONV_2D", [x, w], stride_w=1, stride_h=1, **dilations)


def wide_and_dilated(g):
    dilated(g, [1, 1, 100_000, 4], dilation_h_factor=44, dilation_w_factor=200_000)


def deep_and_dilated(g):
    dilated(g, [1, 1, 1, 20_000], dilation_h_factor=44, dilation_w_factor=44)


def stretched_pixel(g):
    size = g.const("int32", data=[1, 4_000_000])
    g.op("RESIZE_NEAREST_NEIGHBOR", [g.input("int8", [1, 1, 1, 1]), size])


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


@pytest.mark.parametrize("build", [wide_and_dilated, deep_and_dilated, stretched_pixel])
def test_memory_is_in_proportion_to_the_tensors(build):
    build(g := models.Builder(0))
    content, before = models.finish(g), resident_bytes()
    interpreter = allocated(content)
    interpreter.invoke()
    assert resident_bytes() - before < 100 << 20


def test_resizing_packs_no_further_copy_of_the_weights():
    g = models.Builder(0)
    # One row would read the weights from the file, and leave the first packing for later.
    g.op("FULLY_CONNECTED", [g.input("float32", [16, 2048]), g.weights("float32", [2048, 2048])])
    interpreter = allocated(models.finish(g))
    before = resident_bytes()
    for rows in range(1, 12):
        invoke(interpreter, [np.ones([rows, 2048], np.float32)])
    assert resident_bytes() - before < 2048 * 2048 * 4


def test_resizing_an_image_keeps_the_packing_of_a_convolution():
    g = models.Builder(0)
    operands = [g.input("float32", [1, 1, 1, 384]), g.weights("float32", [384, 3, 3, 384]), None]
    g.op("CONV_2D", operands, g.result("float32"), stride_w=1, stride_h=1)
    interpreter = allocated(models.finish(g))
    invoke(interpreter, [np.ones([1, 3, 3, 384], np.float32)])
    before = resident_bytes()
    invoke(interpreter, [np.ones([1, 20, 20, 384], np.float32)])  # Fresh, it would take Winograd.
    assert resident_bytes() - before < 384 * 9 * 384 * 4


FORK = """
import os, signal, sys
import numpy as np, darter

interpreter = darter.Interpreter(sys.argv[1], num_threads=2)
interpreter.allocate_tensors()
def answer():
    interpreter.set_tensor(0, np.ones((1, 64, 64, 16), np.float32))
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])

before = answer()
if os.fork() == 0:
    signal.alarm(60)
    other = darter.Interpreter(sys.argv[1], num_threads=2)
    other.allocate_tensors()
    assert np.array_equal(answer(), before)
    assert len(os.listdir("/proc/self/task")) == 3
    del interpreter
    other.invoke()
else:
    assert os.wait()[1] == 0 and np.array_equal(answer(), before)
"""


def test_works_after_fork_and_prints_nothing(tmp_path):
    g = models.Builder(0)
    x, w = g.input("float32", [1, 64, 64, 16]), g.weights("float32", [32, 3, 3, 16])
    g.op("CONV_2D", [x, w, g.bias(x, w, 32)], stride_w=1, stride_h=1)
    (path := tmp_path / "model.tflite").write_bytes(models.finish(g))
    done = run_python("-W", "ignore::DeprecationWarning", "-c", FORK, path)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
