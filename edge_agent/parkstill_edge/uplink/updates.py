"""Follows the server's assignment: a new state, layout or model."""

import hashlib
import logging
import uuid
from contextlib import suppress

from parkstill_core.errors import ModelError
from parkstill_core.layouts.layout import Layout
from parkstill_core.wire.bundle import Call
from parkstill_core.wire.privacy import Privacy
from parkstill_core.wire.protocol import (
    Assignment,
    CameraState,
    Closures,
    LayoutView,
    VersionedLayout,
)
from parkstill_edge.active_config import (
    ActiveConfig,
    assigned_config,
    save_config,
    saved_config,
    verify_model,
)
from parkstill_edge.faults import ActiveFaults
from parkstill_edge.settings import Settings
from parkstill_edge.store import CAMERA_EPOCH, AgentStore, StoreError
from parkstill_edge.uplink.client import LinkError, ServerClient
from parkstill_edge.uplink.outbox import Outbox

log = logging.getLogger(__name__)

_MAX_POLLS_SKIPPED = 64
_SET_ASIDE_AT_ONCE = 1000


class Updater:
    """Keeps `active_config` in step with the server's assignment.

    It is replaced whole, so another thread never sees half an update.
    """

    def __init__(
        self,
        settings: Settings,
        client: ServerClient,
        store: AgentStore,
        outbox: Outbox,
        faults: ActiveFaults,
    ) -> None:
        assert settings.token is not None
        self._token_digest = hashlib.sha256(settings.token.get_secret_value().encode()).digest()
        self._wants_closures = settings.mqtt is not None
        self._outbox = outbox
        self._client = client
        self._store = store
        self._faults = faults
        self._assignment: Assignment | None = None
        self._failures = self._polls_to_skip = 0
        self.active_config = config = self._saved = saved_config(store)
        outbox.note_layout(config.layout_version, config.layout_digest)

    def plan(self) -> list[Call]:
        """Returns the calls that every poll makes."""
        closures = [Call(name="closures")] if self._wants_closures else []
        return [self._client.assignment_call(), *closures]

    def poll(self, after_trouble: bool) -> bool:
        """Follows the assignment, and tells whether it has changed since the last poll."""
        assignment = self._client.assignment()
        if is_new := assignment != self._assignment:
            log.info("the camera is %s", assignment.state)
            self._failures = self._polls_to_skip = 0
        layout = self._layout(assignment, in_doubt=is_new or after_trouble)
        model = self._model(assignment.model_sha256)
        view = self._view(layout, assignment.privacy)
        config = assigned_config(assignment, layout, model, self._closures(), view)
        if config != self.active_config:
            self._activate(config)
        try:
            if is_new:
                self._note_camera(assignment)
            self._assignment = assignment
            if self.active_config is not self._saved:
                save_config(self._store, assignment, self.active_config)
                self._saved = self.active_config
        except StoreError as error:  # On a full card the outbox must still drain.
            self._faults.set("storage", str(error))
        return is_new

    def _layout(self, assignment: Assignment, in_doubt: bool) -> Layout | None:
        """Returns the assigned layout, which is the one in use unless its number or content differ.

        A first-release server gives no digest, so it is asked whenever it may have been changed.
        """
        config, digest = self.active_config, assignment.layout_digest
        if assignment.layout_version is None:
            return None
        is_same = digest == config.layout_digest if digest else not in_doubt
        if is_same and assignment.layout_version == config.layout_version:
            return config.layout
        layout = self._client.layout()
        return config.layout if layout == config.layout else layout

    def _view(self, layout: Layout | None, privacy: Privacy) -> LayoutView | None:
        # A blackout area or an erased period changes the server's copy of it.
        if layout is self.active_config.layout and privacy == self.active_config.privacy:
            return self.active_config.view
        if isinstance(layout, VersionedLayout):
            return self._client.layout_view(layout.version)
        return None

    def _closures(self) -> Closures | None:
        if not self._wants_closures:
            return None
        with suppress(LinkError):  # A first-release server has no such call.
            return self._client.closures()
        return self.active_config.closures

    def _note_camera(self, assignment: Assignment) -> None:
        """Records which camera this is, and starts afresh if it is a namesake of the last."""
        key, former_key = (assignment.camera_key or "").encode(), self._store.get("camera_key")
        former_token = self._store.get("token_digest")
        if key and former_key:
            is_another = key != former_key
        else:
            # A new camera has a new token, and is not live. An old one takes a frame only once.
            has_new_token = former_token not in (None, self._token_digest)
            is_another = has_new_token and assignment.state is not CameraState.LIVE
        values = {"camera_key": key, "token_digest": self._token_digest}
        if is_another:
            log.warning("the camera was replaced on the server, and is offered any files again")
            digest = self.active_config.layout_digest
            while items := self._outbox.reports_for_other_layouts(digest, _SET_ASIDE_AT_ONCE):
                self._outbox.set_aside(items, "it was made for a camera that has been replaced")
            values[CAMERA_EPOCH] = uuid.uuid4().hex.encode()
        self._store.put(**values)

    def _activate(self, config: ActiveConfig) -> None:
        if config.layout is not self.active_config.layout and config.layout:
            spaces = len(config.layout.spaces)
            log.info("using layout %s, of %d spaces", config.layout_version, spaces)
        if config.model_sha256 != self.active_config.model_sha256 and config.model_sha256:
            log.info("using model %.12s", config.model_sha256)
        self.active_config = config

    def _model(self, sha256: str | None) -> bytes | None:
        """Returns the model asked for if it proves sound, and otherwise the one in use."""
        if sha256 in (None, self.active_config.model_sha256):
            self._faults.set("model", None)
            return self.active_config.model if sha256 else None
        if self._polls_to_skip:  # A bad file is not fetched over a metered link at every poll.
            self._polls_to_skip -= 1
            return self.active_config.model
        try:
            model = self._client.model()
            verify_model(model, sha256)
        except (LinkError, ModelError) as error:
            if self.active_config.model is None and isinstance(error, LinkError):
                raise  # Frames go on waiting in the outbox, to be judged once it arrives.
            outcome = "the old one runs" if self.active_config.model else "there is no other"
            self._faults.set("model", f"model {sha256[:12]} is not used and {outcome}: {error}")
            self._polls_to_skip = min(2**self._failures - 1, _MAX_POLLS_SKIPPED)
            self._failures += 1
            return self.active_config.model
        self._faults.set("model", None)
        return model
