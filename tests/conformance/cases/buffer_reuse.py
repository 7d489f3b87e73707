"""Views and operators that can work in place must never change a tensor that is still in use."""

from conformance import case

SHAPES = [[24], [4, 6], [2, 3, 4], [1, 24]]


def view(g, x, shape):
    return g.op("RESHAPE", [x, g.const("int32", data=shape)], g.like(x, shape))


@case(seeds=1)
def view_of_an_in_place_result(g):
    """Upstream's second ADD overwrites `twice`."""
    x = g.input("float32", data=[1, 2, 3, 4])
    twice = g.op("ADD", [x, g.op("ABS", [x], g.like(x, [4]))], g.like(x, [4]))
    thrice = g.op("ADD", [view(g, twice, [4]), x], g.like(x, [4]))
    g.outputs = [g.op("NEG", [each], g.like(x, [4])) for each in (twice, thrice)]
    g.expect([-2, -4, -6, -8], [-3, -6, -9, -12])


@case(dtype=["float32", "qint8"], seeds=60, invokes=2, oracle="tf-unshared")
def tangle(g, dtype):
    q = g.quant(dtype)
    tensors = [g.input(dtype, SHAPES[0], q=q), g.operand(dtype, SHAPES[0], q=q)]
    for _ in range(g.int(4, 14)):
        x = g.choice(*tensors[-3:]) if g.chance(0.7) else g.choice(*tensors)
        if g.chance(0.35):
            y = view(g, x, g.choice(*SHAPES))
        elif g.chance(0.3):
            y = g.op(g.choice("RELU6", "HARD_SWISH", "ABS"), [x], g.like(x, x.shape))
        else:
            other = g.choice(*tensors)
            pair = [x, other if other.shape == x.shape else view(g, other, x.shape)]
            op = g.choice("ADD", "SUB", "MAXIMUM")
            y = g.op(op, pair if g.chance() else pair[::-1], g.like(x, x.shape))
        tensors.append(y)
    g.outputs = [y for y in tensors[2:] if y in g.unread() or g.chance(0.1)]
