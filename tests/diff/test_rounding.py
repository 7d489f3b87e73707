"""Rounding that a model amplifies is no fault, and no fault passes as rounding."""

import pytest

from models import catalog

from . import models


def test_amplified_rounding_agrees_and_its_node_is_named(compare, faulty):
    report = compare(models.plain(models.cancel), *faulty("last_bit", "n0"))
    assert (report["agrees"], report["outputs_agree"]) == (True, False)
    assert report["only_rounding"]
    assert report["notes"] == ["Rounding grows past the tolerance at node 2 (MUL 'n2')."]


@pytest.mark.parametrize("words", [["--rtol=0.001"], ["--outputs-only"]])
def test_limits_that_are_given_hold_as_they_are(compare, faulty, words):
    assert not compare(models.plain(models.cancel), *faulty("last_bit", "n0"), *words)["agrees"]


@pytest.mark.parametrize("role", ["--subject", "--reference"])
@pytest.mark.parametrize(
    ("fault", "tensor", "agrees"),
    [
        ("last_bit", "n0", True),
        ("slight", "n0", False),
        ("fused", "n1", False),
        ("second_run", "n2", False),
    ],
)
def test_only_rounding_is_excused_on_either_side(compare, faulty, role, fault, tensor, agrees):
    _, *plugin = faulty(fault, tensor)
    assert compare(models.plain(models.cancel), role, *plugin)["agrees"] == agrees


@pytest.mark.parametrize(("fault", "agrees"), [("last_bit", True), ("slight", False)])
def test_a_loop_is_followed_turn_by_turn(compare, faulty, fault, agrees):
    def drift(g, x):
        return g.op("ADD", [models.cancel(g, x), x], g.like(x, x.shape))

    report = compare(models.loop(drift, turns=20), *faulty(fault, "s2n1"), "--runs=1")
    assert (report["agrees"], report["outputs_agree"]) == (agrees, False)


@catalog.needs_folder
def test_a_dynamic_range_lstm_raises_no_alarm(compare):
    assert compare(catalog.model_path("ocr_captcha-bilstm_dynint8"), "--runs=1")["agrees"]
