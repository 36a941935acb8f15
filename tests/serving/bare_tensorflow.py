"""Runs an export with nothing but TensorFlow: python bare_tensorflow.py MODEL INPUTS.npz OUTPUTS.npz ...

Inputs have a leading time axis. A recurrent model's state is passed on from step to step.
"""

import sys

import numpy as np

for blocked in ("sparring", "tensorflow_probability", "numba", "gin"):
    sys.modules[blocked] = None

import tensorflow as tf  # noqa: E402

for folder, source, target in zip(*(sys.argv[first::3] for first in (1, 2, 3)), strict=True):
    model, inputs, steps = tf.saved_model.load(folder), dict(np.load(source)), []
    for time in range(len(next(iter(inputs.values())))):
        step = {name: array[time] for name, array in inputs.items()}
        if steps and "state" in step:
            step["state"] = steps[-1]["state"]
        steps.append(model.signatures["serving_default"](**step))
    np.savez(target, **{name: np.stack([step[name] for step in steps]) for name in steps[0]})
