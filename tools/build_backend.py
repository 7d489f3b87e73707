"""The backend that pip builds with: scikit-build-core, after getting the tools that `make` gets."""

import asyncio
import os
import platform
import sys
import sysconfig
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import build_sdist

from bootstrap import PREFIX, ROOT, has_conda_package, install_with_rattler, pins

__all__ = ["build_sdist", "build_wheel", "get_requires_for_build_wheel"]

# Without its default configuration, the compiler records no path to .toolchain/ in the binaries.
LINKER_FLAGS = (
    f"--no-default-config --sysroot={PREFIX}/{platform.machine()}-conda-linux-gnu/sysroot"
    " -static-libstdc++ -static-libgcc -Wl,--exclude-libs,libstdc++.a -s"
)


def python_headers(version: str, flags: str = "") -> Path:
    """Those of the machine's own Python are often in a package that is not installed."""
    folder = f"include/python{version}{flags}"
    if (PREFIX / folder).is_dir():
        return PREFIX / folder
    abi = f"cp{version.replace('.', '')}{flags}"
    if not (PREFIX / abi / folder).is_dir():
        asyncio.run(install_with_rattler(["python", f"python_abi * *_{abi}"], PREFIX / abi))
    return PREFIX / abi / folder


def get_requires_for_build_wheel(config_settings: dict[str, Any] | None = None) -> list[str]:
    return pins(["bootstrap", "build"], "pypi")


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    tools = pins(["build"], "conda")
    if not all(map(has_conda_package, tools)):
        asyncio.run(install_with_rattler(tools, PREFIX))
    os.environ["PATH"] = f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}"
    os.environ["CCACHE_BASEDIR"] = str(ROOT)
    os.environ["LDFLAGS"] = LINKER_FLAGS
    headers = python_headers(sysconfig.get_python_version(), sys.abiflags)
    arguments = ["--preset=dist", f"-DPython_INCLUDE_DIR={headers}"]
    settings = dict(config_settings or {})
    if settings.pop("also-for-311", False):
        arguments.append(f"-DDARTER_PYTHON_311_INCLUDE_DIR={python_headers('3.11')}")
    settings.setdefault("cmake.args", arguments)
    name: str = build.build_wheel(wheel_directory, settings, metadata_directory)
    return name
