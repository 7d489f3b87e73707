import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from .models import Port, echo

PIXELS = np.random.default_rng(0).integers(0, 256, (10, 13, 3), np.uint8)
PICTURE = Image.fromarray(PIXELS)
ANY_SIZE = echo(Port("uint8", [1, -1, -1, 3]))


def decoded(darter, name):
    return darter.outputs(ANY_SIZE, name)[0][0]


@pytest.fixture
def picture(darter):
    PICTURE.save("picture.png")
    return "picture.png"


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [("png", mode) for mode in ["1", "L", "LA", "P", "RGB", "RGBA"]]
    + [("bmp", mode) for mode in ["1", "L", "P", "RGB", "RGBA"]],
)
def test_lossless_images_decode_as_in_pillow(darter, suffix, mode):
    image = PICTURE.convert(mode)
    if mode.endswith("A"):
        image.putalpha(PICTURE.convert("L"))
    image.save(f"in.{suffix}")
    np.testing.assert_array_equal(decoded(darter, f"in.{suffix}"), image.convert("RGB"))


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_jpegs_decode_as_in_pillow_whatever_their_name(darter, mode, progressive):
    PICTURE.convert(mode).save("in.png", "JPEG", progressive=progressive)
    expected = np.int16(Image.open("in.png").convert("RGB"))
    np.testing.assert_allclose(decoded(darter, "in.png"), expected, atol=1)


def png(width, height, depth, rows):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, 0)
    linear = b"gAMA" + struct.pack(">I", 100000)
    data = b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, [header, linear, data, b"IEND"]))


def test_16_bits_and_gamma_change_nothing(darter):
    Path("in.png").write_bytes(png(13, 10, 16, (PIXELS * np.uint16(257)).astype(">u2")))
    np.testing.assert_array_equal(decoded(darter, "in.png"), PIXELS)


def test_top_down_bmp_with_bit_fields(darter):
    rows = np.dstack([np.zeros((10, 13), np.uint8), PIXELS]).tobytes()
    info = struct.pack("<IiiHHI20x3I72x", 124, 13, -10, 1, 32, 3, 0xFF00, 0xFF0000, 0xFF000000)
    Path("in.bmp").write_bytes(struct.pack("<2s8xI", b"BM", 138) + info + rows)
    np.testing.assert_array_equal(decoded(darter, "in.bmp"), PIXELS)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("name", "byte_order"), [("in.jpg", ">"), ("in.png", "<")])
def test_exif_orientation_is_applied(darter, name, byte_order, orientation):
    exif = Image.Exif()
    exif.endian = byte_order
    exif[0x10F], exif[0x112] = "maker", orientation
    PICTURE.save(name, exif=exif)
    expected = np.int16(ImageOps.exif_transpose(Image.open(name)))
    np.testing.assert_allclose(decoded(darter, name), expected, atol=1)


@pytest.mark.parametrize("size", [(4, 5), (10, 6), (23, 31), (1, 2)])
def test_resizing_matches_pillow(darter, picture, size):
    model = echo(Port("float32", [1, *size, 3]))
    (fed,) = darter.outputs(model, picture, "--pixel-range", "0,255")
    planes = [plane.convert("F").resize(size[::-1], Image.BILINEAR) for plane in PICTURE.split()]
    np.testing.assert_allclose(fed[0], np.dstack(planes), atol=1e-3)


def test_plain_resizing_reads_only_the_nearest_pixels(darter):
    Image.fromarray(PIXELS[:9, :12]).save("in.png")
    (fed,) = darter.outputs(echo(Port("uint8", [1, 3, 4, 3])), "in.png", "--no-antialias")
    np.testing.assert_array_equal(fed[0], PIXELS[1:9:3, 1:12:3])


SHAPE = [1, 10, 13, 3]
MEAN, STD = [120, 110, 100], [50, 60, 70]
SCALINGS = {
    "plain uint8": (Port("uint8", SHAPE), None, [], PIXELS),
    "uint8 from -1": (Port("uint8", SHAPE, (1 / 128, 128)), None, [], PIXELS),
    "int8 from 0": (Port("int8", SHAPE, (1 / 255, -128)), None, [], PIXELS - 128.0),
    "int8 from -1": (Port("int8", SHAPE, (2 / 255, -1)), None, [], PIXELS - 128.0),
    "range": (Port("float32", SHAPE), None, ["--pixel-range", "-1,1"], PIXELS / 127.5 - 1),
    "metadata": (Port("float32", SHAPE), (MEAN, STD), [], (PIXELS - np.float32(MEAN)) / STD),
    "metadata like the quantization": (
        Port("uint8", SHAPE, (1 / 128, 128)),
        ([127.5], [127.5]),
        [],
        PIXELS,
    ),
    "flag over metadata": (Port("float32", SHAPE), (MEAN, STD), ["--std", "2"], PIXELS / 2),
    "normalized, then quantized": (
        Port("int8", SHAPE, (0.5, 3)),
        None,
        ["--mean", "100", "--std", "2,2,2"],
        np.minimum(PIXELS - 97.0, 127),
    ),
    "blue first": (Port("uint8", SHAPE), None, ["--bgr"], PIXELS[..., ::-1]),
    "channels first": (Port("uint8", [1, 3, 10, 13]), None, [], PIXELS.transpose(2, 0, 1)),
}


@pytest.mark.parametrize("name", SCALINGS)
def test_pixels_become_what_the_model_asks_for(darter, picture, name):
    port, normalization, flags, expected = SCALINGS[name]
    (fed,) = darter.outputs(echo(port, normalization=normalization), picture, *flags)
    assert fed.dtype == port.dtype
    np.testing.assert_allclose(fed[0], expected, atol=1e-6)


@pytest.mark.parametrize("shape", [[1, 10, 13, 1], [1, 10, 13], [1, 1, 10, 13]])
def test_grey_models_get_luma(darter, picture, shape):
    (fed,) = darter.outputs(echo(Port("uint8", shape)), picture)
    np.testing.assert_allclose(fed.reshape(10, 13), np.int16(PICTURE.convert("L")), atol=1)


@pytest.mark.parametrize(
    ("port", "flags", "message"),
    [
        (Port("float32", SHAPE), [], "--pixel-range"),
        (Port("int8", SHAPE, (0.0186, -14)), [], "--pixel-range"),
        (Port("float32", SHAPE), ["--mean", "1,2"], "2 figures"),
        (Port("float32", SHAPE), ["--std", "0"], "divides by zero"),
        (Port("float32", SHAPE), ["--pixel-range", "1"], "two different numbers"),
        (Port("uint8", [1, 8, 8, 4]), [], "takes uint8 [1, 8, 8, 4]"),
        (Port("uint8", [1, 1, 8, 0]), [], "takes uint8 [1, 1, 8, 0]"),
        (Port("float32", [1, 64]), [], "takes float32 [1, 64]"),
    ],
)
def test_nothing_is_guessed(darter, picture, port, flags, message):
    assert message in darter.error("run", darter.model(echo(port)), picture, *flags)


@pytest.mark.parametrize("name", ["in.jpg", "in.png", "in.bmp"])
def test_cut_off_images_are_refused(darter, name):
    PICTURE.save(name)
    whole = Path(name).read_bytes()
    for size in range(0, len(whole) - 8, 37):
        Path(name).write_bytes(whole[:size])
        assert name in darter.error("run", darter.model(ANY_SIZE), name)


def test_a_huge_size_is_refused_before_it_is_allocated(darter):
    Path("in.png").write_bytes(png(900000, 900000, 8, []))
    assert "900000 by 900000" in darter.error("run", darter.model(ANY_SIZE), "in.png")
