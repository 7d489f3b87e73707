"""RNNs, LSTMs and SVDF. Each model runs several times, so that its state takes part."""

from functools import partial

import numpy as np

from conformance import Quant, case

WEIGHTS = ["float32", "qint8"]
ONE_WAY = "UNIDIRECTIONAL_SEQUENCE_LSTM"
BOTH_WAYS = "BIDIRECTIONAL_SEQUENCE_LSTM"


def matrix(g, dtype, rows, columns):
    return g.weights(dtype, [rows, columns], depth=columns)


def float_options(g):
    activation = g.choice("TANH", "TANH", "RELU", "RELU6", "RELU_N1_TO_1")
    return {"activation": activation, "asymmetric_quantize_inputs": g.chance()}


def clips(g):
    return {"cell_clip": g.choice(0, 0.4, 10), "proj_clip": g.choice(0, 0.1)}


def sequence(g, batch, time_major):
    """The leading extents of an input."""
    steps = g.int(1, 4)
    return [steps, batch] if time_major else [batch, steps]


def aux_input(g, x, form):
    """As deep as `x`, since upstream steps through both by the depth of the first."""
    return None if form == "plain" else g.input("float32", x.shape)


def rnn_cell(g, weights, batch, depth):
    units = g.int(1, 9)
    matrices = [matrix(g, weights, units, depth), matrix(g, weights, units, units)]
    return [*matrices, g.const("float32", [units]), g.variable("float32", [batch, units])]


@case(weights=WEIGHTS, invokes=3)
def rnn(g, weights):
    batch, depth = g.int(1, 3), g.int(1, 20)
    x = g.input("float32", [batch, depth])
    g.op("RNN", [x, *rnn_cell(g, weights, batch, depth)], **float_options(g))


@case(weights=WEIGHTS, time_major=[False, True], invokes=2)
def sequence_rnn(g, weights, time_major):
    batch, depth = g.int(1, 3), g.int(1, 20)
    x = g.input("float32", [*sequence(g, batch, time_major), depth])
    operands = [x, *rnn_cell(g, weights, batch, depth)]
    g.op("UNIDIRECTIONAL_SEQUENCE_RNN", operands, time_major=time_major, **float_options(g))


@case(form=["plain", "linked", "parallel"], invokes=2)
def bidirectional_rnn(g, form):
    batch, depth, merge = g.int(1, 3), g.int(1, 9), g.chance()
    time_major = form == "parallel" or g.chance()  # Otherwise upstream reads the wrong input.
    x = g.input("float32", [*sequence(g, batch, time_major), depth])
    cells = [rnn_cell(g, "float32", batch, depth) for _ in range(2)]
    aux_weights = [
        matrix(g, "float32", *cell[0].shape) if form == "linked" else None for cell in cells
    ]
    operands = [x, *cells[0], *cells[1], aux_input(g, x, form), *aux_weights]
    outputs = [g.like(x) for _ in range(1 if merge else 2)]
    options = {"time_major": time_major, "merge_outputs": merge, **float_options(g)}
    g.op("BIDIRECTIONAL_SEQUENCE_RNN", operands, outputs, **options)


@case(weights=WEIGHTS, time_major=[False, True], invokes=2)
def bidirectional_rnn_is_two_rnns(g, weights, time_major):
    """Also where upstream is wrong: with two inputs, and with dynamic-range weights."""
    batch = g.int(1, 3)
    leading = sequence(g, batch, time_major)
    x, other = (g.input("float32", [*leading, g.int(1, 9)]) for _ in range(2))
    cells = [rnn_cell(g, weights, batch, each.shape[-1]) for each in (x, other)]
    options = {"time_major": time_major, **float_options(g)}
    operands = [x, *cells[0], *cells[1], other, None, None]
    both = g.op("BIDIRECTIONAL_SEQUENCE_RNN", operands, [g.like(x), g.like(x)], **options)

    def one_way(source, cell):
        operands = [source, *cell[:3], g.variable("float32", cell[3].shape)]
        return g.op("UNIDIRECTIONAL_SEQUENCE_RNN", operands, **options)

    def reverse(source):
        return g.op("REVERSE_V2", [source, g.const("int32", data=[0 if time_major else 1])])

    g.outputs = [*both, one_way(x, cells[0]), reverse(one_way(reverse(other), cells[1]))]
    g.verify(lambda *outputs: all(map(np.array_equal, outputs[:2], outputs[2:])))


