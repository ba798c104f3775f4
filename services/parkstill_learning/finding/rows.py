"""Rows of spaces: tracing them, evening them out, completing them and reading them in order."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from parkstill_learning.finding.shapes import (
    COLUMNS,
    SQUARE,
    Floats,
    corners_of,
    edges_of,
    offsets,
    overlap,
    shapes_of,
)

type Row = list[int]

# Where a neighbour's centre may be, in spaces: along the row, and across it as angled bays are.
_FURTHEST, _STAGGER = 1.6, 0.7
_STRAIGHT = float(np.cos(np.radians(28)))
_LONGEST_GAP = 8


def trace_rows(shapes: Floats) -> list[Row]:
    """Chains neighbours into rows that bend only gently. Each shape is in exactly one."""
    centres = shapes[:, :2]
    neighbours = _neighbours(shapes)

    def continues(before: int, at: int, after: int) -> bool:
        return _cosine(centres[at] - centres[before], centres[after] - centres[at]) > _STRAIGHT

    def run(before: int, at: int, most: int = 3) -> int:
        ahead = (after for after in neighbours[at] if most and continues(before, at, after))
        return max((1 + run(at, after, most - 1) for after in ahead), default=0)

    # Links in a long line go first, so that bays nose to nose do not join their two rows.
    links = sorted(
        (-min(3, run(a, b) + run(b, a)), float(np.linalg.norm(centres[a] - centres[b])), a, b)
        for a, others in enumerate(neighbours)
        for b in others
        if a < b
    )
    row_of = [[index] for index in range(len(shapes))]
    for *_, a, b in links:
        first = row_of[a] if row_of[a][-1] == a else row_of[a][::-1]
        second = row_of[b] if row_of[b][0] == b else row_of[b][::-1]
        if (
            row_of[a] is not row_of[b]
            and (first[-1], second[0]) == (a, b)
            and (len(first) == 1 or continues(first[-2], a, b))
            and (len(second) == 1 or continues(a, b, second[1]))
        ):
            joined = first + second
            for index in joined:
                row_of[index] = joined
    return [row for index, row in enumerate(row_of) if row[0] == index]


def evened(shapes: Floats, rows: Sequence[Row], weights: Floats) -> Floats:
    """Draws each shape towards its neighbours', the more so the less its own weight."""
    result = shapes.copy()
    for row in rows:
        for trio in zip(row, row[1:], row[2:], strict=False):
            before, at, after = trio
            theirs = min(weights[before], weights[after])
            pull = theirs / (theirs + weights[at]) * np.array([0.5, 0.5, 1, 1, 1, 1, 1])
            result[at] += pull * ((shapes[before] + shapes[after]) / 2 - shapes[at])
    return result


def widened(shapes: Floats, rows: Sequence[Row]) -> Floats:
    """Makes each shape as wide as its row's pitch, so that neighbours meet."""
    edges = edges_of(shapes)
    for row in rows:
        for place, index in enumerate(row if len(row) >= 3 else ()):
            others = row[max(0, place - 1) : place] + row[place + 1 : place + 2]
            pitch = np.abs(offsets(shapes[[index]], shapes[others, :2])[0]).min(axis=0)
            edges[index, :, pitch.argmax()] *= np.clip(pitch.max(), 1, 1.25)
    return shapes_of(shapes[:, None, :2] + SQUARE @ edges.transpose(0, 2, 1))


def unused_bays(
    shapes: Floats, rows: Sequence[Row], sure: NDArray[np.bool_], plain: NDArray[np.bool_]
) -> Floats:
    """The bays that fit into the gaps where a row breaks off and carries on in line.

    A gap must lie between two `sure` spaces. Between two whose markings are `plain` it is left,
    since a bay there would have been seen.
    """
    corners, added = corners_of(shapes), []
    # Two in line may be nose to nose, with an aisle beyond them.
    ends = [end for row in rows if len(row) >= 3 for end in (row[-4:], row[3::-1])]
    for end in ends:
        last = shapes[end[-1]]
        step = (last[:2] - shapes[end[0], :2]) / (len(end) - 1)
        gaps = (shapes[:, :2] - last[:2]) / (step @ step)
        along, aside = gaps @ step, np.abs(gaps @ (step[1], -step[0]))
        in_line = np.flatnonzero((along > 0.5) & (aside < 0.25 + 0.06 * along))
        if not len(in_line):
            continue
        other = shapes[beyond := in_line[along[in_line].argmin()]]
        # Bays grow or shrink along the row with their distance from the camera.
        pitches = along[beyond] / np.exp((other[2] - last[2]) / 2)
        count = round(pitches)
        if (
            sure[[end[-1], beyond]].all()
            and not plain[[end[-1], beyond]].all()
            and 2 <= count <= _LONGEST_GAP + 1
            and abs(pitches / count - 1) < 0.13
            and np.abs(other[2:5] - last[2:5]).max() < 0.4
        ):
            bays = np.linspace(last, other, count + 1)[1:-1]
            if all(overlap(outline, corners) < 0.35 for outline in corners_of(bays)):
                added += list(bays)
                corners = np.vstack([corners, corners_of(bays)])
    return np.array(added).reshape(-1, COLUMNS)


def reading_order(shapes: Floats) -> list[int]:
    """Row by row from the top. A row runs left to right, or downwards if it is steep."""
    if not len(shapes):
        return []
    heights = np.ptp(corners_of(shapes)[..., 1], axis=1)
    rows = sorted(trace_rows(shapes), key=lambda row: shapes[row, 1].mean())
    lines = [[rows[0]]]
    for above, row in pairwise(rows):
        # The parts of a row that a path or a tree divides are read as one line.
        if shapes[row, 1].mean() - shapes[above, 1].mean() > heights[row].mean() / 2:
            lines.append([])
        lines[-1].append(row)
    order = []
    for line in lines:
        for row in sorted(line, key=lambda row: shapes[row, 0].mean()):
            across, down = shapes[row[-1], :2] - shapes[row[0], :2]
            order += row if (across if abs(across) >= abs(down) else down) >= 0 else row[::-1]
    return order


def _neighbours(shapes: Floats) -> list[list[int]]:
    beside = np.zeros((len(shapes), len(shapes)), bool)
    for index, shape in enumerate(shapes):
        across, along = np.sort(np.abs(offsets(shape[None], shapes[:, :2])[0]), axis=1).T
        alike = np.abs(shapes[:, 2:5] - shape[2:5]).max(axis=1) < 0.4
        beside[index] = (along > 0) & (along < _FURTHEST) & (across < _STAGGER) & alike
    return [np.flatnonzero(row).tolist() for row in beside & beside.T]


def _cosine(first: Floats, second: Floats) -> float:
    return float(first @ second / np.sqrt((first @ first) * (second @ second)))
