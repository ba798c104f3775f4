"""A camera's stored crops with their labels, as training and the gate take frames."""

from collections import defaultdict
from datetime import date
from functools import partial

import numpy as np
from sqlalchemy import ColumnElement, Connection, select

from parkstill_core.layouts.layout import Layout
from parkstill_core.wire.status import Probabilities
from parkstill_learning.labels.frames import LabelledFrame
from parkstill_server.base import clock
from parkstill_server.base.storage import FileStore
from parkstill_server.learning.frame_files import read_frame
from parkstill_server.learning.stored_frames import unpack_labels
from parkstill_server.learning.tables import Stage
from parkstill_server.sites.cameras import Camera
from parkstill_server.spot_checks.sheet_files import SheetRow, is_kept
from parkstill_server.spot_checks.tables import (
    IS_FOR_TRAINING,
    IS_ITS_SHEET,
    Mark,
    crop_sheets,
    spot_checks,
)


class LabelledCrops:
    def __init__(self, store: FileStore, connection: Connection, camera: Camera) -> None:
        self._store, self._connection, self._camera = store, connection, camera
        self._usable = (
            (crop_sheets.c.camera_pk == camera.pk)
            & (crop_sheets.c.stage == Stage.LABELLED)
            & is_kept()
        )

    def for_training(self, days: list[date]) -> list[LabelledFrame]:
        """Returns the training crops of those days, with the teacher's labels."""
        chosen = self._usable & IS_FOR_TRAINING & crop_sheets.c.local_day.in_(days)
        sheets = self._connection.execute(select(crop_sheets).where(chosen))
        return [self._frame(sheet, unpack_labels(sheet.labels)) for sheet in sheets]

    def checks(self, chosen: ColumnElement[bool], marked_only: bool = False) -> list[LabelledFrame]:
        """Returns spot checks, labelled by their marks and, where there is none, by the teacher."""
        by_sheet: dict[int, list[SheetRow]] = defaultdict(list)
        for row in self._connection.execute(
            select(crop_sheets, *spot_checks.c["place", "mark"])
            .join_from(crop_sheets, spot_checks, IS_ITS_SHEET)
            .where(self._usable, chosen)
        ):
            by_sheet[row.id].append(row)
        frames = []
        for rows in by_sheet.values():
            occupied = unpack_labels(rows[0].labels)
            if marked_only:
                occupied[:] = np.nan
            for row in rows:
                if row.mark in (Mark.EMPTY, Mark.OCCUPIED):
                    occupied[row.place] = row.mark == Mark.OCCUPIED
            frames.append(self._frame(rows[0], occupied))
        return frames

    def _frame(self, sheet: SheetRow, occupied: Probabilities) -> LabelledFrame:
        local_time = clock.moment(sheet.taken_at).astimezone(self._camera.zone)
        return LabelledFrame(
            local_time=local_time.replace(tzinfo=None),
            layout=Layout.model_validate_json(sheet.layout),
            occupied=occupied,
            read=partial(read_frame, self._store, self._camera.pk, sheet.key),
        )
