"""Says how two results differ."""

import numpy as np

# A float may be off by this share of (its expected magnitude + the magnitude of the case).
# A magnitude of None stands for the largest expected one.
TOLERANCES = {
    "float64": 1e-12,
    "complex128": 1e-12,
    "float32": 1e-5,
    "complex64": 1e-5,
    "float16": 1e-3,
    "bfloat16": 8e-3,
}


def _wrong_floats(got, want, tolerance, magnitude):
    wide = np.complex128 if want.dtype.kind == "c" else np.float64
    got, want = got.astype(wide), want.astype(wide)
    if magnitude is None:
        magnitude = np.abs(want[np.isfinite(want)]).max(initial=1)
    return ~np.isclose(got, want, rtol=tolerance, atol=tolerance * magnitude, equal_nan=True)


def difference(got, want, *, tolerance=None, magnitude=1.0, steps=0):
    """None if the arrays agree. Integers may be `steps` apart; infinities and NaN must match."""
    if want.dtype.kind in "SO" and got.dtype.kind in "SO":
        got, want = got.astype(object), want.astype(object)
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"is {got.dtype}{list(got.shape)}, expected {want.dtype}{list(want.shape)}"
    if np.array_equal(got, want):
        return None
    if want.dtype.name in TOLERANCES:
        tolerance = TOLERANCES[want.dtype.name] if tolerance is None else tolerance
        with np.errstate(invalid="ignore"):
            wrong = _wrong_floats(got, want, tolerance, magnitude)
    elif steps:
        wrong = np.abs(got.astype(np.int64) - want.astype(np.int64)) > steps
    else:
        wrong = got != want
    if not np.any(wrong):
        return None
    places = [tuple(place.tolist()) for place in np.argwhere(wrong)[:4]]
    samples = "; ".join(f"{list(at)} is {got[at]!s}, expected {want[at]!s}" for at in places)
    return f"differs in {np.sum(wrong)} of {want.size} values, shape {list(want.shape)}: {samples}"


def first_difference(got, want, compare=difference):
    """The same for lists, per invoke, of lists of outputs."""
    for invoke, (ours, theirs) in enumerate(zip(got, want, strict=True)):
        for output, pair in enumerate(zip(ours, theirs, strict=True)):
            if found := compare(*pair):
                return f"invoke {invoke}, output {output} {found}"
    return None
