"""Layouts from tools that nobody has heard of, read by their shape."""

import json
import pickle
import shlex
import subprocess
import sys

import cv2
import numpy as np
import pytest

from parkstill_core.errors import InputError
from parkstill_core.layouts.files import parse_layout, read_layout
from tests.core.layouts.test_files import coco

SIZE = (400, 200)
A = [[100, 20], [140, 20], [140, 80], [100, 80]]
B = [[200, 20], [240, 20], [240, 80], [200, 80]]
NUMBERED, NAMED = ("1", "2"), ("A", "B")
CVAT = (
    '<annotations><image name="day/a.png" width="400" height="200">'
    '<polygon label="free" points="100,20;140,20;140,80;100,80"><attribute name="id">A</attribute>'
    '</polygon><box label="not_free" xtl="200" ytl="20" xbr="240" ybr="80">'
    '<attribute name="id">B</attribute></box>{}</image></annotations>'
)


def parse(file, size=SIZE, image=None):
    text = file if isinstance(file, str | bytes) else json.dumps(file)
    return parse_layout(text.encode() if isinstance(text, str) else text, size, image)


def shares(points):
    return (np.array(points) / SIZE).tolist()


def flat(points, separator=" "):
    return separator.join(map(str, np.ravel(points)))


def corners(layout):
    return np.array(layout.polygons(SIZE))


FILES = {
    "names with brackets and separators": (
        "id,x1,y1,x2,y2\nA(1),100,20,140,80\nB; [EV],200,20,240,80\n",
        ("A(1)", "B; [EV]"),
    ),
    "bracketed corners under a header": (
        "id,x1,y1,x2,y2\nA,(100,20),(140,80)\nB,[200, 20], [240, 80]\n",
        NAMED,
    ),
    "polygons": ([A, B], NUMBERED),
    "closed contours": ([[[point] for point in each + each[:1]] for each in (A, B)], NUMBERED),
    "by name": ({"A": A, "B": B}, NAMED),
    "records by name": ({"lot": {"A": {"umriss": A}, "B": {"umriss": B}}}, NAMED),
    "pairs of id and polygon": ([["A", A], ["B", B]], NAMED),
    "fractions": ([{"id": "A", "polygon": shares(A)}, {"id": "B", "polygon": shares(B)}], NAMED),
    "keyed points": (
        {"spaces": [{"p": [{"x": x, "y": y} for x, y in s]} for s in (A, B)]},
        NUMBERED,
    ),
    "polygon and box": (
        [{"bbox": [1, 2, 9, 9], "color": [9, 9, 9, 9], "poly": s} for s in (A, B)],
        NUMBERED,
    ),
    "keyed boxes": ([{"x": x, "y": 20, "Width": 40, "Height": 60} for x in (100, 200)], NUMBERED),
    "centred boxes": ([{"cx": x, "cy": 0.25, "w": 0.1, "h": 0.3} for x in (0.3, 0.55)], NUMBERED),
    "bare boxes": ([[100, 20, 40, 60], [200, 20, 40, 60]], NUMBERED),
    "two corners": ([A[::2], B[2::-2]], NUMBERED),
    "YAML": (
        f"# North\n- id: 010\n  coordinates: {A}\n- id: no\n  coordinates: {B}\n",
        ("010", "no"),
    ),
    "YAML with aliases": (
        "- &a {name: A, x: 100, y: 20, w: 40, h: 60}\n- {<<: *a, name: B, x: 200}",
        NAMED,
    ),
    "YAML with tuples": (f"A: !!python/tuple {A}\nB:\n  coordinates: {flat(B, ',')}", NAMED),
    "corners": (f"{flat(A)}\r\n\r\n{flat(B)}\r\n", NUMBERED),
    "corners after an id": (f"North lot\n7,{flat(A, ',')}\n9.0, {flat(B, ', ')},,", ("7", "9")),
    "an empty column": (
        f"A,{flat(A[0], ',')},,{flat(A[1:], ',')}\nB,200,20,,{flat(B[1:], ',')}",
        NAMED,
    ),
    "corners in brackets": (f"A {A}\nB {B}", NAMED),
    "corners as pairs": ("A 100,20 140,20 140,80 100,80\nB;200,20;240,20;240,80;200,80", NAMED),
    "a header": ("X1;Y1;X2;Y2;Name;Taken\n100,0;20;140;80;A;1\n200;20;240;80;B;0", NAMED),
    "boxes with no id": ("x,y,w,h\n100,20,40,60\n200,20,40,60", NUMBERED),
    "YOLO boxes": ("0 0.3 0.25 0.1 0.3\n0 0.55 0.25 0.1 0.3", NUMBERED),
    "YOLO with confidences": ("0 0,3 0,25 0,1 0,3 0,9\n0 0,55 0,25 0,1 0,3 0,8", NUMBERED),
    "YOLO polygons or oriented boxes": (f"0 {flat(shares(A))}\n0 {flat(shares(B))}", NUMBERED),
    "CVAT": (CVAT.format(""), NAMED),
}


