"""Times what a folder of models does not show, and prints a Markdown table of ratios to LiteRT.

The models have seeded weights and come from the builder of the conformance tests. Any files that
are named are timed as further streaming models.
"""

import argparse
import itertools
import multiprocessing
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from compare import private_mib, seeded_inputs  # Ahead of numpy, whose threads it limits.

# isort: split
import numpy as np
from ai_edge_litert import interpreter as litert
from peers import PEERS

import darter

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from conformance import Blockwise, writer
from conformance.builder import Builder
from conformance.cases.control import loop

REAL = "float32"
Call = Callable[[], object]
Shapes = Sequence[Sequence[int]]


def ints(g: Any, *values: int) -> Any:
    return g.const("int32", data=list(values))


def dense(g: Any, x: Any, units: int, kind: str = REAL) -> Any:
    shape = [units, x.shape[-1]]
    if kind == "int4":
        scales = g.const("float16", data=np.full([units, shape[1] // 32], 0.2 / shape[1] ** 0.5))
        weights = g.const(kind, shape, q=Blockwise(scales, 32))
    else:
        weights = g.weights(kind, shape, axis=0, depth=shape[1])
    result = g.like(x, [*x.shape[:-1], units])
    return g.op("FULLY_CONNECTED", [x, weights, None], result, asymmetric_quantize_inputs=True)


def decoder(g: Any, kind: str) -> list[Any]:
    """100M parameters. Each layer reads a cache of 256 positions, and gives its next entry."""

    def op(name: str, *inputs: Any, shape: Sequence[int] = (), **options: object) -> Any:
        return g.op(name, inputs, g.result(REAL, shape or inputs[0].shape), **options)

    def norm(x: Any) -> Any:
        mean = op("MEAN", op("MUL", x, x), ints(g, 1), shape=[1, 1], keep_dims=True)
        return op("MUL", x, op("RSQRT", op("ADD", mean, g.const(REAL, data=[1e-6]))))

    def reshape(x: Any, *shape: int) -> Any:
        return op("RESHAPE", x, ints(g, *shape), shape=shape)

    x, entries = g.input(REAL, [1, 768]), []
    for _ in range(12):
        keys, values, h = g.input(REAL, [1, 4, 256, 64]), g.input(REAL, [1, 4, 256, 64]), norm(x)
        entries.append(dense(g, h, 512, kind))
        query = reshape(dense(g, h, 768, kind), 1, 4, 3, 64)
        logits = op("BATCH_MATMUL", query, keys, shape=[1, 4, 3, 256], adj_y=True)
        mixed = op("BATCH_MATMUL", op("SOFTMAX", logits, beta=1.0), values, shape=query.shape)
        x = op("ADD", x, dense(g, reshape(mixed, 1, 768), 768, kind))
        h = norm(x)
        gated = op("MUL", op("GELU", dense(g, h, 2048, kind)), dense(g, h, 2048, kind))
        x = op("ADD", x, dense(g, gated, 768, kind))
    return [dense(g, norm(x), 32000, kind), *entries]


def counter(g: Any) -> list[Any]:
    """A WHILE of 1000 iterations that do next to nothing."""
    x = g.input(REAL, [1, 8])
    return list(loop(g, [x], 1000, lambda f, _, x: [f.op("NEG", [x], f.like(x, x.shape))]))


def perceptron(g: Any, dtype: str, widths: Sequence[int]) -> list[Any]:
    x = g.input(dtype, [1, widths[0]])
    for width in widths[1:]:
        x = dense(g, x, width, dtype)
    return [x]


def separable(g: Any, dtype: str) -> list[Any]:
    """A small MobileNet, which takes images of any size."""

    def layer(name: str, x: Any, shape: list[int], axis: int, stride: int) -> Any:
        weights = g.weights(dtype, shape, axis=axis, depth=int(np.prod(shape)) // shape[axis])
        side = -(-x.shape[1] // stride)
        result = g.result(dtype, [1, side, side, shape[axis]], span=(0, 6))
        options = {"stride_h": stride, "stride_w": stride, "fused_activation_function": "RELU6"}
        options |= {"depth_multiplier": 1} if axis else {}
        return g.op(name, [x, weights, g.bias(x, weights, shape[axis])], result, **options)

    x = layer("CONV_2D", g.input(dtype, [1, 96, 96, 3]), [16, 3, 3, 3], 0, 2)
    for width, stride in (32, 1), (64, 2), (64, 1), (128, 2), (128, 1), (256, 2), (256, 1):
        x = layer("DEPTHWISE_CONV_2D", x, [1, 3, 3, x.shape[3]], 3, stride)
        x = layer("CONV_2D", x, [width, 1, 1, x.shape[3]], 0, 1)
    return [dense(g, g.op("MEAN", [x, ints(g, 1, 2)], g.like(x, [1, 256])), 1000, dtype)]


def caller(module: Any, path: Path, threads: int, shapes: Shapes) -> Call:
    """Each call feeds the first input, in the next of `shapes` if any, and reads every output."""
    interpreter = module.Interpreter(model_path=str(path), num_threads=threads)
    interpreter.allocate_tensors()
    inputs = [port["index"] for port in interpreter.get_input_details()]
    outputs = [port["index"] for port in interpreter.get_output_details()]
    arrays = seeded_inputs(path, np.random.default_rng(0))
    for index, array in zip(inputs, arrays):
        interpreter.set_tensor(index, array)
    feeds = itertools.cycle([np.resize(arrays[0], shape) for shape in shapes] or arrays[:1])
    shape = arrays[0].shape

    def call() -> None:
        nonlocal shape
        feed = next(feeds)
        if feed.shape != shape:
            shape = feed.shape
            interpreter.resize_tensor_input(inputs[0], shape)
            interpreter.allocate_tensors()
        interpreter.set_tensor(inputs[0], feed)
        interpreter.invoke()
        for index in outputs:
            interpreter.get_tensor(index)

    return call


def seconds_per_call(call: Call, together: int, seconds: float) -> float:
    marks = [time.perf_counter()]
    while len(marks) < 3 or marks[-1] - marks[0] < seconds:
        for _ in range(together):
            call()
        marks.append(time.perf_counter())
    return float(np.median(np.diff(marks))) / together


def times(path: Path, threads: int, shapes: Shapes, seconds: float) -> Sequence[float]:
    """Darter's and LiteRT's, which take turns. Each is alone, since idle threads spin."""
    rounds = [
        [
            seconds_per_call(caller(module, path, threads, shapes), len(shapes) or 1, seconds)
            for module in (darter, litert)
        ]
        for _ in range(2)
    ]
    return list(np.min(rounds, axis=0))


def bandwidth(size: int, threads: int) -> float:
    """In bytes per second, of reading as much memory in order."""
    parts = np.split(np.ones(size // 4 // threads * threads, np.int32), threads)
    with ThreadPoolExecutor(threads) as pool:
        read = partial(seconds_per_call, lambda: list(pool.map(np.max, parts)), 1, 0.05)
        return size / min(read(), read())


def memory_of_eight(name: str, path: Path) -> float:
    open_model, feed = PEERS[name].opener(), seeded_inputs(path, np.random.default_rng(0))
    before, runs = private_mib(), []
    for _ in range(8):
        runs.append(open_model(path, 1))
        runs[-1](feed)
    return private_mib() - before


def rows(folder: Path, args: argparse.Namespace) -> Iterator[Sequence[str]]:
    def build(outputs: Callable[..., list[Any]], *arguments: object) -> Path:
        g = Builder(0)
        g.outputs = outputs(g, *arguments)
        path = folder / f"{len(list(folder.iterdir()))}.tflite"
        path.write_bytes(writer.to_tflite(g))
        return path

    def timed(name: str, path: Path, shapes: Shapes = (), steps: int = 1) -> Sequence[str]:
        cells = [name]
        for threads in 1, 2:
            ours, theirs = times(path, threads, shapes, args.seconds)
            cells += [f"{ours / steps * 1e6:.{3 if steps > 1 else 1}f} µs", f"{theirs / ours:.2f}x"]
            if name.startswith("Decoding"):
                size = path.stat().st_size + 12 * 2 * 4 * 256 * 64 * 4
                peak = bandwidth(size, threads)
                cells[-2] += f", {size / ours / peak:.0%} of {peak / 1e9:.0f} GB/s"
        return cells

    yield timed("Decoding step, int8 weights", build(decoder, "qint8"))
    yield timed("Decoding step, int4 blocks of 32", build(decoder, "int4"))
    yield timed("WHILE, per iteration", build(counter), steps=1000)
    for path in args.streaming:
        yield timed(path.stem, path)
    for dtype, name in (REAL, REAL), ("qint8", "int8"):
        yield timed(f"Tiny perceptron, {name}", build(perceptron, dtype, [40, 32, 32, 4]))
        wide, images = build(perceptron, dtype, [512] * 5), build(separable, dtype)
        for batch in 1, 8, 64:
            yield timed(f"Perceptron, {name}, batch {batch}", wide, [[batch, 512]])
        for batch in 1, 8, 64:
            yield timed(f"MobileNet, {name}, batch {batch}", images, [[batch, 96, 96, 3]])
        yield timed(f"MobileNet, {name}, ten times the pixels", images, [[1, 304, 304, 3]])
        for count in 4, 40:  # Only the last 16 stay compiled.
            sizes = [[1, 96 + i // 7 * 4, 84 + i % 7 * 4, 3] for i in range(count)]
            yield timed(f"MobileNet, {name}, {count} sizes in turn", images, sizes)

    path, memory = build(separable, REAL), []
    for name in "darter", "litert":
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
            memory.append(child.submit(memory_of_eight, name, path).result())
    ours, theirs = memory
    yield [
        "Eight interpreters of that, float32",
        f"{ours:.1f} MiB",
        f"{theirs / ours:.2f}x",
        "",
        "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("streaming", nargs="*", type=Path, help="tiny .tflite files")
    parser.add_argument("--seconds", type=float, default=0.04, help="of calls in each round")
    args = parser.parse_args()
    print("| Case | Darter, one thread | Ratio | Two threads | Ratio |\n|---|" + "---:|" * 4)
    with tempfile.TemporaryDirectory() as folder:
        for row in rows(Path(folder), args):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
