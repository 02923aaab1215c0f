"""`shufflenet-se`: the classifier of Siri et al. ShuffleNetV2-Lite with squeeze-and-excitation."""

from torch import Tensor, nn
from torchvision.models import ShuffleNetV2
from torchvision.ops import SqueezeExcitation

from shoalwatch.training.methods.classifier import PooledClassifier, fine_tuning_options
from shoalwatch.training.methods.enhance import unsharp
from shoalwatch.training.methods.method import Method, normalise_rgb
from shoalwatch.training.options import Hyperparameters, Option

WIDTHS = {
    0.5: [24, 48, 96, 192, 1024],
    1.0: [24, 116, 232, 464, 1024],
    1.5: [24, 176, 352, 704, 1024],
    2.0: [24, 244, 488, 976, 2048],
}


class ShufflenetSe(PooledClassifier):
    def __init__(self, classes: int, settings: Hyperparameters) -> None:
        widths, units = WIDTHS[settings["width"]], settings["units"]
        net = ShuffleNetV2([units, 2 * units, units], widths, 1)
        layers = [net.conv1, net.maxpool]
        for stage, width in zip((net.stage2, net.stage3, net.stage4), widths[1:], strict=False):
            for unit in stage:
                if settings["lite"]:  # no 1x1 convolution after the depthwise one
                    unit.branch2 = unit.branch2[:5]
                layers += [unit, SqueezeExcitation(width, max(width // 16, 8))] if settings["se"] else [unit]
        super().__init__(nn.Sequential(*layers, net.conv5), widths[-1], classes, settings["side"], 0)
        self.sharpened = settings["unsharp"]

    def preprocess(self, inputs: Tensor) -> Tensor:
        return normalise_rgb(unsharp(inputs) if self.sharpened else inputs)


METHOD = Method(
    lambda classes, settings, _: ShufflenetSe(classes, settings),
    {
        **fine_tuning_options(96, 2e-3, 32, 40),
        "units": Option(4, (2, 3, 4), tuned=True),
        "width": Option(1.0, tuple(WIDTHS), tuned=True),
        "unsharp": Option(True),
        "se": Option(True),
        "lite": Option(True),
    },
)