class Lstm:
    """The operands of one direction. Features that are not given are drawn."""

    def __init__(self, g, weights, batch, depth, **features):
        self.g = g
        for name in ("input_gate", "peephole", "projection", "norm"):
            setattr(self, name, features.get(name, g.chance()))
        self.units = features.get("units", g.int(3, 9))
        self.width = features.get("width", g.int(1, 9)) if self.projection else self.units
        self.batch = batch
        self.matrices = self.per_gate(lambda: matrix(g, weights, self.units, depth))
        self.recurrent = self.per_gate(lambda: matrix(g, weights, self.units, self.width))
        self.projector = matrix(g, weights, self.width, self.units) if self.projection else None

    def per_gate(self, make, present=True):
        return [make() if present and (gate or self.input_gate) else None for gate in range(4)]

    def peepholes(self, dtype):
        gates = self.per_gate(lambda: self.g.weights(dtype, [self.units], depth=4), self.peephole)
        return [*gates[:2], gates[3]]

    def float_weights(self):
        g, dtype = self.g, self.matrices[1].dtype
        peepholes = self.peepholes(dtype if dtype == "float32" else "qint8")
        biases = self.per_gate(lambda: g.const("float32", [self.units], low=-1, high=1))
        bias = g.const("float32", [self.width]) if self.projection and g.chance() else None
        return [*self.matrices, *self.recurrent, *peepholes, *biases, self.projector, bias]

    def float_states(self):
        return [self.g.variable("float32", [self.batch, n]) for n in (self.width, self.units)]

    def float_operands(self):
        norms = self.per_gate(lambda: self.g.const("float32", [self.units]), self.norm)
        return [*self.float_weights(), *self.float_states(), *(norms if self.norm else [])]

    def integer_operands(self, state_q, cell_exponent):
        g = self.g
        norm_q = Quant(g.uniform(0.5, 1.5) / 32767)
        norms = self.per_gate(lambda: g.const("int16", [self.units], q=norm_q), self.norm)
        bound = 2**24 if self.norm else 3000
        biases = self.per_gate(lambda: g.const("int32", [self.units], low=-bound, high=bound))
        bias = g.const("int32", [self.width]) if self.projection else None
        weights = [*self.matrices, *self.recurrent, *self.peepholes("qint16"), *biases]
        states = [
            g.variable("int8", [self.batch, self.width], q=state_q),
            g.variable("int16", [self.batch, self.units], q=Quant(2.0**cell_exponent)),
        ]
        return [*weights, self.projector, bias, *states, *norms]


def lstm_input(g, op, dtype, batch, depth):
    """The input, and the options that describe it."""
    if op == "LSTM":
        return g.input(dtype, [batch, depth]), {}
    time_major = g.chance()
    return g.input(dtype, [*sequence(g, batch, time_major), depth]), {"time_major": time_major}


@case(op=["LSTM", ONE_WAY], weights=WEIGHTS, seeds=12, invokes=3)
def lstm(g, op, weights):
    batch, depth = g.int(1, 3), g.int(1, 20)
    x, options = lstm_input(g, op, "float32", batch, depth)
    cell = Lstm(g, weights, batch, depth)
    g.op(op, [x, *cell.float_operands()], **options, **float_options(g), **clips(g))
    g.magnitude = 5


@case(weights=WEIGHTS, invokes=2)
def diagonal_lstm(g, weights):
    x, options = lstm_input(g, ONE_WAY, "float32", 2, 5)
    cell = Lstm(g, weights, 2, 5, projection=False, input_gate=True)
    cell.recurrent = cell.per_gate(lambda: g.const("float32", [cell.units]))
    options |= {"activation": "TANH", "diagonal_recurrent_tensors": True}
    g.op(ONE_WAY, [x, *cell.float_operands()], **options)


