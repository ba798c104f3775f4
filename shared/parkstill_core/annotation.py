"""Writing frames with their spaces drawn on, as pictures or as a video."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from fractions import Fraction
from pathlib import Path

from PIL import Image

from parkstill_core.drawing import draw_spaces
from parkstill_core.errors import InputError
from parkstill_core.footage import Shot, is_image
from parkstill_core.images import Pixels
from parkstill_core.layout import Layout
from parkstill_core.status import Status

VIDEO_SUFFIXES = (".mp4", ".mkv", ".mov")
_STILL_MS = 250  # How long a video shows each picture of a folder.

Annotate = Callable[[Shot, Pixels, Sequence[Status]], None]


def save_picture(path: Path, picture: Pixels) -> None:
    if not is_image(path):
        raise InputError(f"{path} must end in .jpg, .png, .webp or .bmp")
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path, quality=90)


@contextmanager
def annotating(out: Path, footage: Path, layout: Layout) -> Iterator[Annotate]:
    """`out` is a video or a picture by its suffix, and otherwise a folder of pictures."""
    is_video = out.suffix.lower() in VIDEO_SUFFIXES
    source, target = footage.resolve(), out.resolve()
    if target == source or (not is_video and source in target.parents):
        raise InputError(f"{out} would overwrite the frames or be read as one: write elsewhere")
    if is_image(out) and not is_image(footage):
        raise InputError(f"{out} holds one picture: name a folder or an .mp4 file instead")
    writer = _video(out, keep_pace=footage.is_file()) if is_video else _pictures(out)
    with writer as write:
        yield lambda shot, frame, statuses: write(shot, draw_spaces(frame, layout, statuses))


@contextmanager
def _pictures(out: Path) -> Iterator[Callable[[Shot, Pixels], None]]:
    names: dict[str, int] = {}

    def write(shot: Shot, picture: Pixels) -> None:
        # Folders below the footage may use the same names.
        times = names[shot.name] = names.get(shot.name, 0) + 1
        name = shot.name if times == 1 else f"{shot.name}.{times}"
        save_picture(out if is_image(out) else out / f"{name}.spaces.jpg", picture)

    yield write


@contextmanager
def _video(out: Path, keep_pace: bool) -> Iterator[Callable[[Shot, Pixels], None]]:
    import av

    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("wb") as file, av.open(file, "w") as container:
        stream = container.add_stream("h264", options={"preset": "veryfast"})
        stream.codec_context.time_base = Fraction(1, 1000)
        start: datetime | None = None
        last_ms = -_STILL_MS

        def write(shot: Shot, picture: Pixels) -> None:
            nonlocal start, last_ms
            if start is None:
                start = shot.captured_at
                # H.264 needs even sides. The encoder scales every frame to this size.
                stream.height, stream.width = (side // 2 * 2 for side in picture.shape[:2])
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            if keep_pace:
                last_ms = max(last_ms + 1, round((shot.captured_at - start).total_seconds() * 1000))
            else:
                last_ms += _STILL_MS
            frame.pts, frame.time_base = last_ms, Fraction(1, 1000)
            container.mux(stream.encode(frame))

        try:
            yield write
        finally:
            if start is not None:
                container.mux(stream.encode(None))
