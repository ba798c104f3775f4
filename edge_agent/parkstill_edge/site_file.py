"""Reads `site.toml`, the one file that lists a site's cameras.

    server = "https://parking.example.org"

    [[camera]]
    id = "north"
    token = "..."
    source = "rtsp://admin:{password}@192.168.1.20/stream1"
    source_password = "..."

Any other setting may stand in a camera's table, or at the top for all of them. No message from
here quotes a value, since the file is full of secrets.
"""

import difflib
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from parkstill_core.errors import InputError, TooLargeError
from parkstill_edge.settings import PATH_SETTINGS, Settings

MAX_BYTES = 2**18
MAX_CAMERAS = 256
_OWN = ("id", "token", "source")
_SITE_WIDE = ("server", "once")
_SHARED = tuple(Settings.model_fields.keys() - {"camera", *_OWN, *_SITE_WIDE})
_TEXT = (*_OWN, "source_password", "server")


def read_site_file(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)


def parse_site(
    data: bytes, path: Path, flags: Mapping[str, Any] | None = None
) -> dict[str, Settings]:
    """Returns each camera's settings by its id, for the contents of the file at `path`.

    A camera's own table comes first, then `flags`, the top of the file and the environment.
    The flag `camera` picks out that one.
    """
    given = {name: value for name, value in (flags or {}).items() if value is not None}
    if "source" in given:
        raise InputError("give --config or --source, not both")
    only = given.pop("camera", None)
    try:
        cameras = _cameras(_document(data), path.absolute().parent, given)
        if only and only not in cameras:
            raise InputError(f"it lists no camera {only}")
        return {only: cameras[only]} if only else cameras
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None


def _document(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_BYTES:
        raise TooLargeError(f"it is too large: over {MAX_BYTES // 2**10} KB")
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'line {error.lineno} is not valid TOML: write each setting once, as name = "text" '
            "in straight quotes, or in 'single quotes' if it holds a backslash"
        ) from None
    except RecursionError, ValueError:
        raise InputError("it holds a value too deep or too long to be a setting") from None


def _cameras(top: dict[str, Any], folder: Path, flags: dict[str, Any]) -> dict[str, Settings]:
    tables = top.pop("camera", [])
    _check_keys(top, (*_SITE_WIDE, *_SHARED, "camera"), _OWN, "under a [[camera]] line")
    if not (tables and isinstance(tables, list) and all(isinstance(t, dict) for t in tables)):
        raise InputError("it lists no camera: start each with the line [[camera]]")
    if len(tables) > MAX_CAMERAS:
        raise TooLargeError(f"it lists over {MAX_CAMERAS} cameras")
    shared = _with_whole_paths(top, folder) | flags
    cameras: dict[str, Settings] = {}
    for number, table in enumerate(tables, 1):
        name = table.get("id")
        is_named = name and isinstance(name, str) and name.isprintable()
        try:
            settings = _camera(table, shared, folder)
            _check_apart(settings, cameras.values())
        except InputError as error:
            which = name[:64] if is_named else f"number {number}"
            raise InputError(f"camera {which}: {error}") from None
        cameras[settings.camera] = settings
    return cameras


def _camera(table: dict[str, Any], shared: dict[str, Any], folder: Path) -> Settings:
    _check_keys(table, (*_OWN, *_SHARED), _SITE_WIDE, "at the top, before the first [[camera]]")
    # An empty password is a blank that was left, for one that the whole site shares.
    own = {name: value for name, value in table.items() if value != ""}
    values = shared | _with_whole_paths(own, folder)
    # These are never taken from the environment, where they would be some other camera's.
    for name in ("id", "source") if values.get("layout") else _OWN:
        if name not in own:
            raise InputError(f"it has no {name}")
    return Settings.read(camera=values.pop("id"), **values)


def _check_keys(
    table: dict[str, Any], known: Collection[str], misplaced: Collection[str], place: str
) -> None:
    for name, value in table.items():
        if name in misplaced:
            raise InputError(f"{name} belongs {place}")
        if name not in known:
            close = difflib.get_close_matches(name[:64].lower(), [*known, *misplaced], 1)
            hint = f": is it {close[0]}?" if close else ""
            raise InputError(f"there is no setting {name[:64]!r}{hint}")
        if name in _TEXT and not isinstance(value, str):
            raise InputError(f"write {name} in quotes")
        if isinstance(value, str) and "\0" in value:
            raise InputError(f"{name} holds a null character")


def _with_whole_paths(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Starts relative paths from the file's folder, so the working directory does not matter."""

    def is_relative(name: str, value: object) -> bool:
        if name not in PATH_SETTINGS or not isinstance(value, str):
            return False
        return not ("://" in value or value.startswith("~") or value.lower() in ("true", "false"))

    return {
        name: str(folder / value) if is_relative(name, value) else value
        for name, value in table.items()
    }


def _check_apart(camera: Settings, others: Collection[Settings]) -> None:
    for other in others:
        if camera.camera == other.camera:
            raise InputError("it is listed twice")
        if camera.server and camera.token == other.token:
            raise InputError(f"its token is camera {other.camera}'s too: each has its own")
