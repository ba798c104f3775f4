"""Tells which kind of source an address names, and opens it."""

import re
import threading
from pathlib import Path

from parkstill_core.errors import InputError
from parkstill_edge.clock import Clock
from parkstill_edge.settings import CameraSettings, Settings
from parkstill_edge.sources.camera import CameraConnection, watch_camera
from parkstill_edge.sources.capture import Outage, Source
from parkstill_edge.sources.recorded import replay_file, watch_folder
from parkstill_edge.sources.snapshot import SnapshotCamera
from parkstill_edge.sources.tls import rtsps_options
from parkstill_edge.store import AgentStore

DEFAULT_INTERVAL = 5.0
_AWAIT_SECONDS = 1
_DEVICES = ("/dev/video", "/dev/v4l/")
_ADDRESS = re.compile(r"\w+://(?:[^/?#]*@)?(?P<host>(?:[\w.-]+|\[[\w:]+\])(?::\d+)?)([/?#][^@]*)?")


def is_camera(address: str) -> bool:
    """Whether frames come as they happen, and not from files."""
    return "://" in address or address.startswith(_DEVICES)


def public_name(address: str) -> str:
    """Cuts an address down to its scheme and host, which are safe to log.

    Cameras take passwords in every other part.
    """
    scheme, is_url, _ = address.partition("://")
    if not is_url:
        return "the source" if "@" in address or "=" in address else address
    match = _ADDRESS.fullmatch(address)
    return f"{scheme}://{match['host'] if match else '...'}"


def open_source(
    settings: Settings, store: AgentStore, clock: Clock, stop: threading.Event
) -> Source:
    """Opens the source that the settings name.

    What can never work is refused at once. A camera that is down is waited for.
    """
    check_address(settings.address)
    interval = DEFAULT_INTERVAL if settings.interval is None else settings.interval
    if is_camera(settings.address):
        return watch_camera(
            lambda: open_camera(settings, interval), settings, interval, clock, stop
        )
    path = Path(settings.address)
    if path.is_dir():
        return watch_folder(path, settings, store, stop)
    return replay_file(path, interval, store, stop)


def await_source(
    settings: Settings, store: AgentStore, clock: Clock, stop: threading.Event
) -> Source:
    """Like `open_source`, but what that refuses is an outage: a folder may yet be mounted."""
    while not stop.is_set():
        try:
            source = open_source(settings, store, clock, stop)
        except InputError as error:
            yield Outage(str(error))
            stop.wait(_AWAIT_SECONDS)
        else:
            yield from source
            return


def open_camera(settings: CameraSettings, interval: float) -> CameraConnection:
    address = settings.address
    if address.lower().startswith(("http://", "https://")):
        return SnapshotCamera(address, settings.source_timeout, settings.verify_source)
    from parkstill_edge.sources.stream import StreamCamera  # PyAV is large, and slow to import.

    is_device = address.startswith(_DEVICES)
    # Over UDP a lost packet smears the picture.
    defaults = {} if is_device else {"rtsp_transport": "tcp", "allowed_media_types": "video"}
    if address.lower().startswith("rtsps://"):
        defaults |= rtsps_options(address, settings.verify_source, settings.source_timeout)
    options = defaults | settings.stream_options
    container = "v4l2" if is_device else None
    return StreamCamera(address, container, options, interval, settings.source_timeout)


def check_address(address: str) -> None:
    scheme, is_url, _ = address.partition("://")
    if is_url and scheme.lower() not in ("http", "https", "rtsp", "rtsps"):
        raise InputError(f"a source's address starts with rtsp, rtsps, http or https, not {scheme}")
    if not is_camera(address) and not Path(address).exists():
        raise InputError(f"{public_name(address)} does not exist")
