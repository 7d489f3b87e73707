"""Random networks catch wrong rewrites, fusion, threading and buffer reuse."""

import pytest

from conformance.case import report
from conformance.random_graph import random_graph, shrink
from conformance.runtimes import every_configuration

QUICK_SEEDS = {"tiny": 60, "deep": 20, "medium": 40, "large": 10}


@pytest.mark.parametrize("size", QUICK_SEEDS)
@pytest.mark.parametrize("dtype", ["float32", "qint8", "quint8"])
def test_backends_match_the_oracle(request, seeds, dtype, size):
    backends = every_configuration()
    for seed in seeds(QUICK_SEEDS[size]):
        whole = random_graph(dtype, size, seed)
        if fault := whole.fault(backends):
            culprit = [
                next((each for each in backends if fault.startswith(each.name)), backends[0])
            ]
            small = shrink(whole, lambda part, culprit=culprit: part.fault(culprit))
            cut = f"Cut from {len(whole.nodes)} nodes to {len(small.nodes)}:"
            report(request, small, seed, f"{small.fault(culprit) or fault}\n{cut}")


def test_shrinking_finds_the_node_at_fault():
    def has_depthwise(graph):
        return any(node.name == "DEPTHWISE_CONV_2D" for node in graph.nodes)

    graphs = (random_graph("qint8", "tiny", seed) for seed in range(100))
    whole = next(graph for graph in graphs if has_depthwise(graph) and len(graph.nodes) > 15)
    assert [node.name for node in shrink(whole, has_depthwise).nodes] == ["DEPTHWISE_CONV_2D"]
