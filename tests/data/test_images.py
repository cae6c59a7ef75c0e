"""Pictures as people really save them."""

import io
import struct
import time
import warnings
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import rushlight as rl
from rushlight import classic
from rushlight.data import DataError, image_grid, read_image, write_image
from tests.data.picture_files import grey_tiff, png_chunk, save, tiff_directory
from tests.helpers import output_of

COLOURS = np.array(
    [[[255, 0, 0], [0, 255, 0], [0, 0, 255]], [[255, 255, 0], [0, 0, 0], [255, 255, 255]]], np.uint8
)
BLOCKS = COLOURS.repeat(16, 0).repeat(16, 1)  # large enough to survive JPEG


def centres(image):
    return np.asarray(image)[:, 8::16, 8::16].transpose(1, 2, 0)


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *((f"a.{suffix}", None) for suffix in ["png", "JPG", "bmp", "gif", "tiff", "webp", "ppm"]),
        *(("a.png", mode) for mode in ["P", "RGBA"]),
        *((name, "CMYK") for name in ["a.jpg", "a.tif"]),
        ("a.tif", "LAB"),
    ],
)
def test_colours_are_true(name, mode, tmp_path):
    image = read_image(save(tmp_path / name, BLOCKS, mode))
    assert (image.shape, image.dtype) == ((3, 32, 48), rl.float32)
    assert_allclose(centres(image), COLOURS / 255, atol=0.1 if mode == "LAB" else 0.03)


def test_the_contents_decide_the_format_and_a_damaged_profile_is_passed_over(tmp_path):
    path = save(tmp_path / "a.png", BLOCKS, "CMYK", format="JPEG", icc_profile=b"rubbish")
    assert_allclose(centres(read_image(path)), COLOURS / 255, atol=0.03)


# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", STORED)
def test_pictures_stand_upright(orientation, suffix, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = save(tmp_path / f"a.{suffix}", STORED[orientation](BLOCKS), exif=exif)
    assert_allclose(centres(read_image(path)), COLOURS / 255, atol=0.03)
    assert rl.data.ImageFiles([path]).shape == (3, 32, 48)


TURNED = (0x0112, 3, 1, 6)
ODD_EXIF = {
    "a resolution as text": tiff_directory([TURNED, (0x011A, 2, 3, int.from_bytes(b"27"))]),
    "a maker as a real": tiff_directory([TURNED, (0x010F, 11, 1, 0x3FC00000)]),
    "a maker beyond the end": tiff_directory([TURNED, (0x010F, 2, 40, 9999)]),
    "details beyond the end": tiff_directory([TURNED, (0x8769, 4, 1, 9999)]),
    "cut short": tiff_directory([TURNED, (0x0128, 3, 1, 2)])[:-9],
}


@pytest.mark.parametrize("on_warning", ["ignore", "error"])
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize("exif", ODD_EXIF.values(), ids=ODD_EXIF)
def test_an_orientation_is_found_in_odd_exif(exif, suffix, on_warning, tmp_path):
    path = save(tmp_path / f"a.{suffix}", STORED[6](BLOCKS), exif=b"Exif\0\0" + exif)
    with warnings.catch_warnings(action=on_warning):
        assert_allclose(centres(read_image(path)), COLOURS / 255, atol=0.03)
        assert rl.data.ImageFiles([path]).shape == (3, 32, 48)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize("exif", [b"rubbish, not TIFF", b"II*\0", b"MM\0*\xff\xff\xff\xff"])
def test_a_picture_with_unreadable_exif_stays_as_stored(exif, suffix, tmp_path):
    path = save(tmp_path / f"a.{suffix}", BLOCKS, exif=b"Exif\0\0" + exif)
    assert_allclose(centres(rl.data.ImageFiles([path])[0][0]), COLOURS / 255, atol=0.03)


LARGE = zlib.compress(bytes(1_500_000))
ODD_CHUNKS = {
    "a large profile": png_chunk(b"iCCP", b"press\0\0" + LARGE),
    "a large text": png_chunk(b"zTXt", b"Comment\0\0" + LARGE),
    "large XMP": png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + LARGE),
    "a wrong checksum": png_chunk(b"tEXt", b"Title\0a")[:-4] + bytes(4),
    "a short resolution": png_chunk(b"pHYs", b"\0"),
}


@pytest.mark.parametrize("place", [33, -12], ids=["before the pixels", "after them"])
@pytest.mark.parametrize("chunk", ODD_CHUNKS.values(), ids=ODD_CHUNKS)
def test_a_png_is_read_whatever_its_metadata(chunk, place, tmp_path):
    path = save(tmp_path / "a.png", STORED[6](BLOCKS), exif=tiff_directory([TURNED]))
    png = path.read_bytes()
    path.write_bytes(png[:place] + chunk + png[place:])
    assert_array_equal(centres(rl.data.ImageFiles([path])[0][0]), COLOURS / 255)
    path.write_bytes(png[:33] + chunk + png[33:-40])
    with pytest.raises(DataError, match="truncated"):
        read_image(path)


