"""A report as it is stored: what it stated, and what that made of every space.

Keeping what was stated lets a late report be slotted in. Keeping the outcome lets the present be
read from one row.
"""

import struct
from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import cache, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row, select

from parkstill_core.errors import InputError
from parkstill_core.text.tables import without_decimals
from parkstill_core.wire.freshness import GAPS_KEPT, status_life
from parkstill_core.wire.status import Status
from parkstill_server.base import clock
from parkstill_server.occupancy.tables import reports
from parkstill_server.sites.layouts import LayoutCache
from parkstill_server.sites.tables import cameras

# A cell is four bits per space. Where two reports of one moment differ, the higher code wins.
STATUSES = (Status.UNKNOWN, Status.EMPTY, Status.OCCUPIED)
UNKNOWN_CODE, EMPTY_CODE, OCCUPIED_CODE = range(3)
STATUS_BITS = 3
STATED = 4
_STATED_CODES = {status: STATED | code for code, status in enumerate(STATUSES)}
_LONGEST_GAP = 2**16 - 1  # Seconds. A longer one gives the same life, and is stored as this.
# A longer silence is no interval, so a stray date has no say in a status's life.
_LONGEST_SILENCE = 365 * clock.DAY

type Cells = NDArray[np.uint8]
type Positions = Mapping[str, int]

ENTRY_COLUMNS = reports.c["observed_at", "layout_version", "cells", "gaps", "life_seconds"]
_COLUMN_NAMES = ENTRY_COLUMNS.keys()
_other = reports.alias()
IS_LATEST = (reports.c.camera_pk == cameras.c.pk) & (
    reports.c.observed_at
    == select(_other.c.observed_at)
    .where(_other.c.camera_pk == cameras.c.pk)
    .order_by(_other.c.observed_at.desc())
    .limit(1)
    .correlate(cameras)
    .scalar_subquery()
)
"""Joins each camera to its newest report."""


class Entry(NamedTuple):
    observed_at: int
    layout_version: int
    packed: bytes
    packed_gaps: bytes = b""
    """Seconds between the reports that led up to this one."""
    life_seconds: int = 0

    @classmethod
    def of_row(cls, row: Row[*tuple[Any, ...]]) -> Self:
        """Builds an entry from a row that starts with `ENTRY_COLUMNS`."""
        return cls(*row[: len(cls._fields)])

    @classmethod
    def stating(
        cls, at: int, version: int, statuses: Mapping[str, Status], positions: Positions
    ) -> Self:
        cells = bytearray(len(positions))
        try:
            for space_id, status in statuses.items():
                known_as = space_id if space_id in positions else without_decimals(space_id)
                cells[positions[known_as]] = _STATED_CODES[status]
        except KeyError as error:
            raise InputError(
                f"unknown space {space_id[:64]!r}: it is not in layout version {version}"
            ) from error
        return cls(at, version, _pack(np.frombuffer(cells, np.uint8)))

    @property
    def expires_at(self) -> int:
        return self.observed_at + self.life_seconds * clock.SECOND

    def cells(self) -> Cells:
        """The report's cells in the layout's order, padded with an unknown to an even length."""
        pairs = np.frombuffer(self.packed, np.uint8)
        return np.concatenate([pairs & 15, pairs >> 4])

    def status_at(self, position: int) -> int:
        """Returns one space's status code, without unpacking the rest."""
        is_high, index = divmod(position, len(self.packed))
        return self.packed[index] >> 4 * is_high & STATUS_BITS

    def statuses(self, own: Positions, wanted: Positions) -> Cells:
        """Returns the status codes in the order of `wanted`, which may be of another version."""
        codes: Cells = self.cells()[: len(own)] & np.uint8(STATUS_BITS)
        if wanted is own:
            return codes
        return np.array(
            [codes[own[id_]] if id_ in own else UNKNOWN_CODE for id_ in wanted], np.uint8
        )

    def merged(self, other: Self) -> Self:
        """Merges two reports of one moment, with the same result whichever came first."""
        if other.layout_version != self.layout_version:
            return max(self, other, key=lambda entry: entry.layout_version)
        return self._replace(packed=_pack(np.maximum(self.cells(), other.cells())))

    def following(self, previous: Self | None, carried: bytes = b"") -> Self:
        """Returns this report with its life set, and packed cells `carried` for what it left out.

        The cells are worked on as one integer, which is many times quicker than as an array.
        """
        gaps = b""
        if previous:
            gaps = previous.packed_gaps
            if (silence := self.observed_at - previous.observed_at) < _LONGEST_SILENCE:
                gap = min(silence // clock.SECOND, _LONGEST_GAP)
                gaps = (gaps + gap.to_bytes(2, "little"))[-2 * GAPS_KEPT :]
        # More reports never make fewer gaps, so any that are missing were of deleted rows.
        gaps = self.packed_gaps[: max(len(self.packed_gaps) - len(gaps), 0)] + gaps
        cells, ones = int.from_bytes(self.packed), _ones(len(self.packed))
        stated = (cells & ones * STATED) // STATED * 15
        cells = cells & stated | int.from_bytes(carried) & ones * STATUS_BITS & ~stated
        packed = cells.to_bytes(len(self.packed))
        return type(self)(self.observed_at, self.layout_version, packed, gaps, _life_seconds(gaps))

    def row(self, camera_pk: int) -> dict[str, object]:
        cells, ones = int.from_bytes(self.packed), _ones(len(self.packed))
        return dict(
            zip(_COLUMN_NAMES, self, strict=True),
            camera_pk=camera_pk,
            occupied=(cells & ones * OCCUPIED_CODE).bit_count(),
            empty=(cells & ones * EMPTY_CODE).bit_count(),
        )


def outcome_of(
    connection: Connection,
    layouts: LayoutCache,
    camera_pk: int,
    entry: Entry,
    previous: Entry | None,
) -> Entry:
    """Returns a report with what it takes over from the one before, while that still holds."""
    if previous is None or entry.observed_at > previous.expires_at:
        return entry.following(previous)
    if previous.layout_version == entry.layout_version:
        return entry.following(previous, previous.packed)
    own = layouts.positions(connection, camera_pk, previous.layout_version)
    wanted = layouts.positions(connection, camera_pk, entry.layout_version)
    return entry.following(previous, _pack(previous.statuses(own, wanted)))


def unpack_statuses(packed: Sequence[bytes], spaces: int) -> Cells:
    """Unpacks reports of one layout into status codes, as (reports, spaces)."""
    pairs = np.frombuffer(b"".join(packed), np.uint8).reshape(len(packed), (spaces + 1) // 2)
    return np.hstack([pairs, pairs >> 4])[:, :spaces] & np.uint8(STATUS_BITS)


def _pack(cells: Cells) -> bytes:
    """Packs cells two to a byte: the first half in the low bits, the second in the high bits."""
    half = (len(cells) + 1) // 2
    pairs = cells[:half].copy()
    pairs[: len(cells) - half] |= cells[half:] << 4
    return pairs.tobytes()


@cache
def _ones(length: int) -> int:
    """Returns `length` bytes of cells that each hold 1, as one integer."""
    return int.from_bytes(b"\x11" * length)


@lru_cache(maxsize=4096)
def _life_seconds(packed_gaps: bytes) -> int:
    gaps = struct.unpack(f"<{len(packed_gaps) // 2}H", packed_gaps)
    return status_life([timedelta(seconds=gap) for gap in gaps]).seconds
