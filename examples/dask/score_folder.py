"""Prints, as CSV, the best class and its score for each .npy input in a folder.

The work goes to Dask's current scheduler, which by default is a pool of local processes. Workers
get the model by pickle, so on a cluster they need to see only the folder.
"""

import argparse
import csv
import sys
from pathlib import Path

import dask.bag
import numpy as np

import darter


def score(path: Path, model: darter.Model) -> tuple[str, int, float]:
    scores = model(np.load(path))
    return path.name, int(scores.argmax()), float(scores.max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a classifier with one input and one output")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()

    paths = sorted(arguments.folder.resolve().glob("*.npy"))
    if not paths:
        parser.error(f"{arguments.folder} holds no .npy files")
    model = dask.delayed(darter.load(arguments.model))
    rows = dask.bag.from_sequence(paths).map(score, model).compute()
    csv.writer(sys.stdout).writerows([("file", "class", "score"), *rows])


if __name__ == "__main__":
    main()
