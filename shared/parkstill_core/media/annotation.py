"""Writing frames that have been drawn on, as pictures or as a video."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from fractions import Fraction
from pathlib import Path

from PIL import Image

from parkstill_core.errors import InputError
from parkstill_core.media.footage import Shot, is_image
from parkstill_core.media.images import Pixels

VIDEO_SUFFIXES = (".mp4", ".mkv", ".mov")
_STILL_MS = 250  # How long a video shows each picture of a folder.

Write = Callable[[Shot, Pixels], None]


def save_picture(path: Path, picture: Pixels) -> None:
    if not is_image(path):
        raise InputError(f"{path} must end in .jpg, .png, .webp or .bmp")
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path, quality=90)


@contextmanager
def annotating(out: Path, footage: Path | None, tag: str) -> Iterator[Write]:
    """Opens `out` for drawn frames: a video, a picture, or a folder of `<frame>.<tag>.jpg`.

    A camera's `footage` is None.
    """
    is_video = out.suffix.lower() in VIDEO_SUFFIXES
    if footage:
        source, target = footage.resolve(), out.resolve()
        if target == source or (not is_video and source in target.parents):
            raise InputError(f"{out} would overwrite the frames or be read as one: write elsewhere")
    if is_image(out) and not (footage and is_image(footage)):
        raise InputError(f"{out} holds one picture: name a folder or an .mp4 file instead")

    def save(shot: Shot, picture: Pixels) -> None:
        name = shot.name
        # Folders below the footage may use the same names.
        if footage and footage.is_dir() and isinstance(shot.content, Path):
            name = str(shot.content.relative_to(footage))
        save_picture(out if is_image(out) else out / f"{name}.{tag}.jpg", picture)

    keep_pace = footage is None or footage.is_file()
    with _video(out, keep_pace) if is_video else nullcontext(save) as write:
        yield write


@contextmanager
def _video(out: Path, keep_pace: bool) -> Iterator[Write]:
    import av

    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("wb") as file, av.open(file, "w") as container:
        # Any slower preset takes longer than the rest of the work on a frame.
        stream = container.add_stream("h264", options={"preset": "ultrafast"})
        stream.cctx.time_base = Fraction(1, 1000)
        start: datetime | None = None
        last_ms = -_STILL_MS

        def write(shot: Shot, picture: Pixels) -> None:
            nonlocal start, last_ms
            if start is None:
                start = shot.captured_at
                # H.264 needs even sides. The encoder scales every frame to this size.
                stream.cctx.height, stream.cctx.width = (
                    side // 2 * 2 for side in picture.shape[:2]
                )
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
