import json

import pytest

from cli.conftest import darter  # noqa: F401


@pytest.fixture
def compare(darter):  # noqa: F811
    """Runs `darter diff`, checks that its status is the report's verdict, and gives the report."""

    def run(*words):
        done = darter.call("diff", *words, "--json")
        assert done.stderr == ""
        report = json.loads(done.stdout)
        assert done.returncode == (0 if report["agrees"] else 1)
        return report

    return run


@pytest.fixture(scope="session")
def faulty(build):
    """The words that make the subject a plugin with a fault at the node that writes a tensor."""

    def words(fault, tensor):
        options = "--delegate-option", "fault", fault, "--delegate-option", "tensor", tensor
        return "--subject", build / "tests/libfaulty_plugin.so", *options

    return words
