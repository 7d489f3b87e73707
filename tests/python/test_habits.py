"""What real programs written for LiteRT count on."""

import subprocess

import numpy as np
import pytest

import darter

from . import models
from .child import run_python


@pytest.fixture
def interpreter(tmp_path):
    (path := tmp_path / "model.tflite").write_bytes(models.arithmetic())
    return darter.Interpreter(str(path))  # By position, with no thread count.


def test_resizing_by_tensor_index_while_streaming(interpreter):
    for rows in (1, 4, 2, 4):
        for index in (0, 1):
            interpreter.resize_tensor_input(index, [rows, 3], strict=True)
        interpreter.allocate_tensors()
        interpreter.tensor(0)()[:] = rows
        interpreter.tensor(1)()[:] = 0
        interpreter.invoke()
        assert interpreter.tensor(models.SCALED)().tolist() == [[rows, 2 * rows, 3 * rows]] * rows


def test_details_are_matched_in_sets_and_unpacked(interpreter):
    details = interpreter.get_input_details()[0]
    scale, zero_point = details["quantization"]
    assert details["dtype"] in {np.float32, np.int8} and (scale, zero_point) == (0, 0)


def test_checking_for_the_distribution():
    code = "import darter.compat, importlib.metadata as m; {}; print(m.version('tflite-runtime'))"
    assert run_python("-c", code.format("darter.compat.install()")).stdout == "2.14.0\n"
    assert "PackageNotFoundError" in run_python("-c", code.format("pass")).stderr


def test_registerers_that_cannot_be_called():
    def open_with(registerer, content):
        return darter.InterpreterWithCustomOps([registerer], model_content=content)

    g = models.Builder(0)
    g.op("Mine", [g.input("float32", [2])])
    needs_one = models.finish(g)
    for registerer in "NoSuchSymbol", "abort", pytest.fail:
        with pytest.warns(RuntimeWarning, match="cannot call"):
            assert open_with(registerer, models.arithmetic()).num_subgraphs() == 2
        with pytest.raises(ValueError, match=r"cannot call .* Mine \(custom\)"):
            open_with(registerer, needs_one)


def test_a_flag_without_effect_says_so():
    with pytest.warns(RuntimeWarning, match="experimental_disable_delegate_clustering has no"):
        darter.Interpreter(
            model_content=models.arithmetic(), experimental_disable_delegate_clustering=True
        )


REGISTERER = """
#include "tensorflow/lite/kernels/kernel_util.h"
#include "tensorflow/lite/mutable_op_resolver.h"

extern "C" void RegisterNegate(tflite::MutableOpResolver* resolver) {
  TfLiteRegistration negate{};
  negate.prepare = [](TfLiteContext* context, TfLiteNode* node) {
    return context->ResizeTensor(context, tflite::GetOutput(context, node, 0),
                                 TfLiteIntArrayCopy(tflite::GetInput(context, node, 0)->dims));
  };
  negate.invoke = [](TfLiteContext* context, TfLiteNode* node) {
    const TfLiteTensor* x = tflite::GetInput(context, node, 0);
    TfLiteTensor* y = tflite::GetOutput(context, node, 0);
    for (int i = 0; i < tflite::NumElements(x); ++i) y->data.f[i] = -x->data.f[i];
    return kTfLiteOk;
  };
  resolver->AddCustom("Negate", &negate);
}
"""
USES_REGISTERER = """
import ctypes, sys, numpy, darter
ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
interpreter = darter.InterpreterWithCustomOps(["RegisterNegate"], model_path=sys.argv[2])
interpreter.resize_tensor_input(0, [3])
interpreter.allocate_tensors()
interpreter.set_tensor(0, numpy.float32([1, -2, 3]))
interpreter.invoke()
print(interpreter.get_tensor(1).tolist())
"""


def test_a_recompiled_registerer_adds_its_operator(build, tmp_path):
    (source := tmp_path / "negate.cc").write_text(REGISTERER)
    library, model = tmp_path / "negate.so", tmp_path / "model.tflite"
    flags = "-std=c++17", "-shared", "-fPIC", "-I", build / "include", f"-Wl,-rpath,{build}/lib"
    runtime = build / "lib/libtensorflowlite_c.so"
    subprocess.run(["clang++", *flags, source, runtime, "-o", library], check=True)
    g = models.Builder(0)
    g.op("Negate", [g.input("float32", [2])], g.result("float32", [2]))
    model.write_bytes(models.finish(g))
    done = run_python("-c", USES_REGISTERER, str(library), str(model))
    assert (done.stdout, done.stderr) == ("[-1.0, 2.0, -3.0]\n", "")
