"""Exported networks, kept on disk so that only their first use on a machine needs torch."""

import os
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from onnxruntime import InferenceSession

from parkstill_core.errors import ModelError
from parkstill_core.files import write_whole
from parkstill_core.inference.runtime import open_session


def open_graph(
    name: str, export: Callable[[], bytes], threads: int, cache_dir: Path | None
) -> InferenceSession:
    """Opens the cached ONNX file of this name, which `export` makes if it is missing."""
    folder = cache_dir or Path(os.environ.get("PARKSTILL_CACHE_DIR") or "~/.cache/parkstill")
    graph = folder.expanduser() / f"{name}.onnx"
    if not graph.is_file():
        graph.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{graph}.lock"):
            if not graph.is_file():
                write_whole(graph, export())
    try:
        return open_session(graph, threads)
    except ModelError as error:
        raise ModelError(f"{graph} is damaged: delete it, and it is made again") from error
