import numpy as np
import pytest

from shoalwatch import simulate
from shoalwatch.core.frame import Frame, MotionViews, size_with_area
from shoalwatch.imaging.motion import median, with_motion


@pytest.mark.parametrize("count", [1, 2, 3, 8, 15])
def test_median_equals_sorting(count):
    images = np.random.default_rng(count).integers(256, size=(count, 9, 7, 3), dtype=np.uint8)
    assert np.array_equal(median(list(images)), np.sort(images, axis=0)[count // 2])


@pytest.mark.parametrize(("fps", "step"), [(1, 1), (5, 1), (30, 6)])
def test_every_frame_gets_a_clean_background_and_its_neighbours(fps, step):
    def frame(index):
        image = np.zeros((2, 1000, 3), np.uint8)
        image[0, index] = 255
        return Frame(image, index, index / fps, (1000, 2))

    count = 25 * fps
    seen = list(with_motion(map(frame, range(count))))
    assert [each.index for each in seen] == list(range(count))
    for index, each in enumerate(seen):
        assert not each.views.background.any()
        assert each.views.before[0, :, 0].argmax() == max(index - step, 0)
        assert each.views.after[0, :, 0].argmax() == min(index + step, count - 1)


def test_a_still_has_no_motion():
    image = np.random.default_rng(0).integers(256, size=(8, 8, 3), dtype=np.uint8)
    stack = MotionViews.still(image).stacked()
    assert np.array_equal(stack[..., :3], image)
    assert (stack[..., 3:] == 128).all()


@pytest.mark.parametrize(
    "size", [(1920, 1080), (1080, 1920), (640, 480), (80, 50), (4000, 500), (5000, 2), (2, 5000)]
)
def test_the_input_follows_the_frames_shape_at_a_steady_cost(size):
    width, height = size_with_area(size, 672 * 384, 24)
    assert width % 24 == height % 24 == 0
    assert width * height == pytest.approx(672 * 384, rel=0.2)
    if min(size) > 2:
        assert width / height == pytest.approx(size[0] / size[1], rel=0.1)


def test_the_simulator_repeats_itself_and_boxes_what_it_draws():
    def clip(fish, seed):
        return list(simulate(fish, 0.4, seed=seed, size=(320, 180), arriving=False))

    one, again, other = clip(1, 3), clip(1, 3), clip(1, 4)
    assert all(np.array_equal(a.image, b.image) for a, b in zip(one, again, strict=True))
    assert not np.array_equal(one[0].image, other[0].image)
    rows, columns = np.nonzero(np.abs(one[-1].image - clip(0, 3)[-1].image.astype(int)).max(2) > 18)
    assert [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == pytest.approx(
        one[-1].boxes[0], abs=3
    )
