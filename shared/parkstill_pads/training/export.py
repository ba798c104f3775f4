"""Exports a pad network as an ONNX file."""

from collections.abc import Sequence

from onnx import TensorProto, helper

from parkstill_core.inference.student import METADATA_KEY
from parkstill_learning.export import trace
from parkstill_pads.model_file import PAD_INPUT, PAD_OUTPUT, PadCard
from parkstill_pads.training.networks import PadNetwork


def export_pad(network: PadNetwork, trained_on: Sequence[str] = ()) -> bytes:
    """Returns the network as an FP32 ONNX file, with its card."""
    model = trace(network)
    graph = model.graph
    names = {graph.input[0].name: PAD_INPUT, graph.output[0].name: PAD_OUTPUT}
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
    describe = helper.make_tensor_value_info
    graph.input[0].CopyFrom(describe(PAD_INPUT, TensorProto.UINT8, [1, "height", "width", 3]))
    graph.output[0].CopyFrom(describe(PAD_OUTPUT, TensorProto.FLOAT, [1, "rows", "columns"]))
    card = PadCard(
        kind="pad",
        architecture=type(network).__name__,
        side=network.side,
        multiple=network.multiple,
        second_look=network.second_look,
        min_confidence=network.min_confidence,
        trained_on=tuple(trained_on),
    )
    model.metadata_props.add(key=METADATA_KEY, value=card.model_dump_json())
    return bytes(model.SerializeToString())
