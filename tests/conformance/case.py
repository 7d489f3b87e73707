"""The `case` decorator, which makes a seeded model generator into a test."""

import itertools
import re
from dataclasses import dataclass, field

import pytest

from .trial import Trial


@dataclass
class Variant:
    """A generator with one value for each of its parameters."""

    build: object
    seeds: int
    invokes: int
    oracle: str
    arguments: dict = field(default_factory=dict)

    @property
    def label(self):
        values = self.arguments.values()
        flat = (each for v in values for each in (v if isinstance(v, tuple) else [v]))
        return "-".join(str(getattr(each, "__name__", each)) for each in flat)

    def trial(self, seed):
        trial = Trial(f"{self.build.__name__} {self.label} {seed}", self.invokes, self.oracle)
        self.build(trial, **self.arguments)
        trial.finish()
        return trial


def report(request, trial, seed, fault):
    """Fails the running test with all that is needed to repeat it."""
    lines = [fault, trial.listing(), f"Repeat: pytest '{request.node.nodeid}' --seed {seed}"]
    if folder := request.config.getoption("save"):
        stem = folder / re.sub(r"\W+", "_", f"{request.node.name} {seed}")
        trial.save(stem)
        lines.append(f"Saved as {stem}.tflite")
    pytest.fail("\n".join(lines), pytrace=False)


def case(build=None, /, *, seeds=4, invokes=1, oracle="tf", **parameters):
    """Makes one test of build(g, **arguments) per combination of the lists in `parameters`."""

    def decorate(build):
        variants = [
            Variant(build, seeds, invokes, oracle, dict(zip(parameters, values)))
            for values in itertools.product(*parameters.values())
        ]

        @pytest.mark.parametrize("variant", variants, ids=[each.label or "0" for each in variants])
        def test(request, seeds, variant):
            for seed in seeds(variant.seeds):
                trial = variant.trial(seed)
                if fault := trial.fault():
                    report(request, trial, seed, fault)

        test.__test__ = True
        test.variants = variants
        return test

    return decorate(build) if build else decorate
