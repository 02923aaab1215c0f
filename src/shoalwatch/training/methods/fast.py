"""`fast`: MobileNetV4-small under a light pyramid. It learns from `general`."""

from torch import Tensor, nn
from torch.nn import functional

from shoalwatch.core.frame import CHANNELS
from shoalwatch.training.methods.dense import FINE_TUNING, FROM_SCRATCH, DenseDetector
from shoalwatch.training.methods.method import Method, conv, timm_model, with_input_channels
from shoalwatch.training.methods.mobilenet import MOBILENET
from shoalwatch.training.options import Option, optimiser_options

WIDTH = 64


def _separable() -> nn.Sequential:
    return nn.Sequential(conv(WIDTH, WIDTH, groups=WIDTH), conv(WIDTH, WIDTH, 1))


class Fast(DenseDetector):
    multiple = 32
    pixels = 576 * 320

    def __init__(self, classes: int, imagenet: bool) -> None:
        super().__init__(WIDTH, classes)
        net = timm_model(MOBILENET, imagenet)
        stem = with_input_channels(net.conv_stem, CHANNELS)
        self.stages = nn.ModuleList([nn.Sequential(stem, net.bn1, *net.blocks[:2]), *net.blocks[2:4]])
        self.sideways = nn.ModuleList(conv(width, WIDTH, 1) for width in (64, 96, 128))
        self.smooth = nn.ModuleList([nn.Sequential(_separable(), _separable()), _separable()])

    def features(self, planes: Tensor) -> Tensor:
        levels = []
        for stage, sideways in zip(self.stages, self.sideways, strict=True):
            planes = stage(planes)
            levels.append(sideways(planes))
        cells = levels.pop()
        for smooth in reversed(self.smooth):
            cells = smooth(levels.pop() + functional.interpolate(cells, scale_factor=2))
        return cells


METHOD = Method(
    lambda classes, settings, _: Fast(classes, settings["imagenet"]),
    {**optimiser_options(4e-4, 3), **FINE_TUNING, "imagenet": Option(False)},
    from_scratch={"rate": 1.2e-3, "batch": 9, "imagenet": True, **FROM_SCRATCH},
    teacher="general",
    quantised=True,
)
