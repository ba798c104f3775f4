"""Reads the parts of a picture that a command is given, in shares of its width and height."""

from itertools import batched

from parkstill_core.errors import InputError

type Area = list[tuple[float, float]]


def parse_area(text: str) -> Area:
    """Reads `left,top,right,bottom`, or the `x,y` of three or more corners."""
    advice = f"{text!r} is no box: write left,top,right,bottom, each from 0 to 1, like 0,0,1,0.25"
    try:
        corners = [(x, y) for x, y in batched(map(float, text.split(",")), 2, strict=True)]
    except ValueError as error:
        raise InputError(advice) from error
    if len(corners) < 2 or not all(0 <= share <= 1 for corner in corners for share in corner):
        raise InputError(advice)
    if len(corners) > 2:
        return corners
    (left, top), (right, bottom) = corners
    if left >= right or top >= bottom:
        raise InputError(advice)
    return [(left, top), (right, top), (right, bottom), (left, bottom)]
