"""The agent's log, in which each line of a site names its camera."""

import logging
from contextvars import ContextVar

CAMERA: ContextVar[str] = ContextVar("camera", default="")
"""The camera that this thread is working for, where there are several."""


def configure_logs() -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_name_camera)
    logging.basicConfig(
        format="%(asctime)s %(levelname)s %(camera)s%(message)s", handlers=[handler]
    )
    logging.getLogger("parkstill_edge").setLevel(logging.INFO)  # httpx2 would log addresses whole.


def _name_camera(record: logging.LogRecord) -> bool:
    record.camera = f"{name}: " if (name := CAMERA.get()) else ""
    return True