def bidirectional_lstm_of(g, x, cells, aux=None, aux_weights=(None,) * 8, **options):
    weights = [each for cell in cells for each in cell.float_weights()]
    states = [each for cell in cells for each in cell.float_states()]
    outputs = [g.like(x) for _ in range(1 if options["merge_outputs"] else 2)]
    return g.op(BOTH_WAYS, [x, *weights, *states, aux, *aux_weights], outputs, **options)


@case(weights=WEIGHTS, form=["plain", "linked", "parallel"], invokes=2)
def bidirectional_lstm(g, weights, form):
    time_major, merge, depth = g.chance(), g.chance(), g.int(1, 9)
    batch = 1 if merge and not time_major else g.int(1, 3)  # See merged_batches_keep_their_state.
    x = g.input("float32", [*sequence(g, batch, time_major), depth])
    # Upstream needs the two directions to be alike.
    features = {"input_gate": g.chance(), "projection": g.chance()}
    features |= {"units": g.int(3, 9), "width": g.int(1, 9)}
    cells = [Lstm(g, weights, batch, depth, **features) for _ in range(2)]
    make = partial(matrix, g, weights, features["units"], depth)
    aux_weights = [each for cell in cells for each in cell.per_gate(make, form == "linked")]
    options = {"time_major": time_major, "merge_outputs": merge, **float_options(g), **clips(g)}
    bidirectional_lstm_of(g, x, cells, aux_input(g, x, form), aux_weights, **options)
    g.magnitude = 5


@case(seeds=1, invokes=2)
def merged_batches_keep_their_state(g):  # Upstream finds it by the width of the merged output.
    x = g.input("float32", data=np.tile(g.values("float32", [1, 3, 4]), [3, 1, 1]))
    cells = [Lstm(g, "float32", 3, 4) for _ in range(2)]
    bidirectional_lstm_of(g, x, cells, time_major=False, merge_outputs=True, activation="TANH")
    g.verify(lambda output: output.any() and (output == output[0]).all())


def integer_lstm_of(g, op, x, cell, **options):
    hidden_q = g.quant("qint8", (-g.uniform(0.5, 1), g.uniform(0.5, 1)))
    state_q = g.quant("qint8", (-0.6, 0.9)) if cell.projection else hidden_q
    sums = [g.result("int16", q=Quant(g.uniform(4, 8) / 32767)) for _ in range(4)]
    operands = [x, *cell.integer_operands(state_q, g.int(-15, -9))]
    intermediates = [*sums, g.result("int8", q=hidden_q)]
    output = g.result("int8", q=state_q)
    g.op(op, operands, output, intermediates=intermediates, activation="TANH", **options)
    return operands


@case(op=["LSTM", ONE_WAY], seeds=16, invokes=3)
def integer_lstm(g, op):
    batch, depth, units, peephole = g.int(1, 3), g.int(1, 20), g.int(3, 20), g.chance()
    x, options = lstm_input(g, op, "qint8", batch, depth)
    width = units if peephole else g.int(1, 9)  # Upstream applies one peephole per output.
    cell = Lstm(g, "qint8", batch, depth, units=units, width=width, peephole=peephole)
    integer_lstm_of(g, op, x, cell, **options, **clips(g))


def real_lstm(operands, biases, activation):
    """One sequence through an LSTM with all four gates and no normalization or clipping."""
    peepholes = {0: operands[9], 1: operands[10], 3: operands[11]}
    projection = operands[16]

    def total(gate, step, output, cell):
        peep = peepholes[gate].real * cell if peepholes.get(gate) else 0
        products = operands[1 + gate].real @ step + operands[5 + gate].real @ output
        return products + peep + biases[gate]

    def opened(*arguments):
        return 1 / (1 + np.exp(-total(*arguments)))

    outputs, cell = [np.zeros(operands[18].shape[1])], np.zeros(operands[19].shape[1])
    for step in operands[0].real[0]:
        old = step, outputs[-1], cell
        cell = opened(1, *old) * cell + opened(0, *old) * activation(total(2, *old))
        hidden = opened(3, step, outputs[-1], cell) * activation(cell)
        outputs.append(projection.real @ hidden + biases[4] if projection else hidden)
    return [outputs[1:]]


