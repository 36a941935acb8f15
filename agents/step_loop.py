"""Many gradient steps in one XLA call. For a small network, each call and op costs more than its maths."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from ..core.records import Arrays, take
from ..networks.graphs import Batch, Graph

MOST_PRODUCTS = 200_000_000  # A minibatch's rows times the weights. Past this, the loop gains nothing.
_STEPS = 16  # In one call.


class StepLoop:
    """XLA compiles for fixed shapes, so minibatches are padded to one of a few sizes.

    `step` must weigh each row by the batch's "share": 1 / the number of real rows, or 0 for padding.
    """

    def __init__(self, step: Callable[[Batch], Batch], num_weights: int, pads: bool = True) -> None:
        """Minibatches that never vary in size need no padding."""
        self._pads = pads
        self._step, self._num_weights, self._compiles = step, num_weights, True
        self._graph = Graph(self._run)

    def __call__(self, rows: Arrays, minibatches: Sequence[np.ndarray], clocks: np.ndarray) -> list[Arrays]:
        """Takes a step on each minibatch of row numbers, and gives sums of the steps' metrics.

        If the minibatches are too large, or XLA refuses the step, it takes none and gives nothing.
        """
        size = max(map(len, minibatches), default=1)
        size = _padded_size(size) if self._pads else size
        if not self._compiles or size * self._num_weights > MOST_PRODUCTS:
            return []
        results = []
        for first in range(0, len(minibatches), _STEPS):
            chunk = minibatches[first : first + _STEPS]
            index, share = np.full((_STEPS, size), chunk[0][0]), np.zeros((_STEPS, size), np.float32)
            times = np.zeros((_STEPS, clocks.shape[1]))
            times[: len(chunk)] = clocks[first : first + _STEPS]
            for step, chosen in enumerate(chunk):
                index[step, : len(chosen)], share[step, : len(chosen)] = chosen, 1 / len(chosen)
            inputs = {**take(rows, index), "share": share, "clocks": times, "count": np.array([len(chunk)])}
            try:
                results.append(self._graph(inputs))
            except (tf.errors.InvalidArgumentError, tf.errors.UnimplementedError):
                if results:
                    raise
                self._compiles = False  # It failed to compile, so no weight has changed.
                break
        return results

    def _run(self, inputs: Batch) -> Batch:
        count = inputs.pop("count")[0]
        specs = {name: tf.TensorSpec(each.shape[1:], each.dtype) for name, each in inputs.items()}
        step: Any = tf.function(self._step, autograph=False).get_concrete_function(specs)

        def loop(inputs: Batch, count: tf.Tensor) -> Batch:
            def body(index: tf.Tensor, sums: Batch) -> tuple[tf.Tensor, Batch]:
                metrics = step({name: tf.gather(each, index) for name, each in inputs.items()})
                return index + 1, {name: sums[name] + metrics[name] for name in sums}

            start = tf.zeros_like(count), {name: tf.zeros(()) for name in step.structured_outputs}
            return tf.while_loop(lambda index, _: index < count, body, start)[1]  # type: ignore[index]

        return tf.function(loop, jit_compile=True, autograph=False)(inputs, count)


@functools.cache
def _padded_size(rows: int) -> int:
    """Each size takes seconds to compile. They lie just above the usual ones, since minibatches vary."""
    return min(size for shift in range(1, 32) for size in (17 << shift, 25 << shift) if size >= rows)
