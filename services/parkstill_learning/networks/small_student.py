"""The default student: small enough that decoding a frame costs more than judging it."""

from torch import Tensor, nn
from torch.nn import functional

from parkstill_core.inference.crop_rule import CropRule
from parkstill_learning.networks.network import Network

# Channels and stride. ONNX Runtime pads channels to 16 on AVX-512, so others only waste work.
_LAYERS = ((16, 2), (32, 2), (48, 2), (48, 1))
# Keeps a flat, dark crop's noise from being stretched to full contrast.
_VARIANCE_FLOOR = 1e-3


class SmallStudent(Network):
    crop = CropRule(size=32, shape="sheared")

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        before, side = 3, self.crop.size
        for channels, stride in _LAYERS:
            convolution = nn.Conv2d(before, channels, 3, stride, padding=1, bias=False)
            layers += [convolution, nn.BatchNorm2d(channels), nn.ReLU(inplace=True)]
            before, side = channels, side // stride
        self.layers = nn.Sequential(*layers, nn.Flatten(), nn.Linear(before * side * side, 1))

    def forward(self, crops: Tensor) -> Tensor:
        shape = (3, self.crop.size, self.crop.size)
        # Each channel loses its own mean, so that the colour of the light does not matter.
        centred = crops - crops.mean((2, 3), keepdim=True)
        logits: Tensor = self.layers(functional.layer_norm(centred, shape, eps=_VARIANCE_FLOOR))
        return logits
