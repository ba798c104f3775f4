"""Answers an operator's request for one fresh picture."""

import logging
import threading

from parkstill_core.errors import InputError
from parkstill_core.media.footage import Shot
from parkstill_core.media.images import Pixels
from parkstill_core.privacy.masking import mask_frame
from parkstill_core.wire.privacy import Privacy
from parkstill_edge.uplink.client import BlockedError, LinkError, RefusedError, ServerClient

log = logging.getLogger(__name__)


class PictureSender:
    """Keeps the picture in memory until it is sent, so that no whole frame is ever on the card."""

    def __init__(self, client: ServerClient, wake: threading.Event) -> None:
        self._client = client
        self._wake = wake
        self._taken_under: Privacy | None = None
        self._waiting: tuple[Privacy, bytes] | None = None

    @property
    def is_ready(self) -> bool:
        return self._waiting is not None

    def offer(self, shot: Shot, frame: Pixels, privacy: Privacy) -> None:
        """Takes every frame, and keeps the first one after a request."""
        if privacy.picture_request is None or privacy == self._taken_under:
            return
        self._taken_under = privacy
        try:
            self._waiting = privacy, mask_frame(shot.data(), frame, None, privacy.blackout)
        except InputError as error:
            log.warning("no fresh picture is sent: %s", error)
        self._wake.set()

    def send(self, privacy: Privacy) -> None:
        """Sends the picture, unless the request or the blackout areas have changed since."""
        if (waiting := self._waiting) is None:
            return
        taken_under, picture = waiting
        if taken_under == privacy:
            try:
                self._client.send_picture(picture)
                log.info("sent the fresh picture that an operator asked for")
            except LinkError as error:
                # 409 says that the request is over.
                if not isinstance(error, RefusedError | BlockedError) and error.status != 409:
                    raise
                log.warning("the fresh picture is dropped: %s", error)
        if self._waiting is waiting:
            self._waiting = None
