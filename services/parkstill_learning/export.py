"""Networks as ONNX files that take uint8 crops and give the chance that each is occupied."""

import io
import tempfile
import warnings
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from parkstill_core.inference.student import INPUT_NAME, METADATA_KEY, OUTPUT_NAME, StudentCard
from parkstill_learning.catalogue import network_of, system_of
from parkstill_learning.networks.network import Network, occupied_of
from parkstill_learning.weights import Weights


class _Deployed(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, crops_nhwc: Tensor) -> Tensor:
        return occupied_of(self.network.judge(crops_nhwc))


def export_student(weights: Weights, backbone_dir: Path | None = None) -> bytes:
    card = weights.card
    model = trace(network_of(weights, backbone_dir))
    described = StudentCard(
        architecture=card.architecture, crop=card.crop, trained_on=card.trained_on
    )
    model.metadata_props.add(key=METADATA_KEY, value=described.model_dump_json())
    return bytes(model.SerializeToString())


def export_teacher(weights: Weights, backbone_dir: Path | None = None) -> bytes:
    model = trace(network_of(weights, backbone_dir))
    int8 = system_of("teacher", weights.card.architecture).int8_teacher
    return quantise(model) if int8 else bytes(model.SerializeToString())


def trace(network: Network) -> onnx.ModelProto:
    network.fuse()
    example = torch.zeros(2, network.crop.size, network.crop.size, 3, dtype=torch.uint8)
    file = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but its successor takes many seconds longer and
        # writes the source files' paths into the model.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _Deployed(network).eval(),
            (example,),
            file,  # type: ignore[arg-type]
            input_names=[INPUT_NAME],
            output_names=[OUTPUT_NAME],
            dynamic_axes={INPUT_NAME: {0: "spaces"}, OUTPUT_NAME: {0: "spaces"}},
            opset_version=20,
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())


def quantise(model: onnx.ModelProto) -> bytes:
    """Puts the transformer's dense layers in int8, which more than halves its time."""
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.quantization.quant_utils import add_pre_process_metadata

    add_pre_process_metadata(model)  # Tracing has folded the constants, so there is none to do.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "teacher.onnx"
        # Seven-bit weights cannot saturate on processors without VNNI.
        quantize_dynamic(model, path, ["MatMul"], per_channel=True, reduce_range=True)
        return path.read_bytes()
