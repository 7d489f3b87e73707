"""`darter diff` as a function. See docs/diff.md."""

import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from darter import _native
from darter._arguments import Path, thread_count

Run = Sequence[NDArray[Any]] | Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class DiffReport:
    """What `darter diff --json` prints, and the page that `--report` writes. True if all agree."""

    model: str
    reference: str
    subject: str
    agrees: bool
    outputs_agree: bool
    only_rounding: bool
    verdict: str
    notes: list[str]
    first_divergence: dict[str, Any] | None = field(repr=False)
    passes: list[dict[str, Any]] = field(repr=False)
    layers: list[dict[str, Any]] = field(repr=False)
    html: str = field(repr=False)

    def __bool__(self) -> bool:
        return self.agrees


def diff(
    model: Path,
    *,
    reference: Path = "reference",
    subject: Path = "cpu",
    signature: str = "",
    inputs: Iterable[Run] | None = None,
    runs: int = 3,
    seed: int = 0,
    shapes: Iterable[Sequence[int]] = (),
    range: tuple[float, float] | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    steps: float | None = None,
    locate: bool = True,
    record: Path = "",
    reproducer: Path = "",
    timeout: float = 120,
    threads: int | None = None,
    delegate_options: Mapping[str, object] | None = None,
) -> DiffReport:
    """Runs the model on two sides, and finds the first node at which they disagree.

    Each item of `inputs` is one run: an array for each input, in order or by name. Raises
    RuntimeError if the sides could not be compared.
    """
    given = [dict(run) if isinstance(run, Mapping) else list(run) for run in inputs or ()]
    if inputs is not None and not given:
        raise ValueError("`inputs` has no runs, so nothing would be compared")
    report, html = _native.diff(
        {
            "model": os.fspath(model),
            "reference": os.fspath(reference),
            "subject": os.fspath(subject),
            "signature": signature,
            "inputs": given,
            "runs": runs,
            "seed": seed,
            "shapes": shapes,
            "range": range,
            "atol": atol,
            "rtol": rtol,
            "steps": steps,
            "locate": locate,
            "record": os.fspath(record),
            "reproducer": os.fspath(reproducer),
            "timeout": timeout,
            "python": sys.executable,
            "threads": thread_count(threads),
            "delegate_options": [(k, str(v)) for k, v in (delegate_options or {}).items()],
        }
    )
    return DiffReport(**json.loads(report), html=html)
