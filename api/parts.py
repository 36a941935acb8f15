"""What a schedule or an agent of your own is built from. It loads TensorFlow."""

from ..assembly.runtime import start_tensorflow

start_tensorflow()  # Before anything imports Keras.

# ruff: noqa: E402
from ..agents.a2c import A2C
from ..agents.on_policy import OnPolicyAgent
from ..agents.ppo import PPO
from ..agents.schedules import Schedule, value_at
from ..assembly import catalogue  # noqa: F401 (so that gin knows Sparring's names)
from ..networks.distributions import distribution

__all__ = ["A2C", "PPO", "OnPolicyAgent", "Schedule", "distribution", "value_at"]
