"""Follows the server's assignment: a new state, layout or model."""

import logging

from parkstill_core.errors import ModelError
from parkstill_core.wire.protocol import Assignment
from parkstill_edge.active_config import (
    ActiveConfig,
    assigned_config,
    save_config,
    saved_config,
    verify_model,
)
from parkstill_edge.faults import ActiveFaults
from parkstill_edge.store import AgentStore, StoreError
from parkstill_edge.uplink.client import LinkError, ServerClient

log = logging.getLogger(__name__)

_MAX_POLLS_SKIPPED = 64


class Updater:
    """Keeps `active_config` in step with the server's assignment.

    It is replaced whole, so another thread never sees half an update.
    """

    def __init__(self, client: ServerClient, store: AgentStore, faults: ActiveFaults) -> None:
        self._client = client
        self._store = store
        self._faults = faults
        self._assignment: Assignment | None = None
        self._failures = self._polls_to_skip = 0
        self.active_config = self._saved = saved_config(store)

    def poll(self) -> None:
        assignment = self._client.assignment()
        if assignment != self._assignment:
            log.info("the camera is %s", assignment.state)
            self._assignment = assignment
            self._failures = self._polls_to_skip = 0
        layout = self.active_config.layout
        if assignment.layout_version != self.active_config.layout_version:
            layout = None if assignment.layout_version is None else self._client.layout()
        config = assigned_config(assignment, layout, self._model(assignment.model_sha256))
        if config != self.active_config:
            self._activate(config)
        if self.active_config is not self._saved:
            try:
                save_config(self._store, assignment, self.active_config)
                self._saved = self.active_config
            except StoreError as error:  # On a full card the outbox must still drain.
                self._faults.set("storage", str(error))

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
