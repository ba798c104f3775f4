"""Finds the picture in a form that a camera posted.

Cameras put an event's XML or JSON beside the picture, and label their parts as they please: a
picture may have no file name, and XML may have one. So a part is judged by its first bytes.
"""

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from parkstill_core.errors import ImageError, InputError, TooLargeError
from parkstill_server.learning.large_pictures import pixel_count

MAX_PARTS = 50


def picture_in_form(content_type: str, body: bytes) -> bytes:
    """Returns the form's largest picture, since any smaller one is a detail cut from it."""
    parts = _parts(parse_options_header(content_type)[1].get(b"boundary", b""), body)
    sizes = {part: pixel_count(part) or 0 for part in parts}
    if not (most := max(sizes.values(), default=0)):
        # The decoder says what it is instead, and may read a JPEG that Pillow cannot.
        if longest := max(parts, key=len, default=b""):
            return longest
        raise ImageError("the form holds no picture")
    first, *others = (part for part, size in sizes.items() if size == most)
    if others:
        raise InputError("the form holds several pictures of one size: send one frame at a time")
    return first


def _parts(boundary: bytes, body: bytes) -> list[bytes]:
    parts: list[bytearray] = []
    header, ended = bytearray(), []

    def begin_part() -> None:
        if len(parts) == MAX_PARTS:
            raise TooLargeError(f"the form has over {MAX_PARTS} parts")
        parts.append(bytearray())

    def end_header() -> None:
        # Cameras add fields of their own, but this one would date the frame wrongly if dropped.
        if parse_options_header(bytes(header))[1].get(b"name") == b"captured_at":
            raise InputError("give captured_at in the address, not as a field of the form")
        header.clear()

    if not boundary:
        raise InputError("the form's Content-Type names no boundary")
    try:
        MultipartParser(
            boundary,
            {
                "on_part_begin": begin_part,
                "on_header_value": lambda data, start, end: header.extend(data[start:end]),
                "on_header_end": end_header,
                "on_part_data": lambda data, start, end: parts[-1].extend(data[start:end]),
                "on_part_end": lambda: ended.append(bytes(parts[-1])),
            },
        ).write(body)
    except FormParserError as error:
        raise InputError("the form is damaged: its parts do not follow its boundary") from error
    if len(ended) < len(parts):
        raise InputError("the form is cut short")
    return ended