@pytest.mark.parametrize("name", FILES)
def test_every_shape_of_file_gives_the_same_spaces(name):
    file, ids = FILES[name]
    layout, notes = parse(file)
    assert (layout.space_ids, notes) == (ids, [])
    np.testing.assert_allclose(corners(layout), [A, B], atol=0.01)


def test_bare_boxes_that_all_rise_are_pairs_of_corners():
    layout, _ = parse([[x, 20, x + 40, 80] for x in (100, 200, 250, 300)])
    np.testing.assert_allclose(corners(layout)[:2], [A, B])


def test_fractions_and_a_stated_size_need_no_size():
    np.testing.assert_allclose(corners(parse([shares(A), shares(B)], None).layout), [A, B])
    assert parse({"frame_size": SIZE, "bays": [A, B]}, None).layout.image_size == SIZE


@pytest.mark.parametrize(
    ("suffix", "ground", "paints"),
    [(".png", 0, (255, 255)), (".jpg", 0, (255, 255)), (".png", 255, (0, 0)), (".png", 0, (1, 2))],
)
def test_a_mask_gives_its_patches_and_tells_of_specks(suffix, ground, paints):
    mask = np.full(SIZE[::-1], ground, np.uint8)
    for points, paint in zip((A, B), paints, strict=True):
        cv2.fillPoly(mask, [np.array(points)], paint)
    mask[150:153, 10:13] = paints[0]
    layout, notes = parse(cv2.imencode(suffix, mask)[1].tobytes(), None)
    assert (layout.image_size, len(notes), "Left out 1 " in notes[0]) == (SIZE, 1, True)
    assert [sorted(each) for each in corners(layout).tolist()] == [sorted(A), sorted(B)]


def of_classes(*names):
    file = coco(*({"category_id": at} for at in range(len(names))))
    return file | {"categories": [{"id": at, "name": name} for at, name in enumerate(names)]}


@pytest.mark.parametrize(
    ("file", "spaces", "note"),
    [
        (of_classes("free", "busy"), 2, ""),
        (of_classes("parking space", "disabled"), 2, ""),
        (
            of_classes("empty", "car"),
            2,
            "Took these classes as spaces, which you should check: 'car'",
        ),
        (of_classes("free", "belegt"), 2, "check: 'belegt' (1)"),
        (of_classes("space", "car", "no-parking"), 1, "Left out 2 shapes of a class that is no"),
        (coco({"segmentation": [np.ravel(A).tolist()] * 2}), 1, "after a space's first polygon"),
        (coco({}, {"image_id": 5}), 1, "'image 5' (1)"),
        (CVAT.format('<polyline points="1,1;9,9"/>'), 2, "'polyline' (1)"),
        ({"A": A, "ignore_regions": [B, B]}, 1, "'ignore_regions' (2)"),
        ([{"id": "A", "points": A}, {"id": "B", "points": [[1, 2]]}], 1, "box: 'B' (1)"),
        ({"A": A, "B": B, "C": [[1, 2], [3, None], [4, 5]]}, 2, "box: 'C' (1)"),
        ({"north": [A], "south": [B]}, 2, "several lists"),
        (f"100 20 140\n{flat(B)}", 1, "Took line 1 for a title"),
    ],
)
def test_no_shape_is_dropped_without_a_note(file, spaces, note):
    layout, notes = parse(file)
    assert (len(layout.spaces), len(notes)) == (spaces, bool(note))
    assert note in "".join(notes)


