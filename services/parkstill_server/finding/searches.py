"""The editor's "Find spaces": asking for a search, and merging its result with a drawing."""

import secrets
from contextlib import suppress

import cv2
import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import Connection, select

from parkstill_core.layouts.alignment import align
from parkstill_core.layouts.layout import MAX_SPACES, Layout, Space
from parkstill_core.layouts.matching import with_ids
from parkstill_core.layouts.proposal import Proposal
from parkstill_core.media.images import decode_image
from parkstill_server.backend import Backend
from parkstill_server.base.database import replacing
from parkstill_server.base.errors import ConflictError, NotFoundError
from parkstill_server.base.leases import failures_of, reset_failures
from parkstill_server.base.storage import camera_folder
from parkstill_server.finding.adoption import has_moved
from parkstill_server.finding.proposals import ignored_areas, without
from parkstill_server.finding.schedule import Candidate
from parkstill_server.finding.tables import searches
from parkstill_server.learning.large_pictures import decoding_turn
from parkstill_server.learning.layout_views import view_of
from parkstill_server.learning.tables import IS_STORED, Masking, Stage, frames
from parkstill_server.sites.cameras import Camera, lock_camera
from parkstill_server.sites.layouts import ids_ever_used

SEARCH_JOB = "search"
# A found space is drawn already if this much of it lies in drawn ones.
_COVERED = 0.35
_MASK_SIDE = 1500


class Search(BaseModel):
    id: str
    done: bool
    failure: str | None = Field(description="Why its job is failing, if it is.")


class Merged(BaseModel):
    layout: Layout
    added: list[str] = Field(default=[], description="The ids of the spaces that were missing.")
    lost: list[str] = Field(default=[], description="Those that a moved camera no longer sees.")
    ambiguous: bool = Field(default=False, description="The ids may be a space out.")


def request_search(backend: Backend, camera: Camera, picture: bytes) -> Search:
    """Makes a search due, in `picture` or, if that is empty, in the stored frames."""
    search_id = secrets.token_hex(8)
    key = f"{camera_folder(camera.pk)}/searches/{search_id}" if picture else None
    if picture:
        with decoding_turn(backend.settings, picture):
            decode_image(picture)
    with backend.database.write() as connection:
        lock_camera(connection, camera.pk)
        if not (picture or frames_of_view(connection, camera)):
            raise ConflictError(
                f"camera {camera.id} has no stored frame that is whole: "
                "ask it for a fresh picture, or choose one"
            )
        own = searches.c.camera_pk == camera.pk
        replaced = connection.scalar(select(searches.c.picture_key).where(own))
        row = {"camera_pk": camera.pk, "id": search_id, "picture_key": key, "document": None}
        connection.execute(replacing(connection, searches), row)
        reset_failures(connection, camera.pk, SEARCH_JOB)
        if key:  # Under the camera's lock, so that a deletion cannot leave the file behind.
            backend.store.put(key, picture)
    backend.store.delete([replaced] if replaced else [])
    return Search(id=search_id, done=False, failure=None)


def get_search(connection: Connection, camera: Camera, search_id: str) -> Search:
    done = _document(connection, camera, search_id) is not None
    reasons = [each.reason for each in failures_of(connection, camera.pk) if each.job == SEARCH_JOB]
    return Search(id=search_id, done=done, failure=reasons[0] if reasons else None)


def frames_of_view(connection: Connection, camera: Camera) -> list[Candidate]:
    """The stored frames that show all of the camera's newest view, oldest first."""
    rows = connection.execute(
        select(*frames.c[*Candidate._fields, "stage", "layout_version", "masking"])
        .where(frames.c.camera_pk == camera.pk, IS_STORED, frames.c.stage != Stage.OLD_VIEW)
        .order_by(frames.c.captured_at)
    ).all()
    fitting = [row for row in rows if row.stage in (Stage.LABELLED, Stage.JUDGED)]
    if camera.runs_student and has_moved(connection, camera):
        rows = [row for row in rows if row.stage == Stage.PICTURE]  # Its frames may be weeks old.
    elif fitting and has_moved(connection, camera):
        rows = [row for row in rows if row.captured_at > fitting[-1].captured_at]
    elif fitting and camera.layout_version:
        since = view_of(connection, camera.pk, camera.layout_version).since
        pictures = [row for row in rows if row.stage == Stage.PICTURE]
        rows = [row for row in fitting if row.layout_version >= since] + pictures
    # The others are masked already, or will be before the search reads them.
    whole = (Masking.LEFT_WHOLE,) if camera.masks_all else (Masking.LEFT_WHOLE, Masking.NOT_YET)
    found = (Candidate._make(row[:4]) for row in rows if row.masking in whole)
    return sorted(found, key=lambda frame: frame.captured_at)


def merge(
    connection: Connection, camera: Camera, search_id: str, drawn: Layout | None, moved: bool
) -> Merged:
    """Adds the found spaces that `drawn` lacks or, after a move, carries it to the new view."""
    document = _document(connection, camera, search_id)
    if document is None:
        raise ConflictError("the search is not done yet")
    found = Proposal.model_validate_json(document)
    if moved and drawn:
        aligned = align(drawn, found.layout())
        return Merged(layout=aligned.layout, lost=aligned.lost, ambiguous=aligned.is_ambiguous)
    # Areas were rubbed out of the first view, and mean nothing in a later one.
    if (
        not camera.layout_version
        or view_of(connection, camera.pk, camera.layout_version).since == 1
    ):
        found = without(found, ignored_areas(connection, camera.pk))
    kept = drawn.spaces if drawn else ()
    used = ids_ever_used(connection, camera.pk) | {space.id for space in kept}
    renamed = with_ids(found.layout(), {}, used)
    added = _missing(drawn, renamed) if drawn else renamed.spaces
    size = drawn.image_size if drawn else found.image_size
    layout = Layout(image_size=size, spaces=(*kept, *added))
    return Merged(layout=layout, added=[space.id for space in added])


def _missing(drawn: Layout, found: Layout) -> tuple[Space, ...]:
    """The found spaces that are not drawn, in the drawing's pixels."""
    mask_size = (_MASK_SIDE, _MASK_SIDE)
    covered = np.zeros(mask_size, np.uint8)
    for outline in drawn.polygons(mask_size):
        cv2.fillPoly(covered, [outline.round().astype(np.int32)], (1,))
    missing = []
    for space, outline in zip(found.spaces, found.polygons(mask_size), strict=True):
        corners = outline.round().astype(np.int32).clip(0, _MASK_SIDE - 1)
        left, top, width, height = cv2.boundingRect(corners)
        own = np.zeros((height, width), np.uint8)
        cv2.fillPoly(own, [corners], (1,), offset=(-left, -top))
        if covered[top : top + height, left : left + width][own > 0].mean() < _COVERED:
            with suppress(ValueError):  # Too small to be a space on a smaller picture.
                points = (outline / _MASK_SIDE * drawn.image_size).round(1).tolist()
                missing.append(Space(id=space.id, points=points))
    return tuple(missing[: MAX_SPACES - len(drawn.spaces)])


def _document(connection: Connection, camera: Camera, search_id: str) -> str | None:
    own = (searches.c.camera_pk == camera.pk) & (searches.c.id == search_id)
    row = connection.execute(select(searches.c.document).where(own)).first()
    if row is None:
        raise NotFoundError(
            "there is no such search: a newer one took its place, or its frames expired"
        )
    document: str | None = row.document
    return document
