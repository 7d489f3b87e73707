"""The pieces of random networks. Each takes an NHWC tensor and gives one, or None to decline."""

import math

from .network import kind

TO_NCHW, TO_NHWC = [0, 3, 1, 2], [0, 2, 3, 1]
BLOCKS = {}  # To how often each is drawn.


def block(weight):
    def register(function):
        BLOCKS[function] = weight
        return function

    return register


def _pair(g, *choices):
    first = g.choice(*choices)
    return first, first if g.chance(0.85) else g.choice(*choices)


def _size(g):
    return _pair(g, 1, 2, 3, 3, 3, 3, 4, 5, 5, 7)


def _stride(g):
    return _pair(g, 1, 1, 1, 1, 1, 1, 2, 2, 2, 3)


def _padding(g):
    return g.choice("SAME", "SAME", "VALID")


def _window(g):
    return _size(g), _stride(g), _pair(g, 2, 3) if g.chance(0.15) else (1, 1), _padding(g)


def _may_grow(g, x, factor):
    return math.prod(x.shape) * factor * 12 <= g.work


def _earlier(g, x, fits):
    """Another tensor of the network, of the type of `x`, whose shape `fits`; or None."""
    made = (t for t in g.activations() if t is not x and t.dtype == x.dtype)
    found = [t for t in made if len(t.shape) == 4 and t.shape[0] == x.shape[0] and fits(t.shape)]
    return g.choice(*found) if found else None


def _either_order(g, a, b):
    return (a, b) if g.chance() else (b, a)


@block(6)
def pointwise(g, x):
    return g.conv(x, stride=_stride(g) if g.chance(0.2) else (1, 1))


@block(6)
def conv(g, x):
    divisors = [n for n in (2, 3, 4) if x.shape[3] % n == 0]
    groups = g.choice(*divisors) if divisors and g.chance(0.1) else 1
    return g.conv(x, *_window(g), groups=groups)


@block(6)
def depthwise(g, x):
    times = g.int(2, 4) if g.chance(0.2) and x.shape[3] < 30 and _may_grow(g, x, 4) else 1
    return g.depthwise(x, *_window(g), times=times)


@block(2)
def transposed_conv(g, x):
    if not _may_grow(g, x, 9):
        return None
    return g.transposed_conv(x, _pair(g, 1, 2, 3, 4), _pair(g, 1, 2, 2, 2, 3), _padding(g))


@block(1)
def dense(g, x):
    return g.dense(x)


@block(4)
def pool(g, x):
    name = g.choice("MAX_POOL_2D", "AVERAGE_POOL_2D")
    return g.pool(name, x, _pair(g, 1, 2, 2, 3, 3, 5), _pair(g, 1, 2, 2, 3), _padding(g))


@block(2)
def pad(g, x):
    amounts = [[0, 0], g.ints(2, 0, 3), g.ints(2, 0, 3), g.ints(2, 0, 5 * g.chance(0.3))]
    if g.chance(0.2):
        return g.pad(x, amounts, "PADV2", [g.const(x.dtype, [], q=x.q)])
    return g.pad(x, amounts)


@block(1)
def mirror_pad(g, x):
    mode = g.choice("REFLECT", "SYMMETRIC")
    amounts = [g.ints(2, 0, min(3, n - (mode == "REFLECT"))) for n in x.shape[1:3]]
    return g.pad(x, [[0, 0], *amounts, [0, 0]], "MIRROR_PAD", mode=mode)


@block(4)
def padded_window(g, x):
    padded = g.choice(pad, pad, mirror_pad)(g, x)
    if g.chance(0.25):
        return pool(g, padded)
    return g.choice(g.conv, g.depthwise)(padded, _size(g), _stride(g), padding="VALID")


@block(5)
def activation(g, x):
    name = g.choice("RELU", "RELU6", "HARD_SWISH", "LEAKY_RELU", "LOGISTIC", "TANH")
    if name in ("LOGISTIC", "TANH"):
        return g.squashed(name, x)
    options = {"alpha": g.uniform(0.05, 0.5)} if name == "LEAKY_RELU" else {}
    return g.computed(name, [x], kind(x), x.shape, 0.7 * g.rms[x], **options)


@block(3)
def prelu(g, x):
    shape = g.choice([1, 1, x.shape[3]], [1, 1, x.shape[3]], x.shape[3:], [1], x.shape[1:])
    return g.computed("PRELU", [x, g.factor(x, shape)], kind(x), x.shape, g.rms[x])


