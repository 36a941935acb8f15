"""Prints the simulations a second of Pgx + mctx. It runs in the peers' environment."""

import sys
import time
from typing import Any

import jax
import jax.numpy as jnp
import mctx
import pgx
from pgx.experimental import auto_reset

from benchmarks.peer_cases import SEARCH_GAMES, SEARCH_MOVES, SEARCH_WIDTH

ENV = pgx.make("connect_four")


def network(layers: list[Any], state: Any) -> tuple[Any, Any]:
    def dense(index: int, features: Any) -> Any:
        return features @ layers[index][0] + layers[index][1]

    features = jax.nn.relu(dense(0, state.observation.reshape(SEARCH_GAMES, -1).astype(jnp.float32)))
    for first in (1, 3):
        features = jax.nn.relu(features + dense(first + 1, jax.nn.relu(dense(first, features))))
    return jnp.where(state.legal_action_mask, dense(5, features), -1e9), jnp.tanh(dense(6, features))[:, 0]


def expand(layers: list[Any], key: Any, action: Any, state: Any) -> tuple[Any, Any]:
    mover, state = state.current_player, jax.vmap(ENV.step)(state, action)
    logits, value = network(layers, state)
    reward, goes_on = state.rewards[jnp.arange(SEARCH_GAMES), mover], 1.0 - state.terminated
    return mctx.RecurrentFnOutput(
        reward=reward, discount=-goes_on, prior_logits=logits, value=value * goes_on
    ), state


@jax.jit
def move(layers: list[Any], key: Any, state: Any) -> Any:
    logits, value = network(layers, state)
    root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=state)
    found = mctx.gumbel_muzero_policy(layers, key, root, expand, int(sys.argv[1]), ~state.legal_action_mask)
    return jax.vmap(auto_reset(ENV.step, ENV.init))(state, found.action, jax.random.split(key, SEARCH_GAMES))


if __name__ == "__main__":
    shapes = [(84, SEARCH_WIDTH), *[(SEARCH_WIDTH, SEARCH_WIDTH)] * 4, (SEARCH_WIDTH, 7), (SEARCH_WIDTH, 1)]
    gains, key = [1.4, 1.4, 0.1, 1.4, 0.1, 0.01, 0.01], jax.random.PRNGKey(0)  # As ours starts.
    layers = [
        (jax.nn.initializers.orthogonal(gain)(jax.random.fold_in(key, index), shape), jnp.zeros(shape[1]))
        for index, (gain, shape) in enumerate(zip(gains, shapes, strict=True))
    ]
    state, start = jax.vmap(ENV.init)(jax.random.split(key, SEARCH_GAMES)), 0.0
    for number in range(2 + SEARCH_MOVES):
        state = jax.block_until_ready(move(layers, jax.random.fold_in(key, number), state))
        start = time.perf_counter() if number < 2 else start
    print(SEARCH_GAMES * SEARCH_MOVES * int(sys.argv[1]) / (time.perf_counter() - start))
