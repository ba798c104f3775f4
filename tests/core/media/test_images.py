import io
import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from parkstill_core.errors import ImageError, InputError, TooLargeError
from parkstill_core.media.images import MAX_IMAGE_BYTES, decode_image
from tests.core.scenes import draw_lot, lot_jpeg

JPEG = lot_jpeg({0, 7})
SCAN = JPEG.index(b"\xff\xda")


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def claiming(width, height):
    at = JPEG.index(b"\xff\xc0") + 5
    return JPEG[:at] + struct.pack(">HH", height, width) + JPEG[at + 4 :]


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        ("JPEG", "RGB", {"progressive": True}),
        ("JPEG", "L", {}),
        ("JPEG", "CMYK", {}),
        ("PNG", "RGBA", {}),
        ("PNG", "P", {"transparency": bytes(range(256))}),
        ("WEBP", "RGB", {}),
        ("BMP", "RGB", {}),
    ],
)
def test_every_format_gives_rgb(kind, mode, options):
    image = Image.fromarray(draw_lot({0})).convert(mode)
    frame = decode_image(saved(image, kind, **options))
    assert (frame.shape, frame.dtype, frame.flags.c_contiguous) == ((360, 640, 3), np.uint8, True)
    assert np.abs(frame - np.asarray(image.convert("RGB"), int)).mean() < 4


def test_sixteen_bit_grey_is_scaled_and_not_clipped():
    image = Image.fromarray(np.full((20, 20), 100 * 256, np.uint16))
    assert (decode_image(saved(image, "PNG")) == 100).all()


@pytest.mark.parametrize("orientation", range(9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_exif_turns_the_picture_as_a_viewer_would(orientation, kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = saved(Image.fromarray(draw_lot({0})[:180, :240]), kind, exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))), int)
    assert np.abs(decode_image(data) - expected).mean() < 2


ODD_SCAN = JPEG[: SCAN + 11] + bytes(3) + JPEG[SCAN + 14 :]  # "Invalid SOS parameters".
RESTARTING = saved(Image.fromarray(decode_image(JPEG)), "JPEG", quality=95, restart_marker_rows=1)
JUNK = bytes(range(1, 255)) * 20
PADDED = {
    "kilobytes in the header": JPEG[:SCAN] + JUNK + JPEG[SCAN:],
    "kilobytes after restart markers": RESTARTING[:-2] + JUNK + RESTARTING[-2:],
    "odd scan parameters": ODD_SCAN,
    "JFIF 2.01": JPEG.replace(b"JFIF\0\1", b"JFIF\0\2"),
    "much before the end": JPEG[:-2] + bytes(range(1, 255)) * 3 + JPEG[-2:],
    "in the header": JPEG[:SCAN] + b"\0\1\2" + JPEG[SCAN:],
    "a little before the end": JPEG[:-2] + bytes(range(1, 13)) + JPEG[-2:],
    "fill before the end": JPEG[:-2] + bytes(3000) + JPEG[-2:],
    "broken EXIF": JPEG[:2] + b"\xff\xe1\0\x14Exif\0\0II*\0\xff\xff\0\0junk" + JPEG[2:],
    "after the end": JPEG + b"camera's own notes",
}


@pytest.mark.parametrize("data", PADDED.values(), ids=PADDED)
def test_stray_bytes_are_harmless(data):
    assert data != JPEG
    assert np.abs(decode_image(data).astype(int) - decode_image(JPEG)).mean() < 1


def test_real_frames_with_stray_bytes_are_read_despite_their_captions(data):
    for path in sorted((data / "field" / "new-york" / "frames").iterdir())[::10]:
        whole = path.read_bytes().rpartition(b"\xff\xd9")[0]
        assert decode_image(whole + bytes(range(1, 99)) * 9 + b"\xff\xd9").shape == (240, 352, 3)


def test_a_large_png_is_not_copied_whole():
    data = saved(Image.new("RGB", (4000, 3000), (1, 2, 3)), "PNG", compress_level=1)
    tracemalloc.start()
    frame = decode_image(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * frame.nbytes
    assert (frame[::7, ::7] == (1, 2, 3)).all()


BAD = {
    "empty": (b"", ImageError, "empty"),
    "json": (b' {"error": "busy"}', ImageError, "JSON"),
    "html": (b"<html>", ImageError, "HTML"),
    "cut short": (JPEG[:-500], ImageError, "truncated"),
    "cut short and closed": (JPEG[:9000] + b"\xff\xd9", ImageError, "truncated"),
    "padded and cut short": (PADDED["in the header"][:-500], ImageError, "truncated"),
    "a stretch repeated": (JPEG[:9000] + JPEG[5000:], ImageError, "corrupt"),
    "repeated between restarts": (RESTARTING[:9000] + RESTARTING[7500:], ImageError, "corrupt"),
    "odd and cut short": (ODD_SCAN[:9000] + b"\xff\xd9", ImageError, "truncated"),
    "odd with a stretch lost": (ODD_SCAN[:5000] + ODD_SCAN[9000:], ImageError, "corrupt"),
    "odd with a stretch repeated": (ODD_SCAN[:9000] + ODD_SCAN[5000:], ImageError, "corrupt"),
    "png cut short": (saved(Image.fromarray(draw_lot()), "PNG")[:9000], ImageError, "truncated"),
    "tiny": (saved(Image.new("RGB", (1, 1)), "PNG"), ImageError, "too small"),
    "heavy": (JPEG + bytes(MAX_IMAGE_BYTES), TooLargeError, "20 MB"),
    "wide": (claiming(8000, 6000), TooLargeError, "pixels"),
    "vast": (claiming(60000, 60000), TooLargeError, "pixels"),
}


@pytest.mark.parametrize(("data", "kind", "cause"), BAD.values(), ids=BAD)
def test_a_bad_image_is_refused_with_its_cause(data, kind, cause):
    with pytest.raises(kind, match=cause):
        decode_image(data)


@given(st.integers(0, len(JPEG) - 3), st.sampled_from([JPEG, ODD_SCAN, PADDED["in the header"]]))
def test_no_truncation_decodes(length, data):
    with pytest.raises(ImageError):
        decode_image(data[:length])


@given(st.integers(0, 700), st.binary(min_size=1, max_size=4))
def test_a_damaged_header_gives_pixels_or_a_refusal(at, rubbish):
    try:
        assert decode_image(JPEG[:at] + rubbish + JPEG[at + len(rubbish) :]).shape[2] == 3
    except InputError as error:
        assert "\n" not in str(error)
