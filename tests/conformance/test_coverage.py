"""docs/operators.md is current, and everything that it lists has a case."""

import runpy
from collections import defaultdict

import pytest

import darter
from conformance import cases

OPERATORS = darter.supported_operators()


def test_the_page_is_current(pytestconfig):
    tool = runpy.run_path(pytestconfig.rootpath / "tools" / "operator_docs.py")
    assert tool["PAGE"].read_text() == tool["render"](), "run tools/operator_docs.py"


def quick_trials():
    for variant in cases.every_variant():
        yield from map(variant.trial, range(variant.seeds))


@pytest.fixture(scope="module")
def nodes():
    """Per operator, its nodes in the quick slice's models that must run."""
    found = defaultdict(list)
    for trial in quick_trials():
        for graph in () if trial.rejection else trial.subgraphs:
            for node in graph.nodes:
                found[node.name].append(node)
    return found


@pytest.mark.parametrize("name", OPERATORS)
def test_every_type_has_a_case(nodes, name):
    assert nodes[name], f"{name} has no case"
    if listed := set(OPERATORS[name]["types"]):
        position = OPERATORS[name]["typed_input"]
        typed = (n.outputs[0] if position is None else n.inputs[position] for n in nodes[name])
        missing = listed - {tensor.dtype for tensor in typed}
        assert not missing, f"{name} has no case for {', '.join(sorted(missing))}"
