"""Every name that a gin file can use without importing anything. A new agent or network is added here."""

import gin

from ..agents import (
    a2c,
    alphazero,
    dqn,
    losses,
    magnets,
    minibatches,
    optimizers,
    ppo,
    q_heads,
    returns,
    schedules,
    soap,
    td,
)
from ..networks import (
    actor_critic,
    big2_moves,
    football,
    heads,
    layers,
    move_scorer,
    observations,
    points,
    policy_value,
    q_network,
    recurrent,
    residual,
    starcraft,
    value_network,
)
from ..search import methods
from ..training import gate, placement, pool, ray_placement, run

PARTS = (
    *(run.Run, gate.Gate, placement.Processes, ray_placement.Ray),
    *(pool.Pool, pool.uniform, pool.newest_or_any, pool.hardest),
    *(ppo.PPO, a2c.A2C, a2c.SplitA2C, dqn.DQN, alphazero.AlphaZero, td.TD),
    *(losses.squared_error, losses.clipped_squared_error, losses.huber_error),
    *(losses.huber_penalty, losses.squared_penalty, losses.exact_entropy, losses.sampled_entropy),
    *(losses.standardized, losses.unscaled, magnets.UniformMagnet, magnets.MovingMagnet),
    *(minibatches.Shuffled, minibatches.WithReplacement, minibatches.Consecutive),
    *(optimizers.GlobalNorm, optimizers.TensorNorm, optimizers.unclipped),
    *(optimizers.adam, optimizers.sgd, soap.soap, q_heads.Summed, q_heads.Separate),
    *(returns.GAE, returns.VTrace, returns.NStep, returns.reward_ahead),
    *(schedules.Linear, schedules.Exponential, schedules.Cosine, schedules.Reciprocal),
    *(methods.PUCT, methods.Gumbel),
    *(actor_critic.ActorCritic, policy_value.PolicyValue, q_network.QNetwork, value_network.ValueNetwork),
    *(layers.Chain, layers.MLP, layers.CNN, residual.ResidualMLP, residual.ResidualCNN),
    *(recurrent.LSTM, recurrent.GRU, observations.ObservationReader),
    *(heads.DensePolicy, heads.TowerForEachHead, move_scorer.MoveScorer, points.ConvolutionalPoints),
    *(big2_moves.Big2MoveScorer, football.FootballTorso, starcraft.StarcraftTrunk),
)

for _part in PARTS:
    gin.register(_part)
gin.register("game")(run.game_arguments)