@pytest.mark.parametrize(
    "segment", [b"\xe0\0\7JFIF\0", b"\xee\0\7Adobe", b"\xe2\0\x0eICC_PROFILE\0"]
)
def test_a_jpeg_is_read_though_its_metadata_is_cut_short(segment, tmp_path):
    path = save(tmp_path / "a.jpg", BLOCKS)
    path.write_bytes(b"\xff\xd8\xff" + segment + path.read_bytes()[2:])
    assert_allclose(centres(read_image(path)), COLOURS / 255, atol=0.03)


@pytest.mark.parametrize("deflate", [False, True])
@pytest.mark.parametrize(
    ("data", "form", "expected"),
    [
        (struct.pack("<2H", 0, 13107), {"bits": 16, "white_is_zero": True}, [1, 0.8]),
        (
            struct.pack("<2f", 0, 0.25),
            {"bits": 32, "white_is_zero": True, "sample_format": 3},
            [1, 0.75],
        ),
        (bytes([0, 51]), {"bits": 8, "white_is_zero": True}, [1, 0.8]),
        (bytes.fromhex("fff333"), {"bits": 12}, [1, 0.2]),
        (bytes([0, 51]), {"bits": 8, "sample_format": 2}, [0, 0.2]),
    ],
)
def test_a_tiffs_tags_give_its_scale(data, form, expected, deflate, tmp_path):
    (tmp_path / "a.tif").write_bytes(grey_tiff(data, 2, deflate=deflate, **form))
    assert_allclose(read_image(tmp_path / "a.tif"), [[expected]], rtol=1e-6)


@pytest.mark.parametrize(
    ("data", "bits", "message"),
    [
        (struct.pack("2b", -100, 100), 8, "signed values run from -100 to 100"),
        (struct.pack("<2h", -1000, 3000), 16, "run from -1000 to 3000"),
        (bytes(16), 64, "a kind of TIFF that Pillow does not read"),
    ],
)
def test_signed_values_are_not_wrapped(data, bits, message, tmp_path):
    (tmp_path / "a.tif").write_bytes(grey_tiff(data, 2, bits, sample_format=2))
    with pytest.raises(DataError, match=message):
        read_image(tmp_path / "a.tif")


def test_a_fourth_byte_that_is_always_zero_is_no_transparency(tmp_path):
    pixels = np.dstack([COLOURS, np.zeros((2, 3), np.uint8)])
    masks = 0xFF, 0xFF00, 0xFF0000, 0xFF000000
    header = struct.pack("<I2i2HI20x4I52x", 108, 3, -2, 1, 32, 3, *masks)
    (tmp_path / "a.bmp").write_bytes(struct.pack("<2s8xI", b"BM", 122) + header + pixels.tobytes())
    (tmp_path / "a.dib").write_bytes(header + pixels.tobytes())
    for path in tmp_path / "a.bmp", tmp_path / "a.dib", save(tmp_path / "a.tga", pixels):
        assert_array_equal(read_image(path), COLOURS.transpose(2, 0, 1) / 255)
    assert read_image(save(tmp_path / "a.png", pixels)).min() == 1
    pixels[0, 0, 3] = 255
    assert read_image(save(tmp_path / "a.tga", pixels))[:, 1, 1].tolist() == [1, 1, 1]


def test_heic_needs_only_its_package_which_the_error_names(tmp_path):
    heif = pytest.importorskip("pillow_heif")
    heif.from_pillow(Image.fromarray(BLOCKS)).save(path := tmp_path / "a.heic", quality=95)
    printed = output_of(f"""
        import sys
        sys.modules["pillow_heif"] = None
        try:
            rl.data.read_image({str(path)!r})
        except rl.data.DataError as error:
            print(error)
        del sys.modules["pillow_heif"]
        print(rl.data.read_image({str(path)!r})[:, 8, 8].round().tolist())
    """)
    assert printed.splitlines() == [
        f"{path}: is a HEIC picture, which needs a plug-in: pip install pillow-heif",
        "[1.0, 0.0, 0.0]",
    ]


def test_a_plug_in_may_be_registered_at_any_time(tmp_path, monkeypatch):
    (path := tmp_path / "a.own").write_bytes(
        b"OWN" + save(tmp_path / "a.png", COLOURS).read_bytes()
    )
    with pytest.raises(DataError, match="is not a picture"):
        read_image(path)
    monkeypatch.setattr(Image, "ID", Image.ID.copy())
    monkeypatch.setattr(Image, "OPEN", Image.OPEN.copy())
    Image.register_open(
        "OWN",
        lambda file, _: Image.open(io.BytesIO(file.read()[3:])),
        lambda head: head[:3] == b"OWN",
    )
    assert_array_equal(read_image(path), COLOURS.transpose(2, 0, 1) / 255)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm"])
