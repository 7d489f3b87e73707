"""Installs groups of toolchain.toml under .toolchain/, and does nothing if they are there.

Usage: bootstrap.py GROUP...

This runs on the machine's own Python, 3.10 or later, and imports nothing else at first.
"""

import ast
import asyncio
import importlib.metadata
import importlib.util
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PREFIX = ROOT / ".toolchain"
PIP_INSTALL = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]


def pins(groups: Iterable[str], source: str) -> list[str]:
    """The packages of `groups` that come from `source` on this processor."""
    # Python 3.10 has no tomllib, and lists of strings are spelled as in Python.
    text = (ROOT / "toolchain.toml").read_text()
    tables = dict(re.findall(r"^\[(\w+)\]$(.*?)(?=^\[|\Z)", text, re.M | re.S))
    key = rf"^{source}(?:-{platform.machine()})? = (\[.*?\])"
    lists = [found for group in groups for found in re.findall(key, tables[group], re.M | re.S)]
    return [pin for found in lists for pin in ast.literal_eval(found)]


def has_conda_package(pin: str) -> bool:
    return any(PREFIX.glob(f"conda-meta/{pin.replace('==', '-')}-*.json"))


def has_python_package(pin: str) -> bool:
    name, version = pin.split("==")
    folders = [str(folder) for folder in PREFIX.glob("lib/python3.*/site-packages")]
    found = importlib.metadata.distributions(name=name, path=folders)
    return any(package.version == version for package in found)


def python_with_pip(scratch: Path) -> Path:
    if importlib.util.find_spec("pip"):
        return Path(sys.executable)
    if not importlib.util.find_spec("ensurepip"):
        sys.exit(f"{sys.executable} has neither pip nor venv: install python3-pip or python3-venv")
    subprocess.run([sys.executable, "-m", "venv", scratch / "venv"], check=True)
    return scratch / "venv/bin/python"


def channel_alias() -> str | None:
    """The mirror that conda is set up to use, if any."""
    files = [Path("/etc/conda/.condarc"), Path.home() / ".condarc", Path(os.getenv("CONDARC", ""))]
    text = "\n".join(file.read_text() for file in files if file.is_file())
    aliases = [None, *re.findall(r"""^channel_alias:\s*["']?([^\s"']+)""", text, re.M)]
    return os.getenv("CONDA_CHANNEL_ALIAS") or aliases[-1]


async def install_with_rattler(wanted: list[str], prefix: Path) -> None:
    """Adds to the environment: what it has stays, and changes version only if it must."""
    import rattler

    config = rattler.Config.load_from_default_locations("pixi")
    client = rattler.Client.from_config(config)
    alias = channel_alias()
    channels = rattler.ChannelConfig(alias.rstrip("/") + "/") if alias else config.channel_config
    present = [rattler.PrefixRecord.from_path(path) for path in prefix.glob("conda-meta/*.json")]
    records = await rattler.solve(
        [rattler.Channel("conda-forge", channels)],
        wanted + [record.name.normalized for record in present],
        gateway=rattler.Gateway.from_config(config, client=client),
        locked_packages=present,
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, client=client, show_progress=sys.stderr.isatty())

    # Distributions carry the licences of the libraries in them.
    for path in prefix.glob("conda-meta/*.json"):
        record = rattler.PrefixRecord.from_path(path)
        licenses = Path(record.extracted_package_dir or "", "info/licenses")
        if licenses.is_dir():
            folder = prefix / "share/licenses" / record.name.normalized
            shutil.copytree(licenses, folder, dirs_exist_ok=True)


def install_conda_packages(wanted: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        python = python_with_pip(Path(scratch))
        library = Path(scratch, "library")
        installer = pins(["bootstrap"], "pypi")
        subprocess.run([python, *PIP_INSTALL, "--target", library, *installer], check=True)
        sys.path.insert(0, str(library))
        asyncio.run(install_with_rattler(wanted, PREFIX))


def main(groups: list[str]) -> None:
    os.environ["PIP_ROOT_USER_ACTION"] = "ignore"
    conda, pypi = pins(groups, "conda"), pins(groups, "pypi")
    if missing := [pin for pin in conda if not has_conda_package(pin)]:
        print("Installing", *missing, flush=True)
        install_conda_packages(conda)
    if missing := [pin for pin in pypi if not has_python_package(pin)]:
        print("Installing", *missing, flush=True)
        python = PREFIX / "bin/python"
        subprocess.run([python, *PIP_INSTALL, "--no-warn-script-location", *pypi], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
