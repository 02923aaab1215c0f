"""Set labels aside for validation, by site or by video and never by frame."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from shoalwatch.core.errors import UsageError
from shoalwatch.core.labels import LabelledFrame, LabelSet
from shoalwatch.video.stills import is_still

VALIDATION_SHARE = 0.2


def split(labels: LabelSet, share: float = VALIDATION_SHARE) -> tuple[LabelSet, LabelSet]:
    """About this share goes to validation, but never a class's last fish. With one video, nothing does."""
    by_site = len({frame.group for frame in labels.frames}) > 1

    def group(frame: LabelledFrame) -> str:
        return frame.group if by_site or is_still(frame.path) else str(frame.path)

    held = _held_groups(labels, group, share)
    train, val = (
        [frame for frame in labels.frames if (group(frame) in held) == side] for side in (False, True)
    )
    return replace(labels, frames=train), replace(labels, frames=val, repairs=[])


def _held_groups(labels: LabelSet, group: Callable[[LabelledFrame], str], share: float) -> set[str]:
    sizes = Counter(map(group, labels.frames))
    fish = {name: np.zeros(len(labels.names), int) for name in sizes}
    for frame in labels.frames:
        np.add.at(fish[group(frame)], frame.fish.classes, 1)
    left, room = np.sum(list(fish.values()), 0), share * len(labels.frames)

    def can_spare(name: str) -> bool:
        return bool(((left > fish[name]) | (fish[name] == 0)).all())

    names, held = sorted(sizes), set()
    for name in (names[row] for row in np.random.default_rng(0).permutation(len(names))):
        if sizes[name] <= room and can_spare(name):
            held.add(name)
            left, room = left - fish[name], room - sizes[name]
    if not any(fish[name].any() for name in held):
        spare = [
            name
            for name in names
            if fish[name].any() and can_spare(name) and 2 * sizes[name] <= len(labels.frames)
        ]
        return {min(spare, key=sizes.__getitem__)} if spare else set()
    return held


def check_apart(train: LabelSet, val: LabelSet) -> list[str]:
    """Refuse frames that are on both sides. Returns a caution if whole groups are."""
    frames = {(frame.path.resolve(), frame.index) for frame in train.frames}
    if shared := [frame for frame in val.frames if (frame.path.resolve(), frame.index) in frames]:
        raise UsageError(
            f"{len(shared)} validation frame(s), such as {shared[0].path.name}, are also training frames. "
            "Take them out of one set."
        )
    if {frame.group for frame in train.frames} & {frame.group for frame in val.frames}:
        return ["Validation shares a site or a recording with training, so its scores flatter the model."]
    return []
