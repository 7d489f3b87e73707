"""The library and its headers, beside upstream's build of the same."""

import re
import subprocess
from pathlib import Path

import pytest

from python import models


def exported(folder):
    command = ["nm", "--dynamic", "--defined-only", folder / "libtensorflowlite_c.so"]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return set(re.findall(r" [TWDBRV] (\w+)", listing))


def test_exports_what_its_headers_declare_and_nothing_else(build):
    headers = [build / "include/darter/c_api.h", *(build / "include/tensorflow").rglob("*.h")]
    text = "".join(header.read_text() for header in headers)
    declared = set(re.findall(r"^DARTER_C_API[^(;]*?(\w+)\(", text, re.MULTILINE))
    inline = set(re.findall(r"^static inline[^(;]*?(TfLiteXNNPack\w+)\(", text, re.MULTILINE))
    assert exported(build / "lib") == declared | inline


def test_has_the_calls_of_upstream(build, peer):
    families = "Model|Interpreter|SignatureRunner|Operator|Tensor|.*Array|OpaqueTensor|OpaqueNode"
    wanted = {name for name in exported(peer) if re.match(f"TfLite({families}|XNNPack)", name)}
    assert len(wanted) > 150
    assert wanted - exported(build / "lib") == {"TfLiteOperatorCreateWithData"}  # Since withdrawn.


@pytest.fixture(scope="module")
def compare(compile_program, peer):
    """One program, linked with upstream's library, runs on both. False if it saw no node."""
    describe = compile_program(Path(__file__).with_name("describe.c"), link_with=peer)

    def compare(model):
        theirs = describe(model, library=peer)
        if theirs.returncode != 0:
            return False
        ours = describe(model)
        assert (ours.returncode, ours.stderr) == (0, ""), model
        # Darter does not offer every node to a delegate.
        assert set(ours.stdout.splitlines()) - set(theirs.stdout.splitlines()) == set(), model
        assert ours.stdout.splitlines()[-1] == theirs.stdout.splitlines()[-1], model
        return "node " in ours.stdout

    return compare


def test_structs_are_laid_out_as_upstreams(compare, peer, pytestconfig):
    assert compare(pytestconfig.rootpath / "examples/demo/shapes.tflite")
    assert compare(peer.with_name("models") / "alexa.tflite")


def test_real_models_look_the_same_to_a_delegate(compare, shared):
    different = {
        "litert_add_quantized",  # Darter corrects the declared type of a result.
        "litert_blockwise_quantized",  # It reads a tensor without data.
        "face_mesh-attention_fp16",  # Upstream shows an unresolved operator as version 1.
        "pose_yoga-classifier_dynint8",  # To upstream, an empty constant is not a constant.
    }
    paths = [path for path in shared.glob("*/*.tflite") if path.stem not in different]
    assert sum(map(compare, paths)) > 100


@pytest.mark.parametrize(
    ("page", "expected"),
    [("c.md", ["1\n2\n3\n", "1 1 1\n"]), ("moving.md", ["1\n"])],
)
def test_examples_run(compile_program, pytestconfig, tmp_path, page, expected):
    text = (pytestconfig.rootpath / "docs" / page).read_text()
    (model := tmp_path / "model.tflite").write_bytes(models.arithmetic())
    printed = []
    for language, code in re.findall(r"```(c|cpp)\n(.*?)```", text, re.DOTALL):
        (source := tmp_path / f"example.{language}").write_text(code)
        done = compile_program(source)(model)
        assert (done.returncode, done.stderr) == (0, "")
        printed.append(done.stdout)
    assert printed == expected
