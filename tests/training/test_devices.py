import pytest

from sparring.core.errors import SparringError
from sparring.training.devices import choose_gpu, gpu_for


@pytest.mark.parametrize(
    ("gpus", "expected"),
    [(0, [None] * 7), (1, [0] * 7), (2, [0, 1, 1, 1, 1, 1, 1]), (4, [0, 1, 2, 3, 1, 2, 3])],
)
def test_the_learner_has_a_gpu_to_itself_and_workers_share_the_rest_evenly(gpus, expected):
    assert [gpu_for(process, gpus) for process in range(7)] == expected


@pytest.mark.parametrize(
    ("device", "gpus", "expected"),
    [("auto", 0, None), ("auto", 2, 0), ("CPU", 2, None), ("gpu", 1, 0), ("GPU:1", 2, 1)],
)
def test_a_gpu_is_used_when_there_is_one_unless_told_otherwise(device, gpus, expected):
    assert choose_gpu(device, gpus) == expected


@pytest.mark.parametrize(
    ("device", "message"), [("gpu:1", r"no GPU 1.*sparring\[gpu\]"), ("tpu", "must be auto, cpu")]
)
def test_a_device_that_is_not_there_is_refused(device, message):
    with pytest.raises(SparringError, match=message):
        choose_gpu(device, 1)
