"""The tables that describe the folder of real models and samples."""

import csv
import os
import re
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("DARTER_SHARED", ""))
PRESENT = (FOLDER / "MANIFEST.tsv").is_file()
WHY_SKIPPED = "DARTER_SHARED names no folder of models"
needs_folder = pytest.mark.skipif(not PRESENT, reason=WHY_SKIPPED)


def table(name):
    """The rows of a tab-separated file; none without the folder."""
    if not PRESENT:
        return []
    with (FOLDER / name).open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


MODELS = {Path(row["file"]).stem: row for row in table("MANIFEST.tsv") if ".tflite" in row["file"]}


def model_path(name):
    return FOLDER / MODELS[name]["file"]


def sample_path(name):
    return FOLDER / "samples" / name


def operators(name):
    listed = f"{MODELS[name]['builtin_ops']},{MODELS[name]['custom_ops']}"
    return set(re.sub(r"\(.*?\)", "", listed).split(",")) - {"-"}  # Without composites' names.
