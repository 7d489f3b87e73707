"""Fourier transforms, audio features and TensorFlow Lite Micro's Signal operators."""

import platform

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from conformance import case
from conformance.moves import constant, reject

needs_micro = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="tflite-micro has only x86-64 wheels"
)


@case(seeds=12, oracle="tf-builtin")
def rfft2d(g):
    lengths = [2 ** g.int(0, 4), 2 ** g.int(1, 7)]
    shape = g.shape((0, 2), high=3) + [g.choice(n, g.int(1, n + 3)) for n in lengths]
    g.op(
        "RFFT2D",
        [g.input("float32", shape), g.operand("int32", data=lengths)],
        g.result("complex64"),
    )


def smooth_lengths(g):
    return [g.choice(1, 2, 3, 5, 8, 12, 15), g.choice(1, 2, 6, 10, 16, 60, 400)]


@case(seeds=12)
def rfft2d_of_other_lengths(g):  # Upstream takes only powers of two.
    x, lengths = g.input("float32", [2, g.int(1, 16), g.int(1, 70)]), smooth_lengths(g)
    g.op("RFFT2D", [x, constant(g, lengths)], g.result("complex64"))
    g.expect(np.fft.rfft2(x.data.astype(float), lengths))


@case(seeds=12)
def irfft2d(g):
    x, lengths = g.input("complex64", [2, g.int(1, 16), g.int(1, 40)]), smooth_lengths(g)
    g.op("IRFFT2D", [x, constant(g, lengths)], g.result("float32"))
    g.expect(np.fft.irfft2(x.data.astype(complex), lengths))


@case(squared=[False, True], seeds=6)
def audio_spectrogram(g, squared):
    options = {"window_size": g.int(2, 130), "stride": g.int(1, 150), "magnitude_squared": squared}
    g.op("AudioSpectrogram", [g.input("float32", [g.int(100, 500), g.int(1, 2)])], custom=options)


