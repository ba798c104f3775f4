"""Where a camera's spaces lie in a frame that the teacher has not seen yet."""

from sqlalchemy import Connection, select

from parkstill_core.layouts.layout import Layout
from parkstill_core.media.images import Pixels
from parkstill_core.pipeline import view_state
from parkstill_core.privacy.masking import spaces_to_keep
from parkstill_core.view.monitor import ViewMonitor
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.learning.layout_views import saved_pipeline
from parkstill_server.learning.tables import view_monitors


class Placer:
    """Follows a shifted camera as the labelling job will, and stores nothing of what it learns."""

    def __init__(
        self, backend: Backend, connection: Connection, camera_pk: int, version: int
    ) -> None:
        own = select(view_monitors).where(view_monitors.c.camera_pk == camera_pk)
        saved = saved_pipeline(connection, camera_pk, version, connection.execute(own).first())
        self._layout = backend.layouts.layout(connection, camera_pk, version)
        self._view = view_state(saved or b"")
        self._monitor = ViewMonitor(self._layout, self._view)
        self._has_moved = self._monitor.is_lost

    def spaces_in(self, frame: Pixels, captured_at: int) -> Layout:
        view = self._monitor.inspect(frame, clock.moment(captured_at))
        # The job may know the view better by the time it sees this frame, so a move is its to find.
        is_first_move = view.fault and view.fault.code == "moved" and not self._has_moved
        return view.layout if is_first_move else spaces_to_keep(view)

    def spaces_in_old_view(self, frame: Pixels, captured_at: int) -> Layout:
        """Gives no space unless the layout is shown to fit. The frame bears on no other."""
        monitor = ViewMonitor(self._layout, self._view)
        if not monitor.has_reference:
            return self._layout.model_copy(update={"spaces": ()})
        return spaces_to_keep(monitor.inspect(frame, clock.moment(captured_at)))