@block(2)
def swish(g, x):
    if g.chance():
        gate = g.squashed("LOGISTIC", x)
    else:  # The spelled-out hard gate of MobileNetV3.
        gate = g.binary("MUL", g.binary("ADD", x, g.factor(x, []), "RELU6"), g.factor(x, []))
    return g.binary("MUL", *_either_order(g, x, gate))


@block(4)
def with_constant(g, x):
    any_axes = [n if g.chance() else 1 for n in x.shape[1:]]
    shape = g.choice([], x.shape[3:], [1, 1, 1, x.shape[3]], any_axes)
    return g.binary(g.choice("ADD", "MUL", "SUB"), *_either_order(g, x, g.factor(x, shape)))


@block(5)
def skip(g, x):
    """Combines `x` with itself, an earlier tensor or a further input, broadcasting or not."""
    other = _earlier(g, x, lambda shape: all(a in (1, b) for a, b in zip(shape, x.shape)))
    if g.chance(0.1):
        other = x
    elif other is None:
        other = g.source(kind(x), [x.shape[0], *(n if g.chance(0.7) else 1 for n in x.shape[1:])])
    name = g.choice("ADD", "ADD", "SUB", "MUL" if g.rms[x] * g.rms[other] < 3 else "ADD")
    if name == "SUB" and other is x:
        return None
    return g.binary(name, *_either_order(g, x, other))


@block(5)
def inverted_residual(g, x):
    inner = g.conv(x, activation="RELU6") if g.chance(0.8) else x
    inner = g.depthwise(inner, _pair(g, 3, 3, 5))
    if g.chance(0.3):
        inner = activation(g, inner)
    if g.chance(0.2):
        inner = squeeze_excite(g, inner)
    inner = g.conv(inner, channels=x.shape[3], activation="NONE")
    return g.binary("ADD", *_either_order(g, x, inner))


@block(2)
def residual(g, x):
    inner = g.conv(g.conv(x, (3, 3)), (3, 3), channels=x.shape[3], activation="NONE")
    return g.binary("ADD", *_either_order(g, x, inner))


@block(3)
def blaze(g, x):
    """MediaPipe's block: the shortcut is pooled and padded with channels."""
    stride, added = _pair(g, 1, 2), g.choice(0, 4, 8, g.int(1, 9))
    inner = g.depthwise(x, _pair(g, 3, 5), stride, activation="NONE")
    inner = g.conv(inner, channels=x.shape[3] + added, activation="NONE")
    shortcut = x if stride == (1, 1) else g.pool("MAX_POOL_2D", x, stride, stride, "SAME")
    if added:
        shortcut = g.pad(shortcut, [[0, 0], [0, 0], [0, 0], [0, added]])
    total = g.binary("ADD", *_either_order(g, shortcut, inner), "NONE")
    return g.choice(prelu, activation)(g, total)


@block(2)
def squeeze_excite(g, x):
    channels, style = x.shape[3], g.int(0, 2)
    if style == 0:
        squeezed = g.mean(x, [1, 2], keep_dims=False)
        gate = g.reshape(g.dense(g.dense(squeezed), channels), [1, 1, channels])
    else:
        whole = tuple(x.shape[1:3])
        squeezed = (
            g.mean(x, [1, 2]) if style == 1 else g.pool("AVERAGE_POOL_2D", x, whole, whole, "VALID")
        )
        gate = g.conv(g.conv(squeezed), channels=channels)
    return g.binary("MUL", *_either_order(g, x, g.squashed("LOGISTIC", gate)))


@block(1)
def centre(g, x):
    return g.binary("SUB", x, g.mean(x, g.choice([1, 2], [3], [1], [2])))


@block(2)
def norm(g, x):
    """Layer, RMS and instance norms, in two converters' orders."""
    if x.q:
        return None
    axes, centred = g.choice([3], [3], [1, 2]), g.chance(0.7)
    mean = g.mean(x, axes)
    centre = g.binary("SUB", x, mean, "NONE") if centred else x
    squares = g.binary("MUL", centre, centre, "NONE")
    if centred and g.chance():
        squares = g.moved("SQUARED_DIFFERENCE", [x, mean], x.shape)
    variance = g.binary("ADD", g.mean(squares, axes), _number(g, 0.1), "NONE")
    root = g.computed("RSQRT", [variance], kind(x), variance.shape, 1 / g.rms[x])
    gain, bias = (g.factor(x, g.choice(x.shape[3:], x.shape[3:], x.shape[2:])) for _ in range(2))
    if centred and g.chance():
        factor = g.binary("MUL", root, gain, "NONE")
        offset = g.binary("SUB", bias, g.binary("MUL", mean, factor, "NONE"), "NONE")
        return g.binary("ADD", g.binary("MUL", x, factor, "NONE"), offset)
    return g.binary("ADD", g.binary("MUL", g.binary("MUL", centre, root, "NONE"), gain), bias)


