"""Following the server's assignment: a new state, layout or model."""

import logging

from parkstill_core.errors import ModelError
from parkstill_core.wire.protocol import Assignment
from parkstill_edge.active_config import (
    ActiveConfig,
    assigned,
    save_config,
    saved_config,
    verify_model,
)
from parkstill_edge.client import Client, LinkError
from parkstill_edge.faults import Faults
from parkstill_edge.store import Store, StoreError

log = logging.getLogger(__name__)

_MAX_POLLS_SKIPPED = 64


class Updater:
    """`orders` is replaced whole, so another thread never sees half an update."""

    def __init__(self, client: Client, store: Store, faults: Faults) -> None:
        self._client = client
        self._store = store
        self._faults = faults
        self._assignment: Assignment | None = None
        self._failures = self._polls_to_skip = 0
        self.orders = self._saved = saved_config(store)

    def poll(self) -> None:
        assignment = self._client.assignment()
        if assignment != self._assignment:
            log.info("the camera is %s", assignment.state)
            self._assignment = assignment
            self._failures = self._polls_to_skip = 0
        layout = self.orders.layout
        if assignment.layout_version != self.orders.layout_version:
            layout = None if assignment.layout_version is None else self._client.layout()
        orders = assigned(assignment, layout, self._model(assignment.model_sha256))
        if orders != self.orders:
            self._take_up(orders)
        if self.orders is not self._saved:
            try:
                save_config(self._store, assignment, self.orders)
                self._saved = self.orders
            except StoreError as error:  # On a full card the outbox must still drain.
                self._faults.set("storage", str(error))

    def _take_up(self, orders: ActiveConfig) -> None:
        if orders.layout is not self.orders.layout and orders.layout:
            spaces = len(orders.layout.spaces)
            log.info("using layout %s, of %d spaces", orders.layout_version, spaces)
        if orders.model_sha256 != self.orders.model_sha256 and orders.model_sha256:
            log.info("using model %.12s", orders.model_sha256)
        self.orders = orders

    def _model(self, sha256: str | None) -> bytes | None:
        """The model asked for if it proves sound, and otherwise the one in use."""
        if sha256 in (None, self.orders.model_sha256):
            self._faults.set("model", None)
            return self.orders.model if sha256 else None
        if self._polls_to_skip:  # A bad file is not fetched over a metered link at every poll.
            self._polls_to_skip -= 1
            return self.orders.model
        try:
            model = self._client.model()
            verify_model(model, sha256)
        except (LinkError, ModelError) as error:
            if self.orders.model is None and isinstance(error, LinkError):
                raise  # Frames go on waiting in the outbox, to be judged once it arrives.
            outcome = "the old one runs" if self.orders.model else "there is no other"
            self._faults.set("model", f"model {sha256[:12]} is not used and {outcome}: {error}")
            self._polls_to_skip = min(2**self._failures - 1, _MAX_POLLS_SKIPPED)
            self._failures += 1
            return self.orders.model
        self._faults.set("model", None)
        return model
