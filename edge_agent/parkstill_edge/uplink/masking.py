"""Masks frames on their way into the outbox, and again there when the rule for it changes."""

import logging
import time
from dataclasses import replace
from datetime import datetime

from parkstill_core.errors import InputError
from parkstill_core.media.footage import Shot
from parkstill_core.media.images import Pixels, decode_image
from parkstill_core.privacy.masking import mask_frame, sample_slot, spaces_to_keep
from parkstill_core.privacy.stamps import stamp_of
from parkstill_core.view.monitor import ViewCheck
from parkstill_edge.active_config import ActiveConfig
from parkstill_edge.observer import Observer
from parkstill_edge.store import AgentStore
from parkstill_edge.uplink.outbox import Outbox, OutboxItem

log = logging.getLogger(__name__)

_TURN_SECONDS = 1  # The other cameras of a site wait meanwhile.


class FrameMasker:
    """Masks one camera's frames, in the order of their capture."""

    def __init__(self) -> None:
        self._sampled: int | None = None

    def of_shot(
        self, shot: Shot, frame: Pixels, at: datetime, observer: Observer, config: ActiveConfig
    ) -> bytes | None:
        """Masks the frame that `observer` has just seen. One that cannot be masked is not sent."""
        try:
            return self.mask(shot.data(), frame, at, observer.last_view, config)
        except InputError as error:
            log.warning("%s is not sent: %s", shot.name, error)
            return None

    def mask(
        self, data: bytes, frame: Pixels, at: datetime, view: ViewCheck | None, config: ActiveConfig
    ) -> bytes:
        """`view` is the check of this frame, and None for a camera with no layout."""
        layout = spaces_to_keep(view) if view else None
        if config.privacy.wants_samples and self._sampled != sample_slot(at):
            self._sampled, layout = sample_slot(at), None
        return mask_frame(data, frame, layout, config.privacy.blackout)


class BacklogMasker:
    """Brings the frames that wait in the outbox under the present layout and blackout areas."""

    _checked_id: int

    def __init__(self, outbox: Outbox, store: AgentStore) -> None:
        self._outbox = outbox
        self._store = store
        self._begin(ActiveConfig())

    def is_behind(self, config: ActiveConfig) -> bool:
        self._follow(config)
        return self._is_behind

    def catch_up(self, config: ActiveConfig) -> None:
        """Rewrites frames that were queued under another rule, for as long as one turn lasts."""
        self._follow(config)
        if config.mask_digest is None:
            return
        deadline = time.monotonic() + _TURN_SECONDS
        # If this fails, as on a full card, `masked` still serves as each frame is sent.
        try:
            while item := self._outbox.frame_after(self._checked_id):
                self._checked_id = item.id
                if item.layout_digest != config.mask_digest:
                    self._is_behind = True
                    self._rewrite(item, config)
                    if time.monotonic() > deadline:
                        return
            if self._is_behind:
                self._store.empty_log()
        except Exception as error:  # The site's one thread must go on, whatever it is.
            log.warning("cannot mask the frames in the outbox: %s", error)
        self._is_behind = False

    def masked(self, item: OutboxItem, config: ActiveConfig) -> bytes:
        """A queued frame as it may leave the device now."""
        self._follow(config)
        if config.mask_digest in (None, item.layout_digest):
            return item.body
        frame = decode_image(item.body)
        if not stamp_of(item.body).is_whole:
            # What an earlier layout kept is all there is, and the server narrows it down.
            return mask_frame(item.body, frame, None, config.privacy.blackout)
        self._observer.observe(frame, item.at, self._without_model)
        return self._masker.mask(item.body, frame, item.at, self._observer.last_view, config)

    def rest(self) -> None:
        """Lets go of the view, which it takes up from the store if it is needed again."""
        self._observer = Observer(self._store)

    def _rewrite(self, item: OutboxItem, config: ActiveConfig) -> None:
        try:
            self._outbox.replace_frame(item, self.masked(item, config), config.mask_digest)
        except InputError as error:
            log.warning("set aside a frame that cannot be masked: %s", error)
            self._outbox.set_aside([item], str(error))

    def _follow(self, config: ActiveConfig) -> None:
        if config.mask_digest != self._without_model.mask_digest:
            self._begin(config)

    def _begin(self, config: ActiveConfig) -> None:
        self._without_model = replace(config, model=None)
        self._observer, self._masker = Observer(self._store), FrameMasker()
        self._checked_id, self._is_behind = 0, config.mask_digest is not None
