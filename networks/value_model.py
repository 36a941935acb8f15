"""A Keras value network as a model."""

import numpy as np
import tensorflow as tf

from ..core.records import Weights
from ..core.sparse import SparseNetwork
from ..core.specs import EncodingSpec
from .graphs import Batch
from .levels import Features
from .model import assign_all, value_of
from .value_network import ValueNetwork


class KerasValueModel:
    """Whoever assigns to its variables, other than by `load_weights`, must call `mark_changed`."""

    memory_size = 0

    def __init__(self, spec: EncodingSpec, network: ValueNetwork, features: Features) -> None:
        self.spec, self.network, self.version = spec, network, 0
        self.variables = self.stored_variables = [variable.value for variable in network.variables]
        self._firsts = np.searchsorted(features.entries, np.arange(features.entries[-1] + 2))
        self._terms, self._arrays = features.terms, tf.function(network.arrays, autograph=False)

    def sparse(self) -> SparseNetwork:
        arrays = {name: tensor.numpy() for name, tensor in self._arrays().items()}
        traits = self.network.traits._replace(reach=float(arrays.pop("reach")))
        return SparseNetwork(traits, self._firsts, self._terms, **arrays)

    def mark_changed(self) -> None:
        self.version += 1

    def weights(self) -> Weights:
        return [value_of(each) for each in self.variables]

    def load_weights(self, weights: Weights) -> None:
        assign_all(self.variables, weights)
        self.mark_changed()

    def serve(self, inputs: Batch) -> Batch:
        values = self.network(inputs)
        return {"value": values[:, 0], "seat_values": values}