def test_sixteen_bits_keep_their_range_and_depth(name, tmp_path):
    path = save(tmp_path / name, np.array([[0, 32768, 65535, 1]], np.uint16))
    expected = [[[0, 32768 / 65535, 1, 1 / 65535]]]
    assert_allclose(read_image(path), expected, rtol=1e-6)
    assert_allclose(rl.data.ImageFiles([path])[0][0], expected, rtol=1e-6)
    assert_allclose(read_image(path, channels=3, size=(2, 4))[2, 1], expected[0][0], rtol=1e-6)


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
@pytest.mark.parametrize(("ink", "expected"), [(0, [0, 0.5, 1]), (255, [1, 0.5, 0])])
def test_ink_on_a_transparent_ground_is_visible(ink, expected, mode, tmp_path):
    pixels = [[[ink, ink, ink, alpha] for alpha in (255, 128, 0)]]
    assert_allclose(read_image(save(tmp_path / "a.png", pixels, mode))[0, 0], expected, atol=0.01)


@pytest.mark.parametrize(("mode", "name"), [("P", "a.gif"), ("P", "a.png"), ("L", "a.png")])
def test_a_transparent_colour_becomes_the_ground(mode, name, tmp_path):
    path = save(tmp_path / name, [[0, 10]], mode, transparency=0)
    assert_allclose(read_image(path)[0, 0], [1, 10 / 255], atol=1e-6)


def test_sizes_and_ranges(tmp_path):
    path = save(tmp_path / "a.jpg", BLOCKS.repeat(20, 0).repeat(20, 1), quality=95)
    assert_allclose(
        centres(read_image(path, (-1, 1), size=(32, 48))), COLOURS / 127.5 - 1, atol=0.06
    )
    assert_allclose(read_image(path, size=(32, 16), resize="crop")[:, 8, 8], [0, 1, 0], atol=0.03)
    assert read_image(path, channels=1, size=5).shape == (1, 5, 5)
    assert read_image(save(tmp_path / "b.png", [[0, 255]], "1")).tolist() == [[[0, 1]]]


def png_claiming(side):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + header
        + png_chunk(b"IDAT", zlib.compress(bytes(100)))
        + png_chunk(b"IEND", b"")
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "is not a picture"),
        (lambda data: b"<html>Not found</html>", "is not a picture"),
        (lambda data: b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "is not a picture"),
        (lambda data: data[: len(data) * 3 // 4], "[Tt]runcated"),
        (lambda data: png_claiming(100_000), "exceeds limit of 178956970 pixels"),
    ],
)
def test_a_bad_picture_is_named_at_once(damage, message, tmp_path):
    path = save(tmp_path / "a.jpg", BLOCKS)
    path.write_bytes(damage(path.read_bytes()))
    start = time.process_time()
    with pytest.raises(DataError, match=f"^{path}: .*{message}"):
        read_image(path)
    assert time.process_time() - start < 2


def test_reals_of_an_unknown_scale_are_refused(tmp_path):
    assert read_image(save(tmp_path / "a.tif", np.float32([[0.25]]))).item() == 0.25
    with pytest.raises(DataError, match=r"run from -3\.0 to 700\.0"):
        read_image(save(tmp_path / "a.tif", np.float32([[-3, 700]])))


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("suffix", ["png", "BMP"])
def test_every_byte_survives_writing_and_reading(suffix, channels, tmp_path):
    levels = np.arange(256 * channels).reshape(channels, 16, 16) % 256
    write_image(tmp_path / f"a.{suffix}", levels / 127.5 - 1, (-1, 1))
    assert_allclose(read_image(tmp_path / f"a.{suffix}", (0, 255)), levels, atol=1e-4)


def test_writing_clips_and_refuses_what_is_no_picture(tmp_path):
    path = tmp_path / "a.png"
    write_image(path, rl.tensor([[-5, 0.2, np.inf]], requires_grad=True))
    for image in np.full((2, 2), np.nan), np.zeros((8, 8, 3)), np.zeros((1, 1, 2, 2)):
        with pytest.raises(ValueError, match=r"NaN|got shape"):
            write_image(path, image)
    with pytest.raises(ValueError, match="the suffix must name a format"):
        write_image(tmp_path / "a.picture", np.zeros((2, 2)))
    assert_allclose(read_image(path), [[[0, 0.2, 1]]], atol=1e-6)


def test_the_classic_names(tmp_path):
    image = BLOCKS.transpose(2, 0, 1) / 127.5 - 1
    (tmp_path / "sub").mkdir()
    for write, name, kind in (
        (classic.savepng, "b", "PNG"),
        (classic.savejpg, "sub/a", "JPEG"),
        (classic.savebmp, "a", "BMP"),
    ):
        write(tmp_path / name, image)
        with Image.open(tmp_path / name) as written:
            assert written.format == kind
        assert_allclose(centres(classic.readimg(tmp_path / name)), centres(image), atol=0.03)
    assert classic.readimg(tmp_path / "a", 2, 4).max() == 4
    assert classic.getfiles(tmp_path) == [str(tmp_path / name) for name in ["a", "b", "sub/a"]]


def test_a_grid_goes_row_by_row():
    grid = image_grid(np.arange(1.0, 4).reshape(3, 1, 1, 1), padding=1, fill=9)
    assert_array_equal(grid[0], [[9] * 5, [9, 1, 9, 2, 9], [9] * 5, [9, 3, 9, 9, 9], [9] * 5])
