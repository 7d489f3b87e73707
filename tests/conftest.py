"""Options and fixtures of all Python tests."""

import os
from pathlib import Path

import pytest

from conformance import runtimes
from models import catalog

LONG_FACTOR = 25


def pytest_addoption(parser):
    group = parser.getgroup("darter")
    group.addoption("--long", action="store_true", help=f"try {LONG_FACTOR} times as many seeds")
    group.addoption("--seed", type=int, help="try this seed alone")
    group.addoption("--save", type=Path, metavar="FOLDER", help="write failing models there")


def pytest_sessionfinish():
    runtimes.stop_all()


@pytest.fixture(scope="session")
def seeds(pytestconfig):
    """Maps the number of seeds in the quick slice to the seeds to try."""
    if (only := pytestconfig.getoption("seed")) is not None:
        return lambda _: [only]
    factor = LONG_FACTOR if pytestconfig.getoption("long") else 1
    return lambda quick: range(quick * factor)


@pytest.fixture(scope="session")
def shared():
    """The folder of real models and samples."""
    if not catalog.PRESENT:
        pytest.skip(catalog.WHY_SKIPPED)
    return catalog.FOLDER


@pytest.fixture(scope="session")
def build(pytestconfig):
    """The build folder whose programs and libraries are tested."""
    return Path(os.environ.get("DARTER_BUILD", pytestconfig.rootpath / "build/release"))
