import pytest

from .child import run_python

SCRIPT = """
import sys
import tflite_runtime.interpreter as tflite
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert import interpreter, schema_py_generated
import neighbor

assert __name__ == "__main__" and tflite is interpreter
print(Interpreter.__module__, sys.argv[1:])
sys.exit(3)
"""


@pytest.mark.parametrize("target", [["program.py"], ["-m", "program"]])
def test_runs_a_program(tmp_path, monkeypatch, target):
    (tmp_path / "program.py").write_text(SCRIPT)
    (tmp_path / "neighbor.py").touch()
    monkeypatch.chdir(tmp_path)
    done = run_python("-m", "darter.compat", *target, "-m", "a b")
    assert (done.returncode, done.stdout) == (3, "darter.interpreter ['-m', 'a b']\n"), done.stderr


def test_without_a_program_prints_the_usage():
    done = run_python("-m", "darter.compat")
    assert done.returncode == 1 and "SCRIPT" in done.stderr


def test_importing_shadows_nothing():
    code = "import darter.compat, ai_edge_litert.interpreter as i; print(i.__name__)"
    assert run_python("-c", code).stdout == "ai_edge_litert.interpreter\n"
