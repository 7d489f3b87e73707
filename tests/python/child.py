import os
import subprocess
import sys


def run_python(*arguments):
    """Runs another Python that imports what this one does."""
    return subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
    )
