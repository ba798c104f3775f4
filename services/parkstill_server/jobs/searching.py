"""The job behind the editor's "Find spaces", which looks at a picture or at stored frames."""

from sqlalchemy import delete, select, update

from parkstill_learning.finding.propose import propose
from parkstill_learning.finding.schedule import spread
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.leases import Lease
from parkstill_server.finding.searches import frames_of_view
from parkstill_server.finding.tables import searches
from parkstill_server.jobs.finding import detect
from parkstill_server.learning.frame_files import pixels_if_stored
from parkstill_server.sites.cameras import camera_by_pk

# An operator is waiting, so this is fewer than a proposal rests on.
_FRAMES = 12


def search(backend: Backend, lease: Lease) -> None:
    own = searches.c.camera_pk == lease.camera_pk
    with backend.database.read() as connection:
        camera = camera_by_pk(connection, lease.camera_pk)
        asked = connection.execute(select(searches).where(own)).first()
        if asked is None or asked.document is not None:
            return
        stored = [(clock.moment(clock.now()), asked.picture_key)]
        if asked.picture_key is None:
            found = frames_of_view(connection, camera)
            stored = [(clock.moment(frame.captured_at), frame.key) for frame in found]

    seen = []
    for index in spread([at for at, _ in stored], _FRAMES):
        at, key = stored[index]
        if (pixels := pixels_if_stored(backend, camera, key)) is not None:
            seen.append((at, detect(backend, pixels)))
    # Pictures that have expired meanwhile would fail every retry too, so their search is dropped.
    change = (
        update(searches).values(document=propose(seen).model_dump_json())
        if seen
        else delete(searches)
    )

    with backend.database.write() as connection:
        lease.confirm(connection)
        connection.execute(change.where(own, searches.c.id == asked.id))
    if asked.picture_key:
        backend.store.delete([asked.picture_key])
