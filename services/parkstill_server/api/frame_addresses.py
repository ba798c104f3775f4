"""The addresses that take a frame, for what must know them before a route is chosen."""

import re

from starlette.types import Scope

_FRAMES = re.compile(r"/v1/cameras/[^/]+/frames(/|/[^/]+\.[^/]+)?$")


def takes_frame(scope: Scope) -> bool:
    """Tells whether a request's path ends in `frames`, with or without a file name after it."""
    return bool(_FRAMES.search(scope["path"]))
