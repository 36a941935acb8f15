import json

import keras
import pytest

from sparring.agents.schedules import CLOCKS, Cosine, Exponential, Linear, read_clocks, value_at

CURVES = [
    (Linear(start=2.0, floor=0.5), {0: 2, 0.5: 1, 0.9: 0.5, 7: 0.5}),
    (Linear(start=1.0, clock="updates", span=100), {25: 0.75, 100: 0, 150: 0}),
    (Exponential(start=1.0, rate=0.25), {0: 1, 0.5: 0.5, 2: 1 / 16}),
    (
        Exponential(start=1.0, rate=0.92, clock="gradient_steps", span=1000, staircase=True),
        {999: 1, 2000: 0.92**2},
    ),
    (Cosine(start=3.0, floor=1.0, warm_up=0.2), {0: 0, 0.1: 1.5, 0.2: 3, 0.6: 2, 1: 1, 2: 1}),
    (Cosine(start=1.0), {0: 1, 1 / 3: 0.75}),
]


@pytest.mark.parametrize(("schedule", "points"), CURVES)
def test_a_schedule_follows_its_own_clock(schedule, points):
    for reading, expected in points.items():
        clocks = read_clocks(dict.fromkeys(CLOCKS, 0.123) | {schedule.clock: reading})
        assert float(value_at(schedule, clocks)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("schedule", [schedule for schedule, _ in CURVES])
def test_a_schedule_survives_json(schedule):
    text = json.dumps(keras.optimizers.schedules.serialize(schedule))
    assert keras.optimizers.schedules.deserialize(json.loads(text)) == schedule


def test_a_keras_optimizer_can_use_one():
    weight = keras.Variable(0.0)
    optimizer = keras.optimizers.SGD(Linear(start=1.0, clock="gradient_steps", span=2))
    for _ in range(4):
        optimizer.apply([keras.ops.ones(())], [weight])
    assert float(weight) == -1.5
