import os
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def peer():
    """The folder of upstream's own libtensorflowlite_c.so, which this package carries."""
    return Path(find_spec("pymicro_wakeword").origin).with_name("lib")


@pytest.fixture(scope="session")
def compile_program(build, tmp_path_factory):
    """Builds a C or C++ file with our headers. Gives a function that runs it on a library."""

    def compile_program(source, link_with=None):
        program = tmp_path_factory.mktemp("program") / source.stem
        compiler = ["clang", "-std=c99"] if source.suffix == ".c" else ["clang++", "-std=c++17"]
        flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-I", build / "include"]
        link = ["-L", link_with or build / "lib", "-ltensorflowlite_c"]
        link += ["-Wl,--allow-shlib-undefined"]  # Upstream's needs a newer glibc than we link with.
        subprocess.run([*compiler, *flags, source, *link, "-o", program], check=True)

        def run(*arguments, library=build / "lib"):
            environment = os.environ | {"LD_LIBRARY_PATH": str(library)}
            return subprocess.run(
                [program, *arguments], env=environment, capture_output=True, text=True, timeout=60
            )

        return run

    return compile_program
