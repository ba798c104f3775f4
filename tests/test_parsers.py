"""Every parser, given a good file with pieces changed at random, reads it or refuses it plainly."""

import json
import os
import random
import re
from contextlib import suppress
from datetime import UTC
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from parkstill_cli.rollout.sheet import read_sheet
from parkstill_core.errors import InputError
from parkstill_core.layouts.files import parse_layout
from parkstill_core.text.times import parse_time, time_in_name, to_utc
from parkstill_core.wire.count_csv import read_counts, read_many_counts, write_counts
from parkstill_core.wire.status_csv import read_reports
from parkstill_edge.site_file import parse_site
from parkstill_pads.training import box_formats
from parkstill_server.api.picture_forms import picture_in_form
from parkstill_server.rollout.rows import SheetRow
from parkstill_server.sites.hours import parse_hours

ROUNDS = int(os.environ.get("PARKSTILL_TEST_FUZZ_ROUNDS", 400))
PIECES = re.compile(r'"[^"]*"|[\w.]+|.', re.DOTALL)
ODD = [
    *("", "0", "-1", "99", "1e308", "-1e308", "1e999", "9" * 30, "9" * 400, "NaN", "inf", "٣", "²"),
    *("null", "true", "[]", "{}", "[[]]", '""', '"nan"', '"1e308"', '"é"', '"\\ud800"', "x" * 5000),
    *("\0", "\n", "\r", "\t", " ", ",", ";", '"', "<", "#", "\udcff", "\u2028", "İ", "9" * 5000),
    *("0001", "9999", "24", "0001-01-01 00:00", "9999-12-31T23:59:59-12:00", "1969-12-31", "1,5"),
]
POINTS = [[10, 20], [40, 20], [40, 80], [10, 80]]
COCO = {
    "images": [{"id": 1, "file_name": "a.jpg", "width": 640, "height": 480}],
    "categories": [{"id": 1, "name": "space"}],
    "annotations": [
        {"id": 1, "image_id": 1, "category_id": 1, "bbox": [10, 20, 30, 60], **more}
        for more in ({"segmentation": [[10, 20, 40, 20, 40, 80]]}, {"attributes": {"rotation": 9}})
    ],
}
PKLOT = (
    '<parking id="x"><space id="1"><rotatedRect><center x="50" y="50"/><size w="30" h="60"/>'
    '<angle d="9"/></rotatedRect></space><space id="2"><contour><point x="1" y="1"/>'
    '<point x="40" y="1"/><point x="40" y="80"/></contour></space></parking>'
)
CVAT = (
    '<annotations><image name="a.jpg" width="640" height="480"><polygon label="free" points="1,1;'
    '40,1;40,80"/><box label="busy" xtl="50" ytl="20" xbr="90" ybr="80" rotation="9"/></image>'
    "</annotations>"
)
VOC = (
    "<annotation><size><width>640</width><height>480</height></size><object><name>pad</name><bndbox>"
    "<xmin>10</xmin><ymin>20</ymin><xmax>40</xmax><ymax>80</ymax></bndbox></object></annotation>"
)


def layout(data):
    return parse_layout(data, (640, 480)).layout


def text_of(data):
    return data.decode(errors="replace")


def moment(data):
    return to_utc(parse_time(text_of(data)), UTC)


def one_lots_counts(data):
    """Goes on to what `counts import` sends."""
    return write_counts(read_counts(data, ZoneInfo("Europe/Rome")))


def opening_hours(data):
    try:
        return parse_hours(text_of(data))
    except ValueError as error:  # As a validator refuses.
        assert "write hours like" in str(error)


def spreadsheet(data):
    """Goes on to what the server makes of each cell."""
    rows = map(SheetRow.model_validate, read_sheet(data).rows)
    return [row.value(column) for row in rows for column in row.cells]


