"""Times Darter beside other runtimes on .tflite models, and prints a Markdown table.

Each measurement is a new process. A run feeds seeded inputs, invokes and reads every output.
Start-up is from opening the file to the first result, and memory is private memory at that point.
"""

import argparse
import multiprocessing
import os
import re
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Its idle threads would spin beside ours.

import numpy as np
from peers import PEERS, Arrays

import darter

SUBJECT = "darter"


class Figures(NamedTuple):
    run_ms: float
    start_ms: float
    memory_mib: float


Row = dict[str, Figures]  # By runtime, for those that can run the model.


def private_mib() -> float:
    found = re.search(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(found[1]) / 1024 if found else float("nan")


def seeded_inputs(path: Path, rng: np.random.Generator) -> Arrays:
    arrays = []
    for port in darter.Interpreter(model_path=str(path)).get_input_details():
        dtype = np.dtype(port["dtype"])
        # Wider integers are indices and sizes, for which only small values are safe.
        is_quantized = dtype.kind in "iu" and dtype.itemsize <= 2
        low, high = (np.iinfo(dtype).min, np.iinfo(dtype).max) if is_quantized else (0, 1)
        arrays.append(np.asarray(rng.uniform(low, high, port["shape"])).astype(dtype))
    return arrays


def measure(name: str, path: Path, threads: int, feeds: list[Arrays], seconds: float) -> Figures:
    open_model = PEERS[name].opener()
    before, began = private_mib(), time.perf_counter()
    run = open_model(path, threads)
    run(feeds[0])
    start, memory = time.perf_counter() - began, private_mib() - before
    marks = [time.perf_counter()]
    while len(marks) < 6 or marks[-1] - marks[0] < seconds:
        run(feeds[len(marks) % len(feeds)])
        marks.append(time.perf_counter())
    return Figures(float(np.median(np.diff(marks))) * 1e3, start * 1e3, max(memory, 0.01))


def compare(path: Path, args: argparse.Namespace) -> Row:
    """Runtimes take turns, so that a change in the machine's speed reaches them all."""
    rng = np.random.default_rng(0)
    feeds = [seeded_inputs(path, rng) for _ in range(2)]
    rounds: dict[str, list[Figures]] = {name: [] for name in (SUBJECT, *args.peers)}
    for name in list(rounds) * args.rounds:
        if name not in rounds:
            continue
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as child:
            job = child.submit(measure, name, path, args.threads, feeds, args.seconds)
            if error := job.exception():
                print(f"{name} cannot run {path.name}: {error}", file=sys.stderr)
                del rounds[name]
            else:
                rounds[name].append(job.result())
    return {name: Figures(*np.median(figures, axis=0)) for name, figures in rounds.items()}


def ratios(rows: dict[str, Row], peer: str, field: str) -> dict[str, float]:
    """The peer's figure over Darter's, for the models that both run."""
    both = {model: row for model, row in rows.items() if {SUBJECT, peer} <= row.keys()}
    return {m: getattr(row[peer], field) / getattr(row[SUBJECT], field) for m, row in both.items()}


def print_table(rows: dict[str, Row], peers: list[str]) -> None:
    columns = {f"Speed over {peer}": ratios(rows, peer, "run_ms") for peer in peers}
    columns["Start-up"] = ratios(rows, peers[0], "start_ms")
    columns["Memory"] = ratios(rows, peers[0], "memory_mib")
    lines = [["Model", "Darter, ms", *columns], ["---", *["---:"] * (len(columns) + 1)]]
    for model, row in rows.items():
        cells = [f"{each[model]:.2f}x" if model in each else "" for each in columns.values()]
        lines.append([model, f"{row[SUBJECT].run_ms:.3f}" if SUBJECT in row else "", *cells])
    means = [
        f"{statistics.geometric_mean(min(r, 5) for r in each.values()):.2f}x" if each else ""
        for each in columns.values()
    ]
    lines.append(["Geometric mean, with ratios capped at 5", "", *means])
    print("\n".join(f"| {' | '.join(line)} |" for line in lines))


def draw_chart(speeds: dict[str, float], label: str, path: Path) -> None:
    from matplotlib.figure import Figure

    models = sorted(speeds, key=speeds.__getitem__)
    figure = Figure(figsize=(8, 1 + 0.22 * len(models)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(models, [min(speeds[model], 5) for model in models])
    axes.bar_label(bars, [f"{speeds[model]:.1f}x" for model in models], padding=3)
    axes.axvline(1, color="black", linewidth=1)
    axes.set(xlabel=label, xlim=(0, 5.7), ylim=(-1, len(models)))
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, help="files, or folders of them")
    parser.add_argument("--peers", nargs="+", choices=PEERS.keys() - {SUBJECT}, default=["litert"])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.2, help="of runs in each round")
    parser.add_argument("--chart", type=Path, help="an image of the speed over the first peer")
    args = parser.parse_args()

    paths = [f for p in args.models for f in (sorted(p.glob("*.tflite")) if p.is_dir() else [p])]
    rows = {}
    for path in paths:
        try:
            rows[path.stem] = compare(path, args)
        except (RuntimeError, ValueError) as error:
            print(f"{path.name} is left out: {error}", file=sys.stderr)
    print_table(rows, args.peers)
    if args.chart:
        label = f"Time of {args.peers[0]} over Darter's, {args.threads} thread(s)"
        draw_chart(ratios(rows, args.peers[0], "run_ms"), label, args.chart)


if __name__ == "__main__":
    main()
