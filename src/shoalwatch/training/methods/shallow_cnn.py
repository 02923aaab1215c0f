"""`shallow-cnn`: the hunger classifier of Iqbal, Li and Akhter. The layers' sizes are ours."""

from itertools import pairwise

from torch import Tensor, nn

from shoalwatch.training.methods.classifier import ClassifierNetwork, NetworkOutputs, fine_tuning_options
from shoalwatch.training.methods.method import Method
from shoalwatch.training.options import Hyperparameters, Option, fraction

WIDTHS = 16, 16, 32, 32, 64, 64
GRID, HIDDEN = 8, 1024
PAPER = {"optimiser": "sgd", "rate": 1e-5, "batch": 1, "epochs": 100, "weight_decay": 0.0, "balance": "none"}


class ShallowCnn(ClassifierNetwork):
    def __init__(self, classes: int, settings: Hyperparameters) -> None:
        super().__init__()
        self.side, self.channels = settings["side"], 3 + settings["flow"]
        self.use_ema = self._annealed = settings["preset"] != "paper"
        self.maps = nn.Sequential()
        for number, (inputs, outputs) in enumerate(pairwise((self.channels, *WIDTHS)), 1):
            self.maps.extend([nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(inplace=True)])
            if settings["pools"] and number in (2, 4):
                self.maps.append(nn.MaxPool2d(2))
        self.hidden = nn.Sequential(
            nn.AvgPool2d(self.side // (4 if settings["pools"] else 1) // GRID), nn.Flatten()
        )
        for inputs in [WIDTHS[-1] * GRID**2, HIDDEN][: settings["layers"] - 1]:
            self.hidden.extend([nn.Linear(inputs, HIDDEN), nn.ReLU(), nn.Dropout(settings["dropout"])])
        self.head = nn.Linear(HIDDEN, classes)
        for layer in *self.maps, *self.hidden:
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.kaiming_normal_(layer.weight)  # with no batch norm, the signal would fade

    def lr_schedule(self, progress: float) -> float:
        return super().lr_schedule(progress) if self._annealed else 1.0

    def classify(self, inputs: Tensor) -> NetworkOutputs:
        maps = self.maps(2 * inputs - 1)
        embedding = self.hidden(maps)
        return NetworkOutputs(self.head(embedding), embedding, maps.mean(1))


METHOD = Method(
    lambda classes, settings, _: ShallowCnn(classes, settings),
    {
        **fine_tuning_options(128, 1e-3, 32, 100),
        "side": Option(128, (32, 64, 96, 128, 160, 192, 224, 256)),
        "layers": Option(3, (2, 3)),
        "pools": Option(True),
        "dropout": fraction(0.3, (0, 0.6)),
        "flow": Option(False),
        "optimiser": Option("adamw", ("adamw", "sgd")),
        "preset": Option("ours", ("ours", "paper")),
    },
    presets={"paper": PAPER},
)
