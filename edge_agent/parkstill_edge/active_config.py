"""Holds, saves and loads the agent's state, layout and model, which change as one."""

import hashlib
import logging
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from parkstill_core.errors import ModelError
from parkstill_core.inference.student import BASE_STUDENT, Student
from parkstill_core.layouts.files import read_layout
from parkstill_core.layouts.layout import Layout
from parkstill_core.privacy.regions import Bitmap, outside_areas
from parkstill_core.wire.crops import CropRequest
from parkstill_core.wire.privacy import Privacy
from parkstill_core.wire.protocol import (
    Assignment,
    CameraState,
    Closures,
    LayoutView,
    VersionedLayout,
    layout_digest,
)
from parkstill_edge.store import AgentStore

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ActiveConfig:
    """The state, time zone, layout and model that the agent is working with.

    The defaults are those of an agent that has never reached its server.
    """

    live: bool = False
    zone: tzinfo | None = None
    layout: Layout | None = None
    model: bytes | None = None
    closures: Closures | None = None
    view: LayoutView | None = None
    crops: CropRequest | None = None
    privacy: Privacy = field(default_factory=Privacy)
    withheld_model: str | None = None

    @property
    def layout_version(self) -> int | None:
        return self.layout.version if isinstance(self.layout, VersionedLayout) else None

    @cached_property
    def layout_digest(self) -> str | None:
        return layout_digest(self.layout.model_dump_json()) if self.layout else None

    @cached_property
    def mask_digest(self) -> str | None:
        """Names the rule by which frames are masked. None if they are sent as they are."""
        if not (self.layout or self.privacy.blackout):
            return None
        rule = self.layout_digest, self.privacy.blackout, self.privacy.wants_samples
        return hashlib.sha256(repr(rule).encode()).hexdigest()[:16]

    @cached_property
    def outside_blackout(self) -> Bitmap | None:
        return outside_areas(self.privacy.blackout) if self.privacy.blackout else None

    @cached_property
    def model_sha256(self) -> str | None:
        return hashlib.sha256(self.model).hexdigest() if self.model else None

    @property
    def is_withheld(self) -> bool:
        """Whether spot checks have shown this model to be too wrong to report."""
        return self.model is not None and self.model_sha256 == self.withheld_model


def assigned_config(
    assignment: Assignment,
    layout: Layout | None,
    model: bytes | None,
    closures: Closures | None = None,
    view: LayoutView | None = None,
) -> ActiveConfig:
    live = assignment.state is CameraState.LIVE
    return ActiveConfig(
        live,
        ZoneInfo(assignment.timezone),
        layout,
        model,
        closures,
        view,
        crops=assignment.crops,
        privacy=assignment.privacy,
        withheld_model=assignment.withheld_model,
    )


def save_config(store: AgentStore, assignment: Assignment, config: ActiveConfig) -> None:
    store.put(
        assignment=assignment.model_dump_json().encode(),
        layout=config.layout.model_dump_json().encode() if config.layout else b"",
        closures=config.closures.model_dump_json().encode() if config.closures else b"",
        view=config.view.model_dump_json().encode() if config.view else b"",
        model=config.model or b"",
        model_sha256=(config.model_sha256 or "").encode(),
    )


def saved_config(store: AgentStore) -> ActiveConfig:
    assignment, layout, model = store.get("assignment"), store.get("layout"), store.get("model")
    if assignment is None:
        return ActiveConfig()
    if model:
        try:
            verify_model(model, (store.get("model_sha256") or b"").decode())
        except ModelError as error:
            log.error("the stored model will be fetched again: %s", error)
            model = None
    return assigned_config(
        Assignment.model_validate_json(assignment),
        VersionedLayout.model_validate_json(layout) if layout else None,
        model or None,
        Closures.model_validate_json(closures) if (closures := store.get("closures")) else None,
        LayoutView.model_validate_json(view) if (view := store.get("view")) else None,
    )


def local_config(layout: Path, model: Path | None) -> ActiveConfig:
    """Reads the layout and model of an agent that runs with no server."""
    data = (model or BASE_STUDENT).read_bytes()
    Student(data)
    return ActiveConfig(True, datetime.now().astimezone().tzinfo, read_layout(layout), data)


def verify_model(model: bytes, sha256: str) -> None:
    """Checks a model's checksum, and makes the trial run that opening a student makes."""
    if hashlib.sha256(model).hexdigest() != sha256:
        raise ModelError("its checksum is wrong")
    Student(model)
