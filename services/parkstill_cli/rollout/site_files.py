"""Writes each site's `site.toml`, into the one from an earlier import if there is one."""

import csv
import os
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from parkstill_cli.client.models import PlannedCamera
from parkstill_core.errors import InputError

WHOLE, ADDITIONS, PUSHING = "site.toml", "new-cameras.toml", "push-cameras.csv"


class SiteFile:
    """One site's file. Open it before importing, so that no token is issued and then lost."""

    def __init__(self, folder: Path, server: str) -> None:
        self._folder, self._server = folder, server
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        earlier = [folder / name for name in (WHOLE, ADDITIONS) if (folder / name).exists()]
        self._path = earlier[0] if earlier else None
        self._document: Any = tomlkit.document()
        try:
            if self._path:
                self._document = tomlkit.parse(self._path.read_text("utf-8-sig"))
            self._tables = {table["id"]: table for table in self._document.get("camera", [])}
        except TOMLKitError, ValueError, TypeError:
            raise InputError(f"{self._path} is no site's file: mend it, or move it away") from None
        if self._document.get("server", server) != server:
            raise InputError(
                f"{self._path} is for another server: give that one as --address, or another --out"
            )

    def write(
        self, cameras: Sequence[PlannedCamera], sources: Mapping[int, Mapping[str, str]]
    ) -> Path | None:
        """Saves what is known of the cameras, and returns where. None if no token is known.

        The server cannot show a token again. So where the file would lack some of the site's
        cameras, it is one to add to the site's own, and not to put in its place.
        """
        for camera in cameras:
            if camera.id not in self._tables:
                if camera.token is None:
                    continue
                table = self._tables[camera.id] = tomlkit.table().add("id", camera.id)
                self._document.setdefault("camera", tomlkit.aot()).append(table)
            table = self._tables[camera.id]
            for name, value in {"token": camera.token, **sources[camera.row]}.items():
                # An empty password must not replace one that was filled in by hand.
                if value or (value is not None and name not in table):
                    table[name] = value
        if not self._tables:
            return None
        text = tomlkit.dumps(self._document).lstrip("\n")
        is_whole = "server" in self._document or all(each.id in self._tables for each in cameras)
        if "server" not in self._document:
            text = f"{tomlkit.dumps({'server': self._server}) * is_whole}\n{text}"
        path = self._folder / (WHOLE if is_whole else ADDITIONS)
        with tempfile.NamedTemporaryFile("wb", dir=self._folder, delete=False) as file:
            file.write(text.encode())  # Only its owner may read such a file.
        Path(file.name).replace(path)
        if self._path not in (None, path):
            (self._folder / ADDITIONS).unlink(missing_ok=True)
        return path


def add_pushing_cameras(folder: Path, server: str, cameras: Sequence[PlannedCamera]) -> Path:
    """Lists what to type into each camera that pushes by itself, after any listed before."""
    path = folder / PUSHING
    with open(path, "a", newline="", opener=partial(os.open, mode=0o600)) as file:
        writer = csv.writer(file)
        if not file.tell():
            writer.writerow(["address", "user", "password"])
        writer.writerows(
            (f"{server}/v1/cameras/{camera.id}/frames", camera.id, camera.token)
            for camera in cameras
        )
    return path
