"""Layers over NHWC tensors that work out their own shapes, weights and quantization."""

import math

import numpy as np

from . import dtypes
from .graph import Quant
from .trial import Trial


def window_output(extent, size, stride, dilation, padding):
    reach = 1 if padding == "SAME" else (size - 1) * dilation + 1
    return (extent - reach) // stride + 1


def kind(x):
    """The type of `x` as the builder names it."""
    return f"q{x.dtype}" if x.q else x.dtype


class Network(Trial):
    """Tracks each tensor's typical size, so that signals neither die out nor saturate."""

    def __init__(self, seed, work):
        super().__init__(seed, invokes=2, oracle="tf-unshared")
        # Reordered sums and Winograd may be off by 1e-4 of an output's range.
        self.tolerance, self.magnitude = 5e-5, None
        self.work = work  # About how many multiply-adds one layer may take.
        self.half_weights = self.chance(0.3)
        self.binary_scales = self.chance(0.15)  # Powers of two make ties in rounding common.
        self.batch_is_pinned = False
        self.rms = {}

    def _snapped(self, q):
        if q is None or not self.binary_scales:
            return q
        return Quant(2 ** np.round(np.log2(q.scale)), q.zero_point, q.axis)

    def quant(self, dtype, span=None):
        return self._snapped(super().quant(dtype, span))

    def _add_odd_channels(self, weights):
        """As in trained models: dead channels, whose biases are huge, and very coarse ones."""
        channels = np.moveaxis(weights.data, weights.q.axis, 0)
        for channel in self.ints(3, 0, len(channels) - 1):
            if self.chance(0.7):
                weights.q.scale[channel] *= 10 ** -self.uniform(2, 8)
            elif np.abs(channels[channel]).max() > 2:
                weights.q.scale[channel] *= 64
                channels[channel] = channels[channel] / 64

    def source(self, dtype, shape):
        x = self.input(dtype, shape, span=(-self.uniform(1.5, 2.5), self.uniform(1.5, 2.5)))
        self.rms[x] = 1.2
        return x

    def ints32(self, values):
        return self.const("int32", data=values)

    def parameter(self, tensor):
        """A constant as it is or, in some float models, stored as float16."""
        if tensor.dtype != "float32" or not self.half_weights:
            return tensor
        stored = self.const("float16", data=tensor.data)
        return self.op("DEQUANTIZE", [stored], self.result("float32", tensor.shape))

    def moved(self, name, inputs, shape, **options):
        """A layer that keeps the type, quantization and size of input 0."""
        y = self.op(name, inputs, self.like(inputs[0], shape), **options)
        self.rms[y] = self.rms[inputs[0]]
        return y

    def computed(self, name, inputs, dtype, shape, rms, q=None, **options):
        """A layer whose result has its own quantization."""
        low, high = -rms * self.uniform(2, 4), rms * self.uniform(2, 4)
        if options.get("activation") in ("RELU", "RELU6") and self.chance(0.7):
            low = 0
        y = self.op(name, inputs, self.result(dtype, shape, q=q, span=(low, high)), **options)
        self.rms[y] = rms
        return y

    def channels(self, cost):
        """A channel count, given the multiply-adds that each channel costs."""
        most = max(1, min(104, self.work // max(cost, 1)))
        round_count = 8 * self.int(1, most // 8) if most >= 8 else most
        return self.choice(self.int(1, min(most, 8)), self.int(1, most), round_count, round_count)

    def _filter(self, x, shape, axis, depth, optional_bias=False):
        per_channel = axis if self.chance(0.8) else None
        weights = self.weights(kind(x), shape, axis=per_channel, depth=depth * self.rms[x] ** 2)
        weights.q = self._snapped(weights.q)
        if weights.q and np.ndim(weights.q.scale) and self.chance(0.2):
            self._add_odd_channels(weights)
        if optional_bias and self.chance(0.3):
            return [self.parameter(weights)]
        return [self.parameter(weights), self.parameter(self.bias(x, weights, shape[axis]))]

    def _window(self, x, size, stride, dilation, padding):
        """The output's height and width, and the options. Pads when the window would not fit."""
        axes = list(zip(x.shape[1:3], size, stride, dilation))
        if any(window_output(*axis, padding) < 1 for axis in axes):
            padding = "SAME"
        options = {"padding": padding, "stride_h": stride[0], "stride_w": stride[1]}
        if dilation != (1, 1):
            options |= {"dilation_h_factor": dilation[0], "dilation_w_factor": dilation[1]}
        return [window_output(*axis, padding) for axis in axes], options

    def conv(
        self, x, size=(1, 1), stride=(1, 1), dilation=(1, 1), padding="SAME", *, groups=1, **kw
    ):
        extents, options = self._window(x, size, stride, dilation, padding)
        depth = math.prod(size) * x.shape[3] // groups
        cost = x.shape[0] * math.prod(extents) * max(depth, 16) * groups
        count = kw.pop("channels", None) or self.channels(cost) * groups
        operands = self._filter(x, [count, *size, x.shape[3] // groups], 0, depth)
        options |= {"activation": self.activation(), **kw}
        shape = [x.shape[0], *extents, count]
        return self.computed("CONV_2D", [x, *operands], kind(x), shape, 1, **options)

    def depthwise(self, x, size, stride=(1, 1), dilation=(1, 1), padding="SAME", *, times=1, **kw):
        extents, options = self._window(x, size, stride, dilation, padding)
        count = x.shape[3] * times
        depth = math.prod(map(min, size, x.shape[1:3]))
        operands = self._filter(x, [1, *size, count], 3, depth)
        options |= {"activation": self.activation(), "depth_multiplier": times, **kw}
        shape = [x.shape[0], *extents, count]
        return self.computed("DEPTHWISE_CONV_2D", [x, *operands], kind(x), shape, 1, **options)

    def transposed_conv(self, x, size, stride, padding):
        extents = [
            extent * step if padding == "SAME" else (extent - 1) * step + taps
            for extent, taps, step in zip(x.shape[1:3], size, stride)
        ]
        count = self.channels(math.prod(x.shape) * math.prod(size) * 2)
        shape = [x.shape[0], *extents, count]
        depth = x.shape[3] * max(1, math.prod(size) / math.prod(stride))
        weights, *bias = self._filter(x, [count, *size, x.shape[3]], 0, depth, optional_bias=True)
        self.batch_is_pinned = True
        options = {"padding": padding, "stride_h": stride[0], "stride_w": stride[1]}
        operands = [self.ints32(shape), weights, x, *bias]
        return self.computed(
            "TRANSPOSE_CONV", operands, kind(x), shape, 1, activation=self.activation(), **options
        )

    def dense(self, x, units=None):
        """FULLY_CONNECTED over the last axis."""
        units = units or self.channels(math.prod(x.shape))
        operands = self._filter(x, [units, x.shape[-1]], 0, x.shape[-1], optional_bias=True)
        options = {"activation": self.activation(), "keep_num_dims": len(x.shape) > 2}
        shape = [*x.shape[:-1], units]
        return self.computed(
            "FULLY_CONNECTED", [x, *operands, None][:3], kind(x), shape, 1, **options
        )

    def pool(self, name, x, size, stride, padding):
        extents, options = self._window(x, size, stride, (1, 1), padding)
        options |= {"filter_height": size[0], "filter_width": size[1]}
        activation = self.activation() if self.chance(0.2) else "NONE"
        shape = [x.shape[0], *extents, x.shape[3]]
        return self.moved(name, [x], shape, activation=activation, **options)

    def pad(self, x, amounts, name="PAD", extra=(), **options):
        shape = np.add(x.shape, np.sum(amounts, axis=1))
        return self.moved(name, [x, self.ints32(amounts), *extra], shape, **options)

    def binary(self, name, a, b, activation=None):
        sizes = self.rms[a], self.rms[b]
        rms = math.prod(sizes) if name == "MUL" else math.hypot(*sizes)
        activation = activation or (self.activation() if self.chance() else "NONE")
        shape = np.broadcast_shapes(a.shape, b.shape)
        return self.computed(name, [a, b], kind(a), shape, rms, activation=activation)

    def factor(self, x, shape):
        """A constant to combine with `x`."""
        constant = self.parameter(self.const(kind(x), shape, span=(-1.8, 2.2)))
        self.rms[constant] = 1.2
        return constant

    def squashed(self, name, x, **options):
        """LOGISTIC, SOFTMAX or TANH, whose output quantization is prescribed."""
        q = None
        if x.q:
            least, _ = dtypes.limits(x.dtype)
            q = Quant(1 / 128, least + 128) if name == "TANH" else Quant(1 / 256, least)
        return self.computed(name, [x], kind(x), x.shape, 0.6, q, **options)

    def mean(self, x, axes, keep_dims=True):
        shape = [1 if a in axes else n for a, n in enumerate(x.shape) if keep_dims or a not in axes]
        q = x.q if self.chance(0.3) else None
        operands = [x, self.ints32(axes)]
        return self.computed("MEAN", operands, kind(x), shape, self.rms[x], q, keep_dims=keep_dims)

    def resize(self, x, extents):
        name = self.choice("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
        options = self.choice({}, {"align_corners": True}, {"half_pixel_centers": True})
        shape = [x.shape[0], *extents, x.shape[3]]
        return self.moved(name, [x, self.ints32(extents)], shape, **options)

    def reshape(self, x, extents):
        """Gives each item of the batch the shape `extents`."""
        return self.moved("RESHAPE", [x, self.ints32([-1, *extents])], [x.shape[0], *extents])

    def transpose(self, x, order):
        return self.moved("TRANSPOSE", [x, self.ints32(order)], [x.shape[axis] for axis in order])

    def convert(self, x, dtype, q=None):
        name = "DEQUANTIZE" if dtype == "float32" else "QUANTIZE"
        return self.computed(name, [x], dtype, x.shape, self.rms[x], q)

    def concat(self, parts, axis):
        first = parts[0]
        if first.dtype == "int8":  # Only uint8 parts may differ in quantization.
            parts = [p if p.q == first.q else self.convert(p, "qint8", first.q) for p in parts]
        shape = list(first.shape)
        shape[axis] = sum(part.shape[axis] for part in parts)
        return self.moved("CONCATENATION", parts, shape, axis=axis)
