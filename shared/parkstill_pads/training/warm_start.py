"""Reads an exported model's weights back into a network, so that training can go on."""

from contextlib import ExitStack

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from parkstill_core.errors import ModelError
from parkstill_pads.detector import PadDetector
from parkstill_pads.training.networks import PadNetwork, SmallUnet
from parkstill_pads.training.precisions import as_fp32

# Before a batch norm, the weights' size only sets how far a step turns them. At the size that
# they have in the file, the first steps would undo what they had learnt.
_WEIGHT_SIZE = 0.25


@torch.no_grad()
def load_exported(network: PadNetwork, model: bytes, crops: Tensor) -> None:
    """Makes the network compute what the model does.

    Export folds each batch norm into its convolution. They are parted again by the statistics of
    `crops`, a layer at a time as the crops pass through.
    """
    if {PadDetector(model).card.architecture, type(network).__name__} != {SmallUnet.__name__}:
        raise ModelError("only the default network can start from a model, and only from its own")
    graph = onnx.load_from_string(as_fp32(model)).graph
    stored = {one.name: torch.tensor(numpy_helper.to_array(one)) for one in graph.initializer}
    layers = (map(stored.__getitem__, one.input[1:]) for one in graph.node if one.op_type == "Conv")

    def load(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        weight, bias = next(layers)
        if isinstance(layer, nn.Conv2d):
            layer.load_state_dict({"weight": weight, "bias": bias})
            return
        convolution, norm, _ = layer.children()
        channels = inputs[0].shape[1]
        if weight.shape[1] != channels:  # A model that sees in grey has one.
            weight = weight.expand(-1, channels, -1, -1) / channels
        gain = _WEIGHT_SIZE / weight.square().mean((1, 2, 3)).sqrt().clamp(1e-6)
        convolution.load_state_dict({"weight": weight * gain[:, None, None, None]})
        variance, mean = torch.var_mean(convolution(inputs[0]), (0, 2, 3))
        folded = {"weight": (variance + 1e-5).sqrt() / gain, "bias": bias + mean / gain}
        norm.load_state_dict(folded | {"running_mean": mean, "running_var": variance}, strict=False)

    with ExitStack() as hooks:
        for name, layer in network.named_modules():
            if isinstance(layer, nn.Sequential) or name == "logit":
                hooks.enter_context(layer.register_forward_pre_hook(load))
        network.eval()(crops)
