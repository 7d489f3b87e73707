import json
from pathlib import Path

import numpy as np
import pytest

from .models import Port, echo

VALUES = np.arange(24).reshape(2, 3, 4)
PAIR = echo(Port("int32", [2], name="a"), Port("int32", [2], name="b:0"), signature="main")


def saved(array, name="in.npy"):
    np.save(name, array)
    return name


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint16", "int64", "float16", "float32", "float64", "complex64"]
)
def test_storage_order_changes_nothing(darter, dtype):
    array = VALUES.astype(dtype)
    for stored in array, np.asfortranarray(array), array.astype(array.dtype.newbyteorder(">")):
        (fed,) = darter.outputs(echo(Port(dtype, [2, 3, 4])), saved(stored))
        np.testing.assert_array_equal(fed, array, strict=True)


@pytest.mark.parametrize(
    ("port", "array", "expected"),
    [
        (Port("float32", []), np.float64(1.5), 1.5),
        (Port("float32", [1, 2]), [0.5, 2], [[0.5, 2]]),
        (Port("int32", [-1, 2]), [[1, 2], [3, 4]], [[1, 2], [3, 4]]),
        (Port("int8", [3], (0.5, 10)), [-1.0, 0.26, 99], [8, 11, 127]),
        (Port("int8", [2], (0.5, 10)), np.int8([1, 2]), [1, 2]),
    ],
)
def test_arrays_convert_where_their_meaning_is_plain(darter, port, array, expected):
    (fed,) = darter.outputs(echo(port), saved(array))
    np.testing.assert_array_equal(fed, np.array(expected, port.dtype), strict=True)


@pytest.mark.parametrize(
    ("port", "array", "message"),
    [
        (Port("float32", [1, 4]), np.zeros(5), "float64 [5], but input 'x' takes float32 [1, 4]"),
        (Port("float32", [1, 4]), np.zeros((2, 2)), "--reshape"),
        (Port("float32", [2]), np.uint8([1, 2]), "is uint8, but"),
        (Port("int8", [2], (0.5, 0)), np.uint8([1, 2]), "is uint8, but"),
        (Port("int32", [2]), [0.5, 1], "is float64, but"),
        (Port("int32", [2]), [2**40, 1], "out of range"),
        (Port("float32", [2]), ["a", "b"], "must hold numbers"),
    ],
)
def test_other_arrays_are_refused(darter, port, array, message):
    assert message in darter.error("run", darter.model(echo(port)), saved(array))


def test_reshaping_on_request(darter):
    (fed,) = darter.outputs(echo(Port("int64", [1, 24])), saved(VALUES), "--reshape")
    np.testing.assert_array_equal(fed, VALUES.reshape(1, 24))


def test_raw_bytes_must_fill_the_input(darter):
    np.int32([5, 6]).tofile("in.raw")
    assert darter.outputs(echo(Port("int32", [2])), "in.raw")[0].tolist() == [5, 6]
    model = darter.model(echo(Port("int32", [3])))
    assert "8 bytes of data, but int32 [3] takes 12" in darter.error("run", model, "in.raw")


@pytest.mark.parametrize(
    "words",
    [
        ["a.npy", "b.npy"],
        ["b:0=b.npy", "a=a.npy"],
        ["port1=b.npy", "a.npy"],
        ["named.npz"],
        ["ordered.npz"],
    ],
)
def test_several_inputs(darter, words):
    saved([1, 2], "a.npy")
    saved([3, 4], "b.npy")
    np.savez_compressed("named.npz", port1=[3, 4], a=[1, 2])
    np.savez("ordered.npz", [1, 2], [3, 4])
    assert np.array(darter.outputs(PAIR, *words)).tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "and got 0"),
        (["in.npy"], 'each of its inputs ["port0", "port1"], and got 1'),
        (["a=in.npy", "c=in.npy"], "no input 'c'"),
        (["a=in.npy", "a=in.npy"], "given twice"),
        (["in.npy", "gone.npy"], "cannot read gone.npy"),
        (["half.npz"], "no array for input 'port1'"),
        (["in.npy", "in.npy", "--signature", "other"], 'it has ["main"]'),
    ],
)
def test_missing_inputs_are_named(darter, words, message):
    saved([1, 2])
    np.savez("half.npz", a=[1, 2])
    assert message in darter.error("run", darter.model(PAIR), *words)


@pytest.mark.parametrize(("name", "save"), [("in.npy", np.save), ("in.npz", np.savez)])
def test_cut_off_arrays_are_refused(darter, name, save):
    save(name, VALUES)
    whole = Path(name).read_bytes()
    model = darter.model(echo(Port("int64", [2, 3, 4])))
    for size in range(0, len(whole), 23):
        Path(name).write_bytes(whole[:size])
        assert name in darter.error("run", model, name)


def test_a_folder_goes_on_past_a_bad_file(darter):
    Path("folder").mkdir()
    for name, array in [("c", [3]), ("b", [2, 2]), ("a", [1]), (".hidden", [0])]:
        saved(array, f"folder/{name}.npy")
    Path("folder/notes.txt").write_text("not an input")
    done = darter.call("run", darter.model(echo(Port("int64", [1]))), "folder", "--json")
    results = map(json.loads, done.stdout.splitlines())
    assert [(result["inputs"], result["outputs"][0]["values"]) for result in results] == [
        (["folder/a.npy"], [1]),
        (["folder/c.npy"], [3]),
    ]
    assert done.returncode == 1
    assert "folder/b.npy" in done.stderr
    assert "1 of 3 files" in done.stderr


def test_saved_files_never_overwrite_each_other(darter):
    model = darter.model(echo(Port("int64", [1])))
    assert "both be saved" in darter.error("run", model, saved([1]), "./in.npy", "-o", "out")


def test_a_long_array_is_quantized_and_summarized(darter):
    steps = np.random.default_rng(0).integers(-100, 100, (3, 5000))
    steps[1, 4321], steps[2, 77] = 120, -120
    np.save("long.npy", steps / 4)
    (fed,) = darter.outputs(echo(Port("int8", [3, 5000], (0.25, 5))), "long.npy")
    np.testing.assert_array_equal(fed, steps + 5)
    (output,) = darter.json("run", "model.tflite", "long.npy")["outputs"]
    assert (output["min"], output["max"], output["argmax"]) == (-30, 30, [1, 4321])


def test_the_least_and_greatest_skip_nan(darter):
    np.save("in.npy", np.float32([[np.nan, 2], [-1, np.nan]]))
    (output,) = darter.json("run", darter.model(echo(Port("float32", [2, 2]))), "in.npy")["outputs"]
    assert (output["min"], output["max"], output["argmax"]) == (-1, 2, [0, 1])
