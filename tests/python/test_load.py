import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import darter

from . import models
from .child import run_python

ROW = np.float32([[4, 5, 6]])
ONES = np.ones_like(ROW)


@pytest.fixture
def model():
    return darter.load(models.arithmetic())


def test_takes_positions_and_names(model):
    assert (model.inputs, model.outputs) == (["y", "x"], ["scaled"])
    for result in (model(ROW, ONES), model(ROW, x=ONES), model(x=ONES, y=ROW)):
        assert result.tolist() == [[3, 8, 15]]


@pytest.mark.parametrize(
    ("positions", "names"), [(1, []), (3, []), (1, ["y"]), (2, ["x"]), (0, ["x", "z"]), (3, ["z"])]
)
def test_refuses_other_arguments(model, positions, names):
    with pytest.raises(TypeError, match=r"takes \['y', 'x'\]"):
        model(*[ROW] * positions, **dict.fromkeys(names, ROW))


def test_takes_dlpack(model):
    class Foreign:
        __dlpack__ = staticmethod(ROW.__dlpack__)
        __dlpack_device__ = staticmethod(ROW.__dlpack_device__)

    assert model(Foreign(), ONES).tolist() == [[3, 8, 15]]


def test_other_signature_gives_outputs_by_name(model):
    assert model.signatures == ["scale", "negate"]
    results = model.signature("negate")(np.int32([3, -4, 5]))
    assert [(name, value.tolist()) for name, value in results.items()] == [
        ("negated", [-3, 4, -5]),
        ("magnitude", [3, 4, 5]),
    ]
    with pytest.raises(ValueError, match="no signature 'other'"):
        model.signature("other")


def test_without_a_signature_tensors_name_the_ports():
    assert darter.load(models.identity("int8", [1]))(t0=np.int8([1, 2])).tolist() == [1, 2]


def test_lists_unsupported_operators_at_once():
    g = models.Builder(0)
    g.op("Second", [g.op("First", [g.input("float32", [2])])])
    with pytest.raises(RuntimeError, match=r"First.*Second"):
        darter.load(models.finish(g))


def test_recovers_from_a_failed_call(model):
    with pytest.raises(RuntimeError):
        model(np.ones((1, 4), np.float32), ONES)
    assert model(ROW, ONES).tolist() == [[3, 8, 15]]


def test_threads_call_it_with_different_shapes(model):
    def check(rows):
        y = np.full((rows, 3), rows, np.float32)
        assert np.array_equal(model(y, ONES), (y - 1) * [1, 2, 3])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(check, range(1, 4000, 13)))


def test_threads_share_one_state():
    model = darter.load(models.accumulator())
    with ThreadPoolExecutor(8) as pool:
        sums = [total.item() for total in pool.map(model, [np.float32([1])] * 500)]
    assert sorted(sums) == list(range(1, 501))
    model.reset()
    assert model(np.float32([2])).item() == 2


def test_pickle_needs_no_file(tmp_path):
    (path := tmp_path / "model.tflite").write_bytes(models.arithmetic())
    pickled = pickle.dumps(darter.load(path).signature("negate"))
    path.unlink()
    assert pickle.loads(pickled)(np.int32([3]))["negated"].tolist() == [-3]


def test_dask_example(tmp_path, pytestconfig):
    (path := tmp_path / "model.tflite").write_bytes(models.identity("float32", [3]))
    np.save(tmp_path / "a.npy", np.float32([1, 5, 2]))
    np.save(tmp_path / "b,c.npy", np.float32([7, 5, 2]))
    done = run_python(pytestconfig.rootpath / "examples/dask/score_folder.py", path, tmp_path)
    rows = ["file,class,score", "a.npy,1,5.0", '"b,c.npy",0,7.0']
    assert done.stdout.splitlines() == rows, done.stderr
