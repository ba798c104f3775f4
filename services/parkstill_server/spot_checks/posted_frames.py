"""Spot checks of a live camera with no agent, which the server cuts from the frames it posts."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import structlog

from parkstill_core.crop_sheets import draw_sheets
from parkstill_core.errors import ParkstillError
from parkstill_core.media.images import Pixels
from parkstill_core.pipeline import Observation
from parkstill_core.wire.crops import CropSheet
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.sites.cameras import Camera
from parkstill_server.spot_checks.intake import store_sheet


def sheets_of(
    camera: Camera, frame: Pixels, seen: Observation, at: int, previous_at: int | None
) -> list[CropSheet]:
    """Draws from a frame that the server has judged, just as an agent would."""
    if not ((request := camera.crop_request) and camera.model_sha256 and previous_at):
        return []
    sheets = draw_sheets(
        request,
        frame,
        replace(seen.view, hidden=np.isnan(seen.occupied)),  # Also what masking has destroyed.
        seen.statuses,
        at=clock.moment(at),
        previous_at=clock.moment(previous_at),
        model_sha256=camera.model_sha256,
        blackout=camera.blackout_areas,
    )
    return list(sheets)


def store_sheets(backend: Backend, camera: Camera, sheets: Iterable[CropSheet]) -> None:
    """Stores those that it can. They are a sample, and must not stop the camera's statuses."""
    for sheet in sheets:
        try:
            store_sheet(backend, camera, sheet)
        except ParkstillError as error:
            structlog.get_logger().warning("crops dropped", camera=camera.id, reason=str(error))
