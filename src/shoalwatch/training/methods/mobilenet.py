"""`mobilenet`: MobileNetV4-small, fine-tuned whole. It can also learn from a larger model."""

from torch import Tensor, nn

from shoalwatch.training.methods.classifier import Pooled, fine_tuning
from shoalwatch.training.methods.method import Method, normalise_rgb, timm_model
from shoalwatch.training.options import Hyperparameters, Option, fraction

MOBILENET = "mobilenetv4_conv_small.e2400_r224_in1k"


class Mobilenet(Pooled):
    def __init__(self, classes: int, settings: Hyperparameters) -> None:
        net = timm_model(MOBILENET, settings["imagenet"])
        maps = nn.Sequential(net.conv_stem, net.bn1, *net.blocks)
        super().__init__(maps, net.num_features, classes, settings["side"], settings["dropout"])

    def prepared(self, planes: Tensor) -> Tensor:
        return normalise_rgb(planes)


METHOD = Method(
    lambda classes, settings, _: Mobilenet(classes, settings),
    {
        **fine_tuning(96, 1.5e-3, 32, 60),
        "dropout": fraction(0.1, (0, 0.5)),
        "imagenet": Option(True),
        "teacher": Option(""),
        "start": Option(""),
    },
)
