"""Frames and models, in a folder or in S3. Only masking ever rewrites a file."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import fsspec
from botocore.exceptions import BotoCoreError
from fsspec.implementations.local import LocalFileSystem

from parkstill_server.base.errors import StorageError
from parkstill_server.base.settings import Settings

_CAMERAS = "cameras"


def camera_folder(camera_pk: int) -> str:
    """Returns the folder that holds every file of one camera."""
    return f"{_CAMERAS}/{camera_pk}"


class FileStore:
    def __init__(self, settings: Settings) -> None:
        url = settings.storage_url or str(settings.data_dir.resolve() / "store")
        # Other processes write here too, so nothing about the store may be remembered.
        self._files, self._root = fsspec.url_to_fs(url, use_listings_cache=False)
        self._local = isinstance(self._files, LocalFileSystem)
        self._min_free = settings.min_free_mb * 2**20

    def put(self, key: str, data: bytes) -> None:
        """Writes a file, and returns once the data would survive a power cut."""
        with _reporting("store"):
            if self._local:
                self._put_local(Path(self._path(key)), data)
            else:
                self._files.pipe_file(self._path(key), data)

    def get(self, key: str) -> bytes | None:
        with _reporting("read"), suppress(FileNotFoundError):
            data: bytes = self._files.cat_file(self._path(key))
            return data
        return None

    def exists(self, key: str) -> bool:
        with _reporting("reach"):
            return bool(self._files.exists(self._path(key)))

    def delete(self, keys: Sequence[str]) -> None:
        """Deletes files, or raises. What is already gone is no error."""
        # S3 answers alike whether or not the key was there, so to it "not found" is the bucket.
        gone = (FileNotFoundError,) if self._local else ()
        for key in keys:
            with _reporting("delete"), suppress(*gone):
                self._files.rm_file(self._path(key))
            if self._local:
                with _reporting("delete"):
                    _next_version(Path(self._path(key))).unlink(missing_ok=True)

    def delete_folder(self, key: str) -> None:
        """Deletes a folder with all that it holds, or raises."""
        with _reporting("delete"):
            with suppress(FileNotFoundError):
                self._files.rm(self._path(key), recursive=True)
            # s3fs passes over what a bulk deletion was denied. One by one, it raises.
            for left in self._files.find(self._path(key)):
                self._files.rm_file(left)

    def require_mounted(self) -> None:
        """Raises if the store's folder has never held a camera's file.

        In a folder that was left unmounted, every file would pass for deleted.
        """
        if self._local and not self.exists(_CAMERAS):
            raise StorageError("the store's folder is empty: is it mounted, and is it the API's?")

    def _path(self, key: str) -> str:
        return f"{self._root}/{key}"

    def _put_local(self, path: Path, data: bytes) -> None:
        new_folders = [folder for folder in path.parents if not folder.exists()]
        path.parent.mkdir(parents=True, exist_ok=True)
        # Another version is written beside the file, so that a reader or a crash meets one whole.
        written = _next_version(path) if path.exists() else path
        # The database may share this disk, and needs room to record that frames were deleted.
        if written == path and shutil.disk_usage(path.parent).free < self._min_free:
            raise StorageError("the store is full: its disk has less than PARKSTILL_MIN_FREE_MB")
        with os.fdopen(
            os.open(written, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o640), "wb"
        ) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        written.replace(path)
        for entry in (path, *new_folders):
            folder = os.open(entry.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)


def _next_version(path: Path) -> Path:
    return path.with_name(f"{path.name}.new")


@contextmanager
def _reporting(action: str) -> Iterator[None]:
    try:
        yield
    except (OSError, BotoCoreError) as error:
        reason = getattr(error, "strerror", None) or type(error).__name__
        raise StorageError(f"cannot {action} a frame or model: {reason}") from error
