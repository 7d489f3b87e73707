"""Arguments that `Interpreter` and `load` have in common."""

import os

from darter import _native

Path = str | os.PathLike[str]
Content = bytes | bytearray | memoryview


def model_from_content(content: Content) -> _native.Model:
    """Reads `bytes` in place, and a copy of anything that could change."""
    stable = content if isinstance(content, bytes) else memoryview(content).tobytes()
    return _native.Model.from_bytes(stable)


def model_from_path(path: Path) -> _native.Model:
    return _native.Model.from_file(os.fsencode(path))


def thread_count(threads: int | None) -> int:
    if threads is None:
        return 1
    if not isinstance(threads, int) or threads < 1:
        raise ValueError(f"the number of threads must be an int of at least 1, not {threads!r}")
    return int(threads)
