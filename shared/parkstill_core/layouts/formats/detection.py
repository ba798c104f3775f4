"""Tells a file's kind by its content, and hands it to that kind's reader."""

import re
from typing import Any

from parkstill_core.errors import LayoutError, NotALayoutError
from parkstill_core.layouts.formats.cnrpark import is_slot_table, read_slot_table
from parkstill_core.layouts.formats.coco import read_coco_drawing
from parkstill_core.layouts.formats.cvat import read_cvat_xml
from parkstill_core.layouts.formats.documents import is_yaml, parse_json, parse_xml, parse_yaml
from parkstill_core.layouts.formats.drawing import Drawing
from parkstill_core.layouts.formats.labelme import is_labelme, read_labelme
from parkstill_core.layouts.formats.nested import read_nested
from parkstill_core.layouts.formats.pklot import read_pklot_xml
from parkstill_core.layouts.formats.rows import read_rows
from parkstill_core.layouts.layout import GivenLayout, Layout

_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP|BM....\0\0\0\0", re.DOTALL)
# Protocols 2 to 5 name themselves. The older two start with a list or a dictionary.
_PICKLE = re.compile(rb"\x80[\x02-\x05]|\([ld]p[01]\r?\n|[\]}]q[\0\x01]|cnumpy[\w.]*\r?\n")
_BEFORE_JSON = re.compile(r"\s*+(?:(?://|```).*+\s*+)++\{")
_PICKLE_TO_JSON = (
    'python -c "import json, pickle, sys; print(json.dumps(pickle.load(open(sys.argv[1], '
    "'rb')), default=lambda array: array.tolist()))\" FILE > spaces.json"
)


def read_any(data: bytes, image_name: str | None) -> Drawing | Layout:
    if _PICKLE.match(data):
        raise LayoutError(
            "it is a Python pickle, which can run code and so is never opened. "
            f"If you made it yourself, turn it into JSON with: {_PICKLE_TO_JSON}"
        )
    if _PICTURE.match(data):
        from parkstill_core.layouts.formats.mask import read_mask  # Brings in OpenCV.

        return read_mask(data)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise NotALayoutError("it is neither UTF-8 text nor a picture") from error
    start = text.lstrip()[:1]
    if start == "<":
        root = parse_xml(text.strip())
        if root.tag == "parking":
            return read_pklot_xml(root)
        if root.tag == "annotations":
            return read_cvat_xml(root, image_name)
        raise NotALayoutError(f"XML that starts with <{root.tag[:40]}> is not CVAT's or PKLot's")
    if start in ("{", "["):
        return _read_document(parse_json(text), image_name)
    if _BEFORE_JSON.match(text):
        raise LayoutError("JSON takes no comment or code fence: start the file with its {")
    if is_slot_table(data):
        return read_slot_table(data)
    return _read_document(parse_yaml(text), image_name) if is_yaml(text) else read_rows(text)


def _read_document(document: Any, image_name: str | None) -> Drawing | Layout:
    match document:
        case {"image_size": [_, _], "spaces": [] | [{"id": _, "points": _}, *_]}:
            return GivenLayout.model_validate(document, extra="forbid").plain()
        case {"images": list(), "annotations": list()}:
            return read_coco_drawing(document, image_name)
    return read_labelme(document) if is_labelme(document) else read_nested(document)
