"""Making found spaces a camera's layout, on an operator's word or without it."""

from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import Connection

from parkstill_core.layouts.layout import Area, Layout, Space
from parkstill_core.layouts.matching import match_spaces, with_ids
from parkstill_core.layouts.proposal import FoundSpace, Proposal
from parkstill_server.backend import Backend
from parkstill_server.base.errors import ConflictError
from parkstill_server.finding.proposals import (
    current_proposal,
    frame_to_show,
    write_fields,
)
from parkstill_server.learning.camera_overview import overview_of
from parkstill_server.learning.layout_views import save_layout
from parkstill_server.sites.cameras import Camera, Origin, camera_by_pk, lock_camera
from parkstill_server.sites.layouts import ids_ever_used

# An outline that overlaps its old self by this much is not worth a new version of the layout.
_SAME_OUTLINE = 0.7


def accept(backend: Backend, camera: Camera, shown: Layout | None) -> tuple[int, Layout]:
    """Makes the proposal the camera's checked layout, and returns that with its version.

    `shown` is what the operator looked at, since the proposal may have changed meanwhile.
    """
    with backend.database.read() as connection:
        proposal = current_proposal(connection, camera.pk)
    if proposal is None or not (shown or proposal.spaces):
        raise ConflictError(f"no spaces have been found for camera {camera.id}")
    return _adopt(backend, camera, shown or proposal.layout(), Origin.ACCEPTED)


def adopt_unchecked(backend: Backend, camera_pk: int) -> None:
    """Adopts the proposal as found and not checked, if it differs from the layout in use."""
    with backend.database.read() as connection:
        camera = camera_by_pk(connection, camera_pk)
        proposal = current_proposal(connection, camera_pk)
        if camera.has_checked_layout or proposal is None or not proposal.spaces:
            return
        layout = proposal.layout()
        if camera.layout_version:
            old = backend.layouts.layout(connection, camera_pk, camera.layout_version)
            unchanged = len(match_spaces(old, layout, _SAME_OUTLINE))
            if unchanged == len(old.spaces) == len(layout.spaces):
                return
    with suppress(ConflictError):  # An operator saved spaces just now.
        _adopt(backend, camera, layout, Origin.FOUND)


def set_ignored_areas(backend: Backend, camera_pk: int, areas: Sequence[Area]) -> None:
    """Rubs areas out of this and every later proposal, and out of an unchecked layout."""
    with backend.database.write() as connection:
        camera = lock_camera(connection, camera_pk)
        write_fields(connection, camera_pk, ignored_areas=areas)
        left = current_proposal(connection, camera_pk)
        if camera.layout_origin == Origin.FOUND and not (left and left.spaces):
            raise ConflictError("that would leave the camera no space: draw its spaces instead")
    if camera.layout_origin == Origin.FOUND:
        adopt_unchecked(backend, camera_pk)


def under_known_ids(
    backend: Backend, connection: Connection, camera: Camera, proposal: Proposal
) -> Proposal:
    """Renames a new proposal's spaces, so that each id stays at its place in the layout."""
    if not (camera.layout_version and (proposal.spaces or proposal.informal)):
        return proposal
    everything = proposal.layout({place.id for place in proposal.informal})
    carried = _carried(backend, connection, camera, everything)
    ids = dict(zip(everything.space_ids, carried.space_ids, strict=True))

    def renamed(spaces: Sequence[FoundSpace]) -> tuple[Space, ...]:
        return tuple(space.model_copy(update={"id": ids[space.id]}) for space in spaces)

    changes = {"spaces": renamed(proposal.spaces), "informal": renamed(proposal.informal)}
    return proposal.model_copy(update=changes)


def has_moved(connection: Connection, camera: Camera) -> bool:
    return any(fault.code == "moved" for fault in overview_of(connection, camera).faults)


def _adopt(backend: Backend, camera: Camera, layout: Layout, origin: Origin) -> tuple[int, Layout]:
    with backend.database.read() as connection:
        layout = _carried(backend, connection, camera, layout)
        frame = frame_to_show(connection, camera)
    return save_layout(backend, camera, layout, False, frame.id if frame else None, origin), layout


def _carried(backend: Backend, connection: Connection, camera: Camera, layout: Layout) -> Layout:
    """Gives each space the id that its place last had, also if it was left out for a while."""
    ids: dict[str, str] = {}
    for version in range(camera.layout_version or 0, 0, -1):
        old = backend.layouts.layout(connection, camera.pk, version)
        if free := set(old.space_ids) - set(ids.values()):
            pairs = match_spaces(old, layout).items()
            ids = {new_id: old_id for new_id, old_id in pairs if old_id in free} | ids
    return with_ids(layout, ids, ids_ever_used(connection, camera.pk))
