"""Converts a pad model's file to FP32, FP16 or INT8."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from parkstill_core.errors import ModelError
from parkstill_core.media.images import Pixels
from parkstill_pads.detector import PadDetector
from parkstill_pads.model_file import PAD_INPUT
from parkstill_pads.search import pad_to, scale_to

_HALF = ":fp16"


def as_fp32(data: bytes) -> bytes:
    """Converts an FP32 or FP16 model to FP32."""
    PadDetector(data)
    model = onnx.load_from_string(data)
    graph = model.graph
    if any(node.op_type == "QuantizeLinear" for node in graph.node):
        raise ModelError("an INT8 model cannot be converted: start from the FP32 file")
    for tensor in graph.initializer:
        if tensor.name.endswith(_HALF):
            wide = numpy_helper.to_array(tensor).astype(np.float32)
            tensor.CopyFrom(numpy_helper.from_array(wide, tensor.name.removesuffix(_HALF)))
    for cast in [node for node in graph.node if node.name.endswith(_HALF)]:
        graph.node.remove(cast)
    return bytes(model.SerializeToString())


def as_fp16(data: bytes) -> bytes:
    """Stores the weights in FP16. They are widened on loading: few processors compute in it."""
    model = onnx.load_from_string(as_fp32(data))
    for tensor in model.graph.initializer:
        if tensor.data_type == TensorProto.FLOAT and len(tensor.dims) > 1:
            name, half = tensor.name, tensor.name + _HALF
            narrow = numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(narrow, half))
            widen = helper.make_node("Cast", [half], [name], half, to=TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    return bytes(model.SerializeToString())


def as_int8(data: bytes, frames: Iterable[Pixels]) -> bytes:
    """Quantises weights and activations to eight bits, with ranges measured on `frames`."""
    from onnxruntime.quantization import QuantType, quantize_static
    from onnxruntime.quantization.quant_utils import add_pre_process_metadata

    model, card = onnx.load_from_string(as_fp32(data)), PadDetector(data).card
    add_pre_process_metadata(model)
    inputs = (pad_to(scale_to(frame, card.side), card.multiple) for frame in frames)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "pad.onnx"
        quantize_static(
            model,
            path,
            _Calibration(inputs),
            op_types_to_quantize=["Conv", "Relu", "Add", "Resize"],
            per_channel=True,
            reduce_range=True,  # Seven-bit weights cannot saturate on processors without VNNI.
            activation_type=QuantType.QUInt8,
        )
        return path.read_bytes()


class _Calibration:
    def __init__(self, inputs: Iterable[Pixels]) -> None:
        self._feeds = ({PAD_INPUT: pixels[None]} for pixels in inputs)

    def get_next(self) -> dict[str, Pixels] | None:
        return next(self._feeds, None)
