"""Prints the cost of one call on tiny models, through C and Python, beside upstream's.

A call copies the input in, invokes and copies the output out. Upstream's C library is the one in
pymicro-wakeword.
"""

import os
import subprocess
import sys
import tempfile
import timeit
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import interpreter as litert

import darter

HERE = Path(__file__).parent


def through_c(program: Path, folder: Path, model: str) -> float:
    environment = os.environ | {"LD_LIBRARY_PATH": str(folder)}
    return float(subprocess.check_output([program, model], env=environment))


def through_python(module: Any, model: str) -> float:
    interpreter = module.Interpreter(model)
    interpreter.allocate_tensors()
    port = interpreter.get_input_details()[0]
    given, result = port["index"], interpreter.get_output_details()[0]["index"]
    value = np.zeros(port["shape"], port["dtype"])

    def call() -> None:
        interpreter.set_tensor(given, value)
        interpreter.invoke()
        interpreter.get_tensor(result)

    return min(timeit.repeat(call, number=1000, repeat=200)) * 1e6


def main() -> None:
    carrier = find_spec("pymicro_wakeword")
    if carrier is None or carrier.origin is None:
        sys.exit("install pymicro-wakeword, which has upstream's C library")
    folders = Path(darter.library_path()).parent, Path(carrier.origin).with_name("lib")
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "call_cost")
        flags = "-O2", f"-I{HERE.parent / 'include'}", f"-L{folders[0]}", "-ltensorflowlite_c"
        subprocess.run(["clang", HERE / "call_cost.c", *flags, "-o", program], check=True)
        print("| Model | C, ns | Upstream's | Python, ns | Upstream's |\n|---|---|---|---|---|")
        for model in sys.argv[1:]:
            costs = [through_c(program, folder, model) for folder in folders]
            costs += [through_python(module, model) for module in (darter, litert)]
            print(f"| {Path(model).stem} |", *(f"{cost:.0f} |" for cost in costs))


if __name__ == "__main__":
    main()