def _number(g, value):
    constant = g.const("float32", data=value)
    g.rms[constant] = abs(value)
    return constant


@block(1)
def spelled_gelu(g, x):
    """The tanh form of GELU, at times with a constant that makes it something else."""
    if x.q:
        return None

    def times(a, b):
        return g.binary("MUL", *_either_order(g, a, b), "NONE")

    cubic = times(times(times(x, x), x), _number(g, 0.044715))
    inner = times(g.binary("ADD", x, cubic, "NONE"), _number(g, 0.7978846))
    gate = g.binary("ADD", g.squashed("TANH", inner), _number(g, g.choice(1, 1, 1, 0.5)), "NONE")
    return times(times(x, _number(g, 0.5)), gate)


@block(1)
def padded_as_floats(g, x):
    """What converters leave around an operator that they could not quantize."""
    return g.convert(mirror_pad(g, g.convert(x, "float32")), kind(x)) if x.q else None


@block(3)
def resize(g, x):
    times = g.choice(2, 2, 2, 3, 4)
    if g.chance(0.7) and _may_grow(g, x, times**2):
        return g.resize(x, [n * times - g.chance(0.2) for n in x.shape[1:3]])
    return g.resize(x, [g.int(max(1, n // 2), n + 2) for n in x.shape[1:3]])


@block(2)
def decoder(g, x):
    """Brings `x` back to the size of an earlier tensor and joins the two."""
    if (lateral := _earlier(g, x, lambda shape: shape[1] > x.shape[1])) is None:
        return None
    large = g.resize(g.conv(x, channels=lateral.shape[3]), lateral.shape[1:3])
    parts = _either_order(g, large, lateral)
    return g.concat(parts, 3) if g.chance() and _may_grow(g, large, 2) else g.binary("ADD", *parts)


@block(3)
def branches(g, x):
    first = g.conv(x, _pair(g, 1, 3))
    others = [
        lambda: g.conv(x, _pair(g, 1, 3), q=first.q),
        lambda: g.depthwise(x, (3, 3), q=first.q),
        lambda: g.pool("MAX_POOL_2D", x, (3, 3), (1, 1), "SAME"),
        lambda: x,
    ]
    parts = [first, *(g.choice(*others)() for _ in range(g.int(1, 2)))]
    return g.concat([parts[i] for i in g.permutation(len(parts))], 3)


@block(1)
def join(g, x):
    axis = g.int(1, 3)

    def fits(shape):
        return all(a == b for i, (a, b) in enumerate(zip(shape, x.shape)) if i != axis)

    return g.concat([x, _earlier(g, x, fits) or x], axis) if _may_grow(g, x, 2) else None


@block(1)
def crop(g, x):
    begin = [0, *(g.int(0, n // 3) for n in x.shape[1:])]
    size = [g.int((n - b + 1) // 2, n - b) for n, b in zip(x.shape[1:], begin[1:])]
    shape = [x.shape[0], *size]
    if g.chance():
        g.batch_is_pinned = True  # Upstream keeps this node's stored shape, and overruns it.
        return g.moved("SLICE", [x, g.ints32(begin), g.ints32([-1, *size])], shape)
    end = [0, *(b + n for b, n in zip(begin[1:], size))]
    bounds = map(g.ints32, (begin, end, [1] * 4))
    return g.moved("STRIDED_SLICE", [x, *bounds], shape, end_mask=1)


@block(1)
def gated_halves(g, x):
    if x.shape[3] % 2:
        return None
    halves = [g.like(x, [*x.shape[:3], x.shape[3] // 2]) for _ in range(2)]
    g.op("SPLIT", [g.ints32(3), x], halves, num_splits=2)
    g.rms |= dict.fromkeys(halves, g.rms[x])
    return g.binary("MUL", halves[0], g.squashed("LOGISTIC", halves[1]))


@block(2)
def reshaped(g, x):
    """Views of one buffer, with an operator between them that could work in place."""
    _, height, width, channels = x.shape
    view = g.reshape(x, g.choice([height * width, channels], [height, width * channels]))
    if g.chance(0.7):
        view = activation(g, view)
    extents = g.choice(x.shape[1:], x.shape[1:], [width, height, channels])
    back = g.reshape(view, extents)
    return g.binary("ADD", back, x) if extents == x.shape[1:] and g.chance() else back


@block(3)
def channels_first(g, x):
    """What converters from PyTorch leave: layout-neutral operators between transposes."""
    start = y = g.transpose(x, TO_NCHW)
    for _ in range(g.int(0, 3)):
        step = g.int(0, 5)
        if step == 0:
            y = activation(g, y)
        elif step == 1:
            y = g.pad(y, [[0, 0], [0, 0], g.ints(2, 0, 2), g.ints(2, 0, 2)])
        elif step == 2:
            constant = g.factor(
                y, g.choice([], [y.shape[1], 1, 1], [1, y.shape[1], 1, 1], y.shape[3:])
            )
            y = g.binary(g.choice("ADD", "MUL"), y, constant)
        elif step == 3:
            y = g.binary("MUL", y, g.squashed("LOGISTIC", g.mean(y, [2, 3])))
        elif step == 4 and y.shape[2:] == start.shape[2:] and _may_grow(g, y, 2):
            y = g.concat([y, start], 1)
        else:
            inner = g.conv(g.transpose(y, TO_NHWC), _pair(g, 1, 1, 3), channels=y.shape[1])
            y = g.binary("ADD", y, g.transpose(inner, TO_NCHW))
    return g.transpose(y, TO_NHWC)


@block(1)
def transpose(g, x):
    order = [0, *(axis + 1 for axis in g.permutation(3))]
    return g.transpose(x, order)


@block(2)
def dilated_by_batches(g, x):
    """How converters spell a dilated convolution, at times with crops that make it none."""
    rates, size = _pair(g, 2, 2, 3, 4), _pair(g, 3, 3, 5)
    batch, *extents, _ = x.shape
    spare = [-n % rate for n, rate in zip(extents, rates)]
    reach = [rate * (taps // 2) for rate, taps in zip(rates, size)]
    pads = [[r, r + s] for r, s in zip(reach, spare)]
    crops = [[0, s] if g.chance(0.9) else [s, 0] for s in spare]
    small = [(n + sum(p)) // rate for n, p, rate in zip(extents, pads, rates)]
    shape = [batch * math.prod(rates), *small, x.shape[3]]
    y = g.moved("SPACE_TO_BATCH_ND", [x, g.ints32(rates), g.ints32(pads)], shape)
    y = g.choice(g.conv, g.depthwise)(y, size, padding="VALID")
    shape = [batch, *extents, y.shape[3]]
    y = g.moved("BATCH_TO_SPACE_ND", [y, g.ints32(rates), g.ints32(crops)], shape)
    return with_constant(g, y) if g.chance() else y


@block(1)
def shuffle_pixels(g, x):
    batch, height, width, channels = x.shape
    if channels % 4 == 0:
        shape = [batch, 2 * height, 2 * width, channels // 4]
        return g.moved("DEPTH_TO_SPACE", [x], shape, block_size=2)
    if height % 2 or width % 2:
        return None
    shape = [batch, height // 2, width // 2, 4 * channels]
    return g.moved("SPACE_TO_DEPTH", [x], shape, block_size=2)


@block(2)
def requantize(g, x):
    """Floats may lie between quantized tensors only where no rounding can move a step."""
    if x.q is None:
        return None
    dtype = kind(x) if g.chance(0.7) else g.choice("qint8", "quint8")
    return g.convert(g.convert(x, "float32") if g.chance(0.3) else x, dtype)


def classifier(g, x):
    """Ends a network in class scores."""
    if g.chance() and math.prod(x.shape[1:]) < 3000:
        features = g.reshape(x, [math.prod(x.shape[1:])])
    else:
        features = g.mean(x, [1, 2], keep_dims=False)
    scores = g.dense(features)
    return g.squashed("SOFTMAX", scores, beta=1.0) if g.chance(0.3) else scores


def detector(g, x):
    """Ends a network in rows of boxes, gathered from two scales."""
    heads = [g.conv(x, channels=4 * g.int(1, 3), activation="NONE")]
    coarse = _earlier(g, x, lambda _: True) or x
    heads.append(g.conv(coarse, stride=(2, 2), channels=4, activation="NONE", q=heads[0].q))
    return g.concat([g.reshape(head, [math.prod(head.shape[1:]) // 4, 4]) for head in heads], 1)
