"""Everything that an experiment has worked out so far, as files, so that it can be resumed."""

import hashlib
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from parkstill_core.files import write_whole
from parkstill_learning.labels.frames import LabelledFrame
from parkstill_learning.labels.sampling import Reader
from parkstill_learning.networks.network import Network
from parkstill_learning.paper.networks import MobileNets
from parkstill_learning.system import plain_reader


class WorkCache:
    """Files made on first use. Processes may share it: whichever asks first makes each."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def file(self, name: str, make: Callable[[], bytes]) -> Path:
        path = self._folder / name
        if not path.is_file():
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{path}.lock"):
                if not path.is_file():
                    write_whole(path, make())
        return path

    def array(self, name: str, make: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        def saved() -> bytes:
            file = io.BytesIO()
            np.save(file, make())
            return file.getvalue()

        array: NDArray[Any] = np.load(self.file(f"{name}.npy", saved))
        return array

    def reader(self, network: Network) -> Reader:
        """Keeps a frozen trunk's features, which every seed, member and epoch shares."""
        read = plain_reader(network)
        if not isinstance(network, MobileNets):
            return read

        def cached(frame: LabelledFrame) -> NDArray[Any]:
            key = digest(frame.read() + frame.layout.model_dump_json().encode())
            return self.array(f"features/{network.name}/{key}", lambda: read(frame))

        return cached


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
