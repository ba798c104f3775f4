"""Opening ONNX models, the same way everywhere."""

from pathlib import Path

import onnxruntime

from parkstill_core.errors import ModelError


def open_session(model: bytes | Path, threads: int = 1) -> onnxruntime.InferenceSession:
    """Opens a model on the processor. `threads=0` uses every core."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # Failures are raised, and need not be printed too.
    # Idle threads would otherwise spin between frames.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class.
        reason = str(error).splitlines()[0]
        raise ModelError(f"not a usable ONNX model: {reason}") from error