@pytest.mark.parametrize("name", ["lot 1.png", "shots/Lot 1.PNG", "lot 1", "lot-1_png.rf.0a1b.jpg"])
def test_a_picture_is_found_under_the_name_that_roboflow_gave_it(name):
    images = ("lot-11_png.rf.ffff.jpg", "lot-1_png.rf.0a1b.jpg")
    file = coco({}, {"image_id": 1}, {"image_id": 1}, images=images)
    assert len(parse(file, image=name).layout.spaces) == 2


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
PHOTO = cv2.imencode(".png", np.random.default_rng(0).integers(0, 255, (64, 64), np.uint8))[1]
REFUSALS = {
    "past the last heading": "id,x1,y1,x2,y2\nA,100,20,140,80\nB,2,200,20,240,80\n",
    "no comment or code fence": f'```json\n{{"A": {A}}}\n```',
    "at most 250,000 values": BOMB,
    "no whole value": "a: &a [*a]",
    "nested more than 20": "a: " + "[" * 30 + "]" * 30,
    "at most 4 MB": "- 1\n" * 2**21,
    "Python objects": "- !!python/object/apply:builtins.len [[]]",
    "not valid YAML": "a: [1\nb: 2",
    "'A' is repeated": f'{{"A": {A}, "A": {B}}}',
    "single points": A,
    "size or with a second corner": [[10, 20, 40, 80]],
    "corner or its centre": [[0.5, 0.5, 0.1, 0.1]],
    "give its four corners": [{"x": 9, "y": 9, "w": 30, "h": 60, "angle": 1}],
    "six numbers": "1 100 20 40 60 0\n2 200 20 40 60 1",
    "id or a status": f"{flat(A)} 0\n{flat(B)} 1\n{flat(B)} 1",
    "is a sum": f"A {flat(A)}\nTotal {flat(B)}",
    "lacks a corner's x or y": "x1,y1,x2,y2,x3,y3,x4\n100,20,140,20,140,80,100",
    "line 2 lacks a plain number.*'y4': ''": "x1,y1,x2,y2,x3,y3,x4,y4\n100,20,140,20,140,80,100",
    "odd count": f"{flat(A)}\n{flat(B)} 7",
    "line 2: '2OO' is not a number": f"{flat(A)}\n200 20 240 20 240 80 2OO 80",
    "write '1.240' as a plain number": "1.240 20 140 20 140 80 100 80",
    "no mask.*Accepted are": PHOTO.tobytes(),
    "nor a picture.*Accepted are": b"PK\x03\x04\xff",
    "<svg>.*Accepted are": "<svg/>",
    "no polygon or box.*Accepted are": {"hello": "there"},
    "no line.*Accepted are": "Dear all",
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_what_is_unclear_or_too_much_is_refused_with_its_cause(cause):
    with pytest.raises(InputError, match=cause):
        parse(REFUSALS[cause])


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_pickle_is_refused_by_name(protocol):
    for value in ([A, B], {"A": A}):
        with pytest.raises(InputError, match="Python pickle"):
            parse(pickle.dumps(value, protocol))


def test_the_line_that_a_pickles_refusal_gives_makes_a_layout(tmp_path):
    (tmp_path / "FILE").write_bytes(pickle.dumps([np.array(A), np.array(B)]))
    with pytest.raises(InputError) as refusal:
        read_layout(tmp_path / "FILE")
    *arguments, _, _ = shlex.split(str(refusal.value).partition("with: python ")[2])
    printed = subprocess.check_output([sys.executable, *arguments], cwd=tmp_path)
    np.testing.assert_allclose(corners(parse(printed).layout), [A, B])


@pytest.mark.parametrize(
    ("name", "spaces", "first_corner"),
    [
        ("boxes.json", 9, (574, 201)),
        ("corners.txt", 56, (149, 699)),
        ("yolo.txt", 28, (87.68, 13.22)),
        ("named-regions.json", 8, (429, 545)),
        ("normalised-polygons.json", 7, (687.33, 500.61)),
    ],
)
def test_files_as_their_owners_saved_them(data, name, spaces, first_corner):
    layout = read_layout(data / "field/layouts" / name, size_wh=(1920, 1080), image_name="0.png")
    assert len(layout.spaces) == spaces
    np.testing.assert_allclose(layout.spaces[0].points[0], first_corner, atol=0.02)


def test_a_real_mask_and_a_real_cvat_file(data):
    mask = read_layout(data / "field/layouts/mask.png")
    assert [len(space.points) for space in mask.spaces] == [4] * 396
    cvat = read_layout(data / "field/layouts/cvat.xml", image_name="0.png")
    assert (cvat.image_size, len(cvat.spaces)) == ((1200, 621), 28)
