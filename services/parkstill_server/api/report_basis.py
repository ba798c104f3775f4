"""Checks that an agent's reports rest on the polygons, and the report, that the server holds."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from fastapi import HTTPException, Request

from parkstill_core.errors import InputError
from parkstill_core.text.times import parse_time, to_utc
from parkstill_core.wire.protocol import LAYOUT_HEADER, SINCE_HEADER
from parkstill_core.wire.status_csv import Report
from parkstill_server.base import clock
from parkstill_server.base.errors import ConflictError
from parkstill_server.occupancy.continuity import Changes
from parkstill_server.sites.cameras import Camera

_SEND_WHOLE = "these changes do not follow from the server's newest report: send every space"
_FIRST_RELEASE_AGENT = "python-httpx/"


@asynccontextmanager
async def checked_basis(
    request: Request, camera: Camera, reports: Sequence[Report]
) -> AsyncIterator[None]:
    """Wraps the storing of reports, and raises where they rest on something else."""
    state, headers = request.app.state, request.headers
    if digest := headers.get(LAYOUT_HEADER):
        for version in {report.layout_version or camera.layout_version for report in reports}:
            if version and digest != await state.layout_digests.of(camera.pk, version):
                raise InputError(f"it was made for other polygons than layout version {version}'s")

    ask_afterwards = False
    if text := headers.get(SINCE_HEADER):
        since = clock.instant(to_utc(parse_time(text), camera.zone))
        if await state.continuity.submit(Changes(camera.pk, reports[0], since)):
            raise ConflictError(_SEND_WHOLE)
    elif not digest and headers.get("user-agent", "").startswith(_FIRST_RELEASE_AGENT):
        ask_afterwards = await state.continuity.submit(Changes(camera.pk, reports[0], None))
    yield
    if ask_afterwards:
        # After any failure such an agent sends the same again, whole. The reports are stored
        # first, so that another program taken for one loses nothing, and its repeat succeeds.
        raise HTTPException(503, _SEND_WHOLE, {"Retry-After": "1"})
