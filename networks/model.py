"""A Keras network as a Model."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from ..core.actions import Continuous
from ..core.errors import SparringError
from ..core.records import Arrays, Output, View, Weights, take
from ..core.sampling import ILLEGAL, apply_mask
from ..core.specs import ArraySpec, EncodingSpec
from .dense_twin import DenseTwin
from .distributions import distribution, finite_or_uniform
from .graphs import Batch, Graph, fewest_rows, network_inputs, served_inputs
from .heads import Gaussian
from .network import Network

_MOST_TWIN_PRODUCTS = 4_000_000  # Rows times weights. Past this, TensorFlow's kernels earn back its call.


class KerasModel:
    """Runs in TensorFlow or, for a few rows of a plain dense network, in numba.

    Whoever assigns to its variables, other than by `load_weights`, must call `mark_changed`.
    """

    gives_q_values = False

    def __init__(
        self,
        spec: EncodingSpec,
        network: Network,
        shards: int = 1,
        statistics: Sequence[tf.Variable] = (),
        value_scale: Callable[[], tf.Tensor] | None = None,
    ) -> None:
        """An export multiplies values by `value_scale`, which reads `statistics`, for the game's units."""
        self.spec, self.network, self.version = spec, network, 0
        self.view, self.memory_size = View(spec.name, network.wants_critic_view), network.memory_size
        self._shards, self._value_scale = shards, value_scale
        self._masks_in_graph = network.lists_moves or network.reads_mask  # Otherwise numba is quicker.
        self._inputs = dict(spec.inputs)
        if spec.critic_view and network.wants_critic_view:
            self._inputs["critic_view"] = spec.critic_view
        if network.memory_size:
            self._inputs["state"] = ArraySpec((network.memory_size,), "float32")
        example = self._prepared({name: np.ones_like(each.zeros(1)) for name, each in self._inputs.items()})
        network({name: tf.constant(array) for name, array in example.items()})  # Makes its weights.
        self.stored_variables = [*(variable.value for variable in network.variables), *statistics]
        self.variables = list(self.stored_variables)
        self.twin, self._twin_version = DenseTwin.of(network), -1
        self._graph, self._fewest_rows = Graph(self._on_shards), fewest_rows(self.variables)

    def __call__(self, rows: Arrays) -> Output:
        inputs = {name: rows[name] for name in self._inputs}
        count = len(next(iter(inputs.values())))
        if self.twin and count * self.twin.num_weights <= _MOST_TWIN_PRODUCTS:
            return self._in_numba(self.twin, inputs)
        mask = None if self._masks_in_graph else inputs.pop("legal_mask", None)
        outputs = self._graph(*(self._prepared(inputs, part) for part in self._parts(count)))
        output = Output(**{name: array[:count] for name, array in outputs.items()})
        if mask is not None:
            apply_mask(output.scores, mask)
        return output

    def mark_changed(self) -> None:
        self.version += 1

    def weights(self) -> Weights:
        return [value_of(each) for each in self.variables]

    def load_weights(self, weights: Weights) -> None:
        # Pools of format version 1 kept more after the explorer's weights: those of the averaged bot.
        assign_all(self.variables, weights[: len(self.variables)])
        self.mark_changed()

    def serve(self, inputs: Batch) -> Batch:
        prediction = self.network(served_inputs(inputs) if self.network.lists_moves else inputs)
        outputs = distribution(self.spec.action, finite_or_uniform(prediction.policy)).outputs()
        outputs["value"] = prediction.values[0] * (self._value_scale() if self._value_scale else 1.0)
        if prediction.seat_values is not None:
            outputs["seat_values"] = prediction.seat_values
        return outputs | prediction.memory

    def _parts(self, count: int) -> Sequence[np.ndarray | None]:
        """The rows of each shard. None is all of them."""
        if 0 < count < self._fewest_rows:
            return [np.arange(self._fewest_rows) % count]
        shards = min(self._shards, count // self._fewest_rows)
        return np.array_split(np.arange(count), shards) if shards > 1 else [None]

    def _prepared(self, inputs: Arrays, index: np.ndarray | None = None) -> Arrays:
        if self.network.lists_moves:
            return network_inputs(inputs, index)
        return inputs if index is None else take(inputs, index)

    def _in_numba(self, twin: DenseTwin, inputs: Arrays) -> Output:
        if self._twin_version != self.version:
            twin.refresh()
            self._twin_version = self.version
        scores, values, log_scale = twin(inputs)
        if isinstance(self.spec.action, Continuous):
            assert log_scale is not None
            middle, reach = self.spec.action.middle_and_reach
            scale = np.broadcast_to(reach * np.exp(log_scale), scores.shape)
            return Output(middle + reach * scores, values, scale=scale)
        if self.spec.masked:
            apply_mask(scores, inputs["legal_mask"])
        return Output(scores, values)

    def _on_shards(self, *shards: Batch) -> Batch:
        results = [self._outputs(shard) for shard in shards]
        if len(results) > 1 and "moves" in results[0]:  # Each shard is as wide as its own rows need.
            width = tf.reduce_max([tf.shape(each["moves"])[1] for each in results])
            for each in results:
                padding = [[0, 0], [0, width - tf.shape(each["moves"])[1]]]
                each["scores"] = tf.pad(each["scores"], padding, constant_values=ILLEGAL)
                each["moves"] = tf.pad(each["moves"], padding, constant_values=-1)
        return {name: tf.concat([each[name] for each in results], axis=0) for name in results[0]}

    def _outputs(self, inputs: Batch) -> Batch:
        """The fields of an `Output`."""
        policy, values, memory, seat_values = self.network(inputs)
        outputs = {"values": values[-1][:, None] if seat_values is None else seat_values}
        if memory:
            outputs["memory"] = memory["state"]
        if isinstance(policy, Gaussian):
            assert isinstance(self.spec.action, Continuous)
            middle, reach = self.spec.action.middle_and_reach
            scale = reach * tf.exp(policy.log_scale) * tf.ones_like(policy.mean)
            return outputs | {"scores": middle + reach * policy.mean, "scale": scale}
        moves = {} if policy.actions is None else {"moves": policy.actions}
        return outputs | {"scores": policy.masked(), **moves}


def value_of(variable: tf.Variable) -> np.ndarray:
    """Several times as quick as `variable.numpy()`."""
    read: Any = tf.raw_ops.ReadVariableOp(resource=variable.handle, dtype=variable.dtype)  # type: ignore[attr-defined]
    return np.array(read)


def assign_all(variables: Sequence[tf.Variable], values: Sequence[np.ndarray]) -> None:
    if [tuple(variable.shape) for variable in variables] != [value.shape for value in values]:
        raise SparringError(
            "The stored weights do not fit the network and optimizer that this config builds."
        )
    for variable, value in zip(variables, values, strict=True):
        # `variable.assign` takes ten times as long, and a pool loads snapshots all the time.
        tensor = tf.constant(value, variable.dtype)
        tf.raw_ops.AssignVariableOp(resource=variable.handle, value=tensor)  # type: ignore[attr-defined]
