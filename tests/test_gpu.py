"""All of the GPU's path that a CPU can run."""

import numpy as np
import pytest

import shoalwatch
from shoalwatch.core.detections import iou
from shoalwatch.core.frame import MotionViews, resized
from shoalwatch.core.threads import parallel_map
from shoalwatch.models import cuda
from shoalwatch.models.loading import load_detector


@pytest.mark.parametrize("name", ["general", "fast"])
def test_batches_of_the_gpus_graph_find_the_cpus_fish(name, monkeypatch):
    monkeypatch.setattr(cuda, "cuda_works", lambda: False)
    plain = load_detector(name)
    monkeypatch.setattr(cuda, "cuda_works", lambda: True)
    monkeypatch.setattr(cuda, "PROVIDERS", ["CPUExecutionProvider"])
    batched, sizes = load_detector(name), []
    run = batched.network.run._run
    batched.network.run._run = lambda frames: sizes.append(len(frames)) or run(frames)
    frames = [next(iter(shoalwatch.simulate(3, 1, seed=seed, arriving=False))) for seed in range(5)]
    views = [
        MotionViews.still(resized(frame.image, (384, 288 if seed else 192)))
        for seed, frame in enumerate(frames)
    ]
    sure = 0
    for each, found in parallel_map(lambda each: batched.detect(each, 0.2), views, 5):
        expected = plain.detect(each, 0.45)
        sure += len(expected)
        assert (iou(expected.boxes, found.boxes).max(1, initial=0) > 0.7).all()
    assert (batched.checksum, batched.precision) == (plain.checksum, "FP32")
    assert (sum(sizes), max(sizes) > 1, sure >= 5) == (5, True, True)


def test_a_batch_that_fails_raises_in_its_caller():
    with pytest.raises(ZeroDivisionError):
        cuda.Batcher(lambda _: 1 / 0)(np.zeros((1, 2)))