CASES = {
    "our layout": (layout, {"image_size": [640, 480], "spaces": [{"id": "A", "points": POINTS}]}),
    "Ultralytics": (layout, [{"points": POINTS}]),
    "LabelMe": (layout, {"shapes": [{"points": POINTS}], "imageWidth": 640, "imageHeight": 480}),
    "COCO layout": (layout, COCO),
    "PKLot": (layout, PKLOT),
    "CNRPark": (layout, "SlotId,X,Y,W,H\n1,10,20,30,60\n"),
    "boxes": (layout, {"width": 640, "height": 480, "a": [{"x": 1, "y": 2, "w": 30, "h": 60}]}),
    "named fractions": (
        layout,
        {"A": [[0.1, 0.1], [0.2, 0.1], [0.2, 0.3]], "B": [0.1, 0.1, 0.4, 0.1, 0.3, 0.3]},
    ),
    "YAML": (
        layout,
        "size: [640, 480]\nbays:\n- &a {id: 1, at: [[1, 2], [30, 60]]}\n- <<: *a\n  id: 2\n",
    ),
    "corner rows": (layout, "Lot\nA 10 20 40 20 40 80 10 80\nB;10,20;40,20;40,80\n"),
    "headed rows": (layout, "name,x1,y1,x2,y2\nA (EV),10,20,40,80\n"),
    "YOLO layout": (layout, "0 0.5 0.5 0.2 0.2\n1 0.1 0.1 0.2 0.1 0.2 0.3\n"),
    "CVAT": (layout, CVAT),
    "statuses": (
        lambda data: read_reports(data, UTC),
        "observed_at,space_id,status,layout_version\n2026-03-01 08:30:00+01:00,A,empty,2\n",
    ),
    "site": (
        lambda data: parse_site(data, Path("site.toml")),
        'server = "https://a.example"\npoll = 60\nverify_source = "false"\n[[camera]]\nid = "a"\n'
        'token = "t"\nsource = "rtsp://u:{password}@b"\nsource_password = "p"\ndata_dir = "~"\n'
        'stream_options = {a = "b"}\n',
    ),
    "counts": (
        lambda data: read_many_counts(data, lambda _: ZoneInfo("Europe/London")),
        'lot,capacity,occupied,time\nA,"1,200",3,2025-10-26 01:30\nA,90,-1,26/10/2025 01:00\n',
    ),
    "one lot's counts": (
        one_lots_counts,
        "observed_at;occupied;capacity\n2025-10-26T02:30:00+02:00;3;1.200\n2025-10-26 02:10;;90\n",
    ),
    "time": (moment, "2026-03-01 08:30:00+01:00"),
    "file name": (lambda data: time_in_name(text_of(data)), "cam 2026-03-01 08-30-00 PM -0300"),
    "day-first time": (moment, "Sat, 14 March 2026 8:30 PM"),
    "day-first name": (lambda data: time_in_name(text_of(data)), "cam_14.03.2026_08-30-00"),
    "camera's form": (
        lambda data: picture_in_form("multipart/form-data; boundary=b", data),
        '--b\r\nContent-Disposition: form-data; name="a"\r\n\r\n<event/>\r\n--b--\r\n',
    ),
    "spreadsheet": (
        spreadsheet,
        "Cameras\nLot,Camera,Source,User,Password,Lat,Time limit,Placement,Days\n"
        '"A, B",Gate,rtsp://10.0.0.1/s,admin,pw,45.7,1:30,on-street,3\n'
        "C,12.0,http://u:p@c/j,,,-3,2 h 15 min,,\n",
    ),
    "opening hours": (opening_hours, "Mo-Fr 08:00-18:00; sat 9-13, 14.30-2"),
    "YOLO": (box_formats.read_yolo, "0 0.5 0.5 0.2 0.2\n"),
    "VOC": (box_formats.read_voc, VOC),
    "COCO boxes": (box_formats.read_coco, COCO),
    "box table": (box_formats.read_truth, "frame,x_min,y_min,x_max,y_max\na.jpg,10,20,40,80\n"),
}


def damaged(text, chance):
    """Replaces a few pieces with an odd one or a run of the file's own, or puts one before them."""
    pieces = PIECES.findall(text)
    for _ in range(chance.randint(1, 3)):
        at, start = chance.randrange(len(pieces)), chance.randrange(len(pieces))
        own = "".join(pieces[start : start + chance.randint(1, 8)])
        new = own if chance.random() < 0.3 else chance.choice(ODD)
        pieces[at] = new + pieces[at] * (chance.random() < 0.2)
    return "".join(pieces).encode(errors="surrogateescape")


@pytest.mark.parametrize("name", CASES)
def test_a_damaged_file_raises_nothing_but_our_own_error(name):
    parse, good = CASES[name]
    text = good if isinstance(good, str) else json.dumps(good)
    assert parse(text.encode())
    chance = random.Random(0)
    for _ in range(ROUNDS):
        with suppress(InputError):
            parse(damaged(text, chance))
