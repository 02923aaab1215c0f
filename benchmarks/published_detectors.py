"""Train and score the published detectors on the seagrass clips, in PyTorch and without tracking."""

import torch

from shoalwatch.metrics.detection import Matches, match
from shoalwatch.models.native import decode_outputs
from shoalwatch.training.detection.recipes import BatchLoader, trainer_config
from shoalwatch.training.detection.validation import as_inputs, on_device
from shoalwatch.training.methods import DETECTORS
from shoalwatch.training.options import defaults, parse_settings
from shoalwatch.training.trainer import Trainer

MIN_SCORE, THRESHOLD = 0.02, 0.5


def hold_out_videos(examples):
    """Those that train the detector, and every sixth video, which trains its ELM."""
    held = set(sorted({each.labels.path for each in examples})[1::6])
    return ([each for each in examples if (each.labels.path in held) == side] for side in (False, True))


def fit_detector(name, examples, seconds, given):
    method = DETECTORS[name]
    settings = defaults(method.options) | method.sizes[6] | parse_settings(method.options, given)
    torch.manual_seed(0)
    network = method.build(1, settings, None)
    trainer = Trainer(network, trainer_config(name, settings, True))
    trainer.run(BatchLoader(examples, 1, True, settings).stream(network, settings, 0), seconds)
    return trainer.ema, trainer.steps


@torch.no_grad()
def detect(network, examples):
    """Each example's detections, in its own pixels."""
    found = []
    for example in examples:
        inputs, truth = as_inputs(network, example)
        arrays = [output.cpu().numpy() for output in network.eval()(*on_device(inputs))]
        found.append(decode_outputs(arrays[:2], MIN_SCORE).rescaled(truth.size, example.labels.size))
    return found


def ap50_and_f(found, examples, truths=None):
    truths = truths or [example.labels.fish.boxes for example in examples]
    matches = Matches.joined([*map(match, found, truths, (example.labels.ignore for example in examples))])
    return 100 * matches.average_precision(), 100 * matches.precision_recall_f(THRESHOLD)[2]