@case(seeds=2)
def lstm_without_activation(g):  # Upstream reads stale scratch memory.
    lstm = Lstm(g, "float32", 1, 4, input_gate=True, norm=False, projection=False)
    operands = [g.input("float32", [1, 3, 4]), *lstm.float_operands()]
    g.op(ONE_WAY, operands)
    g.expect(real_lstm(operands, [each.real for each in operands[12:16]], lambda x: x))


@case(projection=[False, True], seeds=3)
def integer_lstm_tracks_real_arithmetic(g, projection):
    """With a zero point for the hidden values, and more peepholes than outputs."""
    x = g.input("qint8", [1, 3, 4], span=(-1, 1))
    features = {"input_gate": True, "norm": False, "projection": projection, "peephole": True}
    lstm = Lstm(g, "qint8", 1, 4, units=6, width=2, **features)
    operands = integer_lstm_of(g, ONE_WAY, x, lstm)
    hidden = g.nodes[0].intermediates[4].q
    hidden.scale, hidden.zero_point, operands[19].q = 1 / 100, 25, Quant(2.0**-12)
    biases = [operands[12 + i].data * operands[1 + i].q.scale * x.q.scale for i in range(4)]
    if projection:
        biases.append(operands[17].data * lstm.projector.q.scale * hidden.scale)
    g.steps = 2
    g.expect(operands[18].quantize(real_lstm(operands, biases, np.tanh)))


def narrow_lstm_of(g, x, cell, **options):
    intermediates = []
    for _ in range(4):
        intermediates.append(g.result("int16", q=Quant(g.uniform(6, 8) / 32767)))
        intermediates += [g.result("qint8"), g.result("qint8")]
    state_q = g.quant("qint8", (-0.6, 0.9))
    operands = [x, *cell.integer_operands(state_q, -15)]
    output = g.result("int8", q=state_q)
    return g.op("LSTM", operands, output, intermediates=intermediates, activation="TANH", **options)


NARROW = {"input_gate": False, "peephole": False, "projection": True, "norm": True}


@case(invokes=3)
def narrow_lstm(g):
    batch, depth = g.int(1, 3), g.int(1, 20)
    cell = Lstm(g, "qint8", batch, depth, **NARROW)
    cell.recurrent[3].data[:] = 0  # Upstream scales this product by a word past its table.
    narrow_lstm_of(g, g.input("qint8", [batch, depth]), cell, **clips(g))
    intermediates = g.nodes[0].intermediates
    intermediates[11].q.zero_point = intermediates[7].q.zero_point


def basic_lstm_of(g, dtype, state):
    batch, depth, units = g.int(1, 3), g.int(1, 9), g.int(1, 9)
    shape = [4 * units, depth + units]
    if dtype == "float32":
        wide, q, cell_q, sums_q = dtype, None, None, None
        w = matrix(g, dtype, *shape)
    else:
        wide, q, cell_q, sums_q = "int16", Quant(1 / 128, 128), Quant(2**-11), Quant(2**-12)
        # Upstream breaks the ties of a right shift otherwise, and these scales need none.
        w = g.const(dtype, shape, low=80, high=180, q=Quant(g.uniform(0.016, 0.03), 130))
    x = g.input(dtype, [batch, depth], q=q)
    old = [state(dtype, [batch, units], q=q), state(wide, [batch, units], q=cell_q)]
    outputs = [*map(g.like, old), g.like(x), g.result(wide, q=sums_q)]
    operands = [x, old[0], w, g.bias(x, w, 4 * units), old[1]]
    g.op("LSTM", operands, outputs, kernel_type="BASIC", activation="TANH")


@case(dtype=["float32", "quint8"], invokes=2)
def basic_lstm(g, dtype):
    basic_lstm_of(g, dtype, g.input)