@case(seeds=8)
def mfcc(g):
    rate, filters = g.choice(8000, 16000, 44100), g.int(2, 40)
    options = {
        "lower_frequency_limit": g.choice(0, 20, 125.5),
        "upper_frequency_limit": g.choice(3800.0, rate // 2),
        "filterbank_channel_count": filters,
        "dct_coefficient_count": g.int(1, filters),
    }
    x = g.input("float32", [g.int(1, 2), 3, g.choice(33, 257, 513)], low=0, high=100)
    g.op("Mfcc", [x, g.operand("int32", data=[rate])], custom=options)


@case(oracle="litert-builtin", seeds=8)
def hadamard_rotation(g):
    size = 2 ** g.int(0, 8)
    x = g.input("float32", [*g.shape((1, 2)), size * g.int(1, 3)])
    options = {"hadamard_size": size, "random_binary_vector": [1] * size}
    g.op("aeq.hadamard_rotation", [x], g.like(x, x.shape), custom=options)


def like(g, x):
    return g.like(x, x.shape)


def type_code(dtype):
    return getattr(schema.TensorType, dtype.upper())


@needs_micro
@case(oracle="micro")
def window(g):
    x = g.input("int16", g.shape((1, 3), high=20))
    g.op(
        "SignalWindow",
        [x, g.const("int16", x.shape[-1:])],
        like(g, x),
        custom={"shift": g.int(12, 16)},
    )


@needs_micro
@case(peak=[0, 1, 255, 256, 16383, 32767], oracle="micro", seeds=2)
def fft_auto_scale(g, peak):
    x = g.input("int16", [50], low=-peak, high=peak)
    g.op("SignalFftAutoScale", [x], [like(g, x), g.result("int32")])


@case(seeds=1)
def fft_auto_scale_of_the_lowest_sample(g):  # Upstream's peak overflows, and then the samples do.
    x = g.input("int16", data=[-32768, 1])
    g.op("SignalFftAutoScale", [x], [like(g, x), g.result("int32")])
    g.expect([-32768, 1], 0)


@needs_micro
@case(
    op=["SignalRfft", "SignalIrfft"],
    dtype=["int16", "int32", "float32"],
    length=[4, 8, 12, 24, 60, 64, 400, 480, 512, 2048],
    oracle="micro",
    seeds=2,
)
def real_ffts(g, op, dtype, length):
    peak = {"int16": 32767, "int32": 2**29, "float32": 1}[dtype]
    widths = (
        (g.int(length // 2, length), length + 2) if op == "SignalRfft" else (length + 2, length)
    )
    frames = g.shape((0, 2), high=2)
    x = g.input(dtype, [*frames, widths[0]], low=-peak, high=peak)
    g.op(
        op,
        [x],
        g.like(x, [*frames, widths[1]]),
        custom={"T": type_code(dtype), "fft_length": length},
    )


@needs_micro
@case(oracle="micro")
def energy(g):
    bins = g.int(1, 40)
    options = {"start_index": 0, "end_index": bins}
    g.op("SignalEnergy", [g.input("int16", [2 * bins])], g.result("uint32", [bins]), custom=options)


@case(seeds=1)
def energy_outside_the_band_is_zero(g):  # Upstream leaves it unwritten.
    x = g.input("int16", data=[1, 2, -32768, -32768, 5, 6])
    g.op("SignalEnergy", [x], g.result("uint32"), custom={"start_index": 1, "end_index": 2})
    g.expect([0, 2**31, 0])


@needs_micro
@case(oracle="micro", invokes=6, seeds=6)
def delay(g):
    x = g.input("int16", g.shape((1, 3)))
    g.op("SignalDelay", [x], like(g, x), custom={"delay_length": g.int(0, 12)})


def add_with_flag(g, op, x, shape, options):
    """Upstream leaves a result unwritten while its flag is false, so the model hides it then."""
    result, valid = g.op(op, [x], [g.like(x, shape), g.result("bool")], custom=options)
    shown = g.op("SELECT_V2", [valid, result, g.const("int16", shape)], g.like(x, shape))
    g.outputs = [shown, valid]


@needs_micro
@case(prefill=[False, True], oracle="micro", invokes=8, seeds=8)
def framer(g, prefill):
    streams, step, frames = g.shape((0, 2), high=2), g.int(1, 5), g.int(1, 3)
    size = g.int(step, 4 * step)
    x = g.input("int16", [*streams, frames * step])
    options = {"frame_size": size, "frame_step": step, "prefill": prefill}
    add_with_flag(g, "SignalFramer", x, [*streams, frames, size], options)


@case(seeds=1)
def incomplete_frames_are_zero(g):
    x = g.input("int16", runs=[[1, 2, 3, 4], [5, 6, 7, 8]])
    g.op(
        "SignalFramer",
        [x],
        [g.like(x), g.result("bool")],
        custom={"frame_size": 3, "frame_step": 2},
    )
    g.expect([[0, 0, 0], [1, 2, 3]], False)
    g.expect([[3, 4, 5], [5, 6, 7]], True)


@needs_micro
@case(oracle="micro", invokes=10, seeds=8)
def stacker(g):
    channels, left, right = g.int(1, 5), g.int(0, 3), g.int(0, 3)
    options = {
        "num_channels": channels,
        "stacker_left_context": left,
        "stacker_right_context": right,
        "stacker_step": g.int(1, left + 1 + right),
    }
    add_with_flag(
        g, "SignalStacker", g.input("int16", [channels]), [channels * (left + 1 + right)], options
    )


@needs_micro
@case(dtype=["int16", "float32"], oracle="micro", invokes=4)
def overlap_add(g, dtype):
    *streams, frames, size = shape = g.shape((2, 4), high=6)
    step = g.int(1, size)
    options = {"T": type_code(dtype), "frame_step": step}
    g.op(
        "SignalOverlapAdd",
        [g.input(dtype, shape)],
        g.result(dtype, [*streams, frames * step]),
        custom=options,
    )


def every_magnitude(g, dtype, count):
    bits = np.iinfo(dtype).bits
    runs = [
        g.values(dtype, [count], 0, 2**bits - 1) >> g.values(dtype, [count], 0, bits - 1)
        for _ in range(g.invokes)
    ]
    return g.input(dtype, runs=runs)


def add_filter_bank(g, bins, first_bins, first_weights, widths):
    tables = [g.const("int16", [60], low=0, high=4096) for _ in range(2)]
    tables += [g.const("int16", data=each) for each in (first_bins, first_weights, widths)]
    channels = len(widths) - 1
    operands = [every_magnitude(g, "uint32", bins), *tables]
    g.op(
        "SignalFilterBank",
        operands,
        g.result("uint64", [channels]),
        custom={"num_channels": channels},
    )


@needs_micro
@case(oracle="micro")
def filter_bank(g):
    bands = g.int(2, 9)
    add_filter_bank(g, 40, g.ints(bands, 0, 30), g.ints(bands, 0, 50), g.ints(bands, 0, 10))


@case(band=[(38, 0), (-1, 0), (0, 58), (0, -1)], seeds=1)
def filter_bank_band_out_of_range(g, band):
    add_filter_bank(g, 40, [0, band[0]], [0, band[1]], [3, 3])
    g.rejects("band 1, .* must lie within")


@needs_micro
@case(shift=[0, 3], oracle="micro", seeds=2)
def filter_bank_square_root(g, shift):
    x = every_magnitude(g, "uint64", 500)
    x.data[:8] = [0, 1, 2, 3, 2**32 - 1, 2**32, 2**64 - 1, 65535**2 + 65535]
    g.op(
        "SignalFilterBankSquareRoot", [x, g.input("int32", data=shift)], g.result("uint32", x.shape)
    )


@needs_micro
@case(clamping=[False, True], oracle="micro", invokes=5)
def spectral_subtraction(g, clamping):
    x, (even, odd, least) = every_magnitude(g, "uint32", 40), g.ints(3, 0, 2**13)
    options = {
        "alternate_one_minus_smoothing": 2**14 - odd,
        "alternate_smoothing": odd,
        "clamping": clamping,
        "min_signal_remaining": least,
        "num_channels": 40,
        "one_minus_smoothing": 2**14 - even,
        "smoothing": even,
        "smoothing_bits": g.int(0, 10),
        "spectral_subtraction_bits": 14,
    }
    g.op("SignalFilterBankSpectralSubtraction", [x], [like(g, x), like(g, x)], custom=options)


@needs_micro
@case(oracle="micro")
def pcan(g):
    x, noise = every_magnitude(g, "uint32", 500), every_magnitude(g, "uint32", 500)
    operands = [x, noise, g.const("int16", [125], low=-2000, high=30000)]
    g.op("SignalPCAN", operands, like(g, x), custom={"snr_shift": g.int(0, 20)})


@needs_micro
@case(scale=[64, 1400, 2900], oracle="micro")
def filter_bank_log(g, scale):
    x = every_magnitude(g, "uint32", 20000)
    options = {"input_correction_bits": g.int(0, 3), "output_scale": scale}
    g.op("SignalFilterBankLog", [x], g.result("int16", x.shape), custom=options)


@case(seeds=1)
def filter_bank_log_saturates(g):  # Upstream's product wraps around.
    options = {"input_correction_bits": 0, "output_scale": 3000}
    g.op(
        "SignalFilterBankLog",
        [g.input("uint32", data=[2**32 - 1])],
        g.result("int16"),
        custom=options,
    )
    g.expect([32767])


MFCC = {
    "lower_frequency_limit": 20,
    "upper_frequency_limit": 4000,
    "filterbank_channel_count": 4,
    "dct_coefficient_count": 2,
}
REJECTIONS = {
    "prime length": ("SignalRfft", [(14,)], {"fft_length": 14}, "no prime factor above 5"),
    "odd length": ("SignalRfft", [(15,)], {"fft_length": 15}, "must be even"),
    "long frame": ("SignalRfft", [(9,)], {"fft_length": 8}, "must fit FFT length 8"),
    "short spectrum": ("SignalIrfft", [(8,)], {"fft_length": 8}, "spectra of 10 numbers"),
    "no options": ("SignalRfft", [(8,)], None, "option fft_length is missing"),
    "long step": ("SignalOverlapAdd", [(2, 4)], {"frame_step": 5}, "from 1 to 4, not 5"),
    "stride": ("AudioSpectrogram", [(8, 1)], {"window_size": 4, "stride": 0}, "option stride"),
    "sample rate": ("Mfcc", [(1, 1, 33), [0]], MFCC, "sample rate must be positive"),
    "frequency": ("Mfcc", [(1, 1, 33), [4000]], MFCC, "above half the sample rate"),
    "coefficients": ("Mfcc", [(1, 1, 33), [8000]], MFCC | {"dct_coefficient_count": 5}, "1 to 4"),
    "hadamard size": ("aeq.hadamard_rotation", [(1, 6)], {"hadamard_size": 4}, "divides"),
}


@case(name=list(REJECTIONS), seeds=1)
def rejections(g, name):
    op, operands, options, message = REJECTIONS[name]
    reject(g, op, operands, {"custom": options}, message)
