"""Stops an install on the wrong Python, and says why: `requires-python` cannot give a reason."""

import platform
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PythonCheck(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        running = platform.python_version()
        if running not in self.metadata.core.python_constraint:
            sys.exit(
                f"Parkstill needs Python 3.14, the newest that ONNX Runtime has a build for, and "
                f"this is {running}. Run `make install`, or for the agent alone "
                "`uv tool install --python 3.14 .`"
            )
