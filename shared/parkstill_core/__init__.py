"""What the edge and the server both use, so that a model sees the same pixels everywhere."""

import os

# ONNX Runtime's wheels report to Microsoft, and keep a database for it on disk, unless this is set
# before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
