"""`mobilenet`: MobileNetV4-small, fine-tuned whole. It can also learn from a larger model."""

from torch import Tensor, nn

from shoalwatch.training.methods.classifier import PooledClassifier, fine_tuning_options
from shoalwatch.training.methods.method import Method, normalise_rgb, timm_model
from shoalwatch.training.options import Hyperparameters, Option, fraction

MOBILENET = "mobilenetv4_conv_small.e2400_r224_in1k"


class Mobilenet(PooledClassifier):
    def __init__(self, classes: int, settings: Hyperparameters) -> None:
        net = timm_model(MOBILENET, settings["imagenet"])
        maps = nn.Sequential(net.conv_stem, net.bn1, *net.blocks)
        super().__init__(maps, net.num_features, classes, settings["side"], settings["dropout"])

    def preprocess(self, inputs: Tensor) -> Tensor:
        return normalise_rgb(inputs)


METHOD = Method(
    lambda classes, settings, _: Mobilenet(classes, settings),
    {
        **fine_tuning_options(96, 1.5e-3, 32, 60),
        "dropout": fraction(0.1, (0, 0.5)),
        "imagenet": Option(True),
        "teacher": Option(""),
        "start": Option(""),
    },
)
