"""Usage: under_caps.py INTERFACE MODEL SPARE_BYTES...

Runs the model in a child for each amount of address space to spare, and prints how that ended.
"""

import ctypes
import os
import resource
import sys
from pathlib import Path

import darter

interface, model, *spares = sys.argv[1:]
library = ctypes.CDLL(darter.library_path())


class Pointer(ctypes.c_void_p):
    pass


def through_python():
    try:
        interpreter = darter.Interpreter(model, num_threads=2)
        interpreter.allocate_tensors()
        interpreter.invoke()
    except (MemoryError, RuntimeError, ValueError) as error:
        assert isinstance(error, MemoryError) or "memory" in str(error)
        return False
    return True


def through_c():
    loaded = library.TfLiteModelCreateFromFile(path)
    interpreter = library.TfLiteInterpreterCreate(loaded, None)
    return interpreter and not (allocate(interpreter) or invoke(interpreter))


path = os.fsencode(model)
library.TfLiteModelCreateFromFile.restype = library.TfLiteInterpreterCreate.restype = Pointer
allocate, invoke = library.TfLiteInterpreterAllocateTensors, library.TfLiteInterpreterInvoke
run = {"python": through_python, "c": through_c}[interface]
for spare in spares:
    if (child := os.fork()) == 0:
        cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (cap + int(spare), resource.RLIM_INFINITY))
        os._exit(0 if run() else 2)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    print({0: "ran", 2: "refused"}.get(code, f"{code}-with-{spare}"), flush=True)