@case(seeds=2, invokes=3)
def basic_lstm_carries_variables(g):
    basic_lstm_of(g, "float32", g.variable)


def svdf_extents(g):
    rank, units = g.int(1, 3), g.int(1, 6)
    return g.int(1, 3), g.int(1, 20), rank, units, rank * units, g.int(1, 5)


@case(weights=WEIGHTS, invokes=6)
def svdf(g, weights):
    batch, depth, rank, units, filters, memory = svdf_extents(g)
    operands = [
        g.input("float32", [batch, depth]),
        matrix(g, weights, filters, depth),
        matrix(g, weights, filters, memory),
        g.const("float32", [units]) if g.chance() else None,
        g.variable("float32", [batch, filters * memory]),
    ]
    g.op("SVDF", operands, rank=rank, **float_options(g))


@case(invokes=6)
def integer_svdf(g):
    batch, depth, rank, units, filters, memory = svdf_extents(g)
    state = g.variable("qint16", [batch, filters * memory], span=(-60, 60))
    time = matrix(g, "qint16", filters, memory)
    bias = g.bias(state, time, units, "int32") if g.chance() else None
    x = g.input("qint8", [batch, depth])
    operands = [x, matrix(g, "qint8", filters, depth), time, bias, state]
    g.op("SVDF", operands, g.result("qint8"), rank=rank, activation="RELU")


@case(seeds=1)
def svdf_with_int8_state(g):  # Only TFLite Micro has it.
    x = g.input("int8", runs=[[[3]], [[100]], [[-4]]], q=Quant(1.0))
    weights = [g.const("int8", data=values, q=Quant(1.0)) for values in ([[2]], [[-1, 1]])]
    state = g.variable("int8", [1, 2], q=Quant(1.0, 27))
    g.op("SVDF", [x, *weights, None, state], rank=1)
    for difference in (6, 100 - 6, -8 - 100):
        g.expect([[difference]])


# The input to replace, what replaces it, and the message.
BAD_LSTMS = {
    "no forget gate": (2, None, "input 2"),
    "half an input gate": (1, None, "no input weights"),
    "one peephole": (9, ("const", "float32", [4]), "lacks the peephole"),
    "short bias": (13, ("const", "float32", [3]), r"the bias \(input 13\)"),
    "integer bias": (13, ("const", "int32", [4]), "must be float32"),
    "lone bias": (17, ("const", "float32", [4]), "but no projection"),
    "small state": (18, ("variable", "float32", [1, 4]), "a batch of 2 needs"),
    "constant state": (19, ("const", "float32", [2, 4]), "must be a variable"),
}


@case(fault=list(BAD_LSTMS), seeds=1)
def bad_lstm(g, fault):
    position, tensor, message = BAD_LSTMS[fault]
    features = {"input_gate": True, "peephole": False, "projection": False, "units": 4}
    operands = [g.input("float32", [2, 3]), *Lstm(g, "float32", 2, 3, **features).float_operands()]
    operands[position] = tensor and getattr(g, tensor[0])(*tensor[1:])
    g.op("LSTM", operands, activation="TANH")
    g.rejects(message)


@case(seeds=1)
def integer_cell_needs_a_power_of_two(g):
    operands = integer_lstm_of(g, "LSTM", g.input("qint8", [1, 2]), Lstm(g, "qint8", 1, 2))
    operands[19].q = Quant(0.001)
    g.rejects("must be a power of two")


@case(seeds=1)
def rnn_weights_must_fit(g):
    g.op("RNN", [g.input("float32", [1, 3]), *rnn_cell(g, "float32", 1, 4)])
    g.rejects("the weights must have shape")


@case(rank=[0, 2], seeds=1)
def svdf_rank_must_divide(g, rank):
    operands = [g.input("float32", [1, 2]), *(g.const("float32", [3, 2]) for _ in range(2))]
    g.op("SVDF", [*operands, None, g.variable("float32", [1, 6])], rank=rank)
    g.rejects("the rank")
