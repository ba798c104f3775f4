"""The drawn lot with something private beside it, and ways to find that again."""

import io

import numpy as np
from PIL import Image

from parkstill_core.layouts.layout import Layout, Space
from parkstill_core.media.images import decode_image
from tests.core.scenes import LAYOUT, draw_lot

PAVEMENT = np.s_[320:352, 200:264]
PAVEMENT_AREA = [(0.3, 0.88), (0.43, 0.88), (0.43, 1.0), (0.3, 1.0)]
OVER_A0 = [(0.1, 0.13), (0.23, 0.13), (0.23, 0.43), (0.1, 0.43)]
NOTE = b"taken at Via Roma 12"
ENLARGED = Layout(
    image_size=LAYOUT.image_size,
    spaces=[
        *LAYOUT.spaces,
        Space(id="new", points=[(200, 324), (264, 324), (264, 352), (200, 352)]),
    ],
)


def with_passer_by(cars=(), seed=0, shift=0):
    """A JPEG with fine red stripes on the pavement, and a note in its EXIF."""
    frame = draw_lot(cars, seed)
    frame[PAVEMENT] = (230, 30, 30)
    frame[PAVEMENT][:, ::2] = (120, 0, 0)
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x010E] = NOTE.decode()
    Image.fromarray(np.roll(frame, shift, axis=1)).save(file, "JPEG", quality=92, exif=exif)
    return file.getvalue()


def shows_passer_by(data):
    """Whether their colour or their stripes are left."""
    patch = decode_image(data)[PAVEMENT][4:-4, 16:-16].astype(float)
    stripes = abs((patch[:, ::2] - patch[:, 1::2]).mean())
    return bool((patch[..., 0] - patch[..., 2]).mean() > 20 or stripes > 3)


def is_black(data):
    return decode_image(data)[PAVEMENT].max() <= 16
