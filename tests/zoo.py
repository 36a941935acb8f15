"""A PettingZoo game in which all move at once, and whose agents leave in every way."""

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pettingzoo.utils import parallel_to_aec


class Leavers(ParallelEnv):
    """Agent n earns n + 1 a step. "a" terminates after one step; the others end after three."""

    metadata = {"name": "leavers"}  # noqa: RUF012
    possible_agents, render_mode = ["a", "b", "c"], None

    def __init__(self, cut, uneven):
        self.cut, self.uneven = cut, uneven

    def observation_space(self, agent):
        return spaces.Box(0, 9, (1,))

    def action_space(self, agent):
        return spaces.Discrete(2 + (self.uneven and agent == "c"), start=5)

    def reset(self, seed=None, options=None):
        self.agents, self.time = list(self.possible_agents), 0
        return self._observe(), {agent: {} for agent in self.agents}

    def step(self, actions):
        assert set(actions) == set(self.agents) and set(actions.values()) <= {5, 6}
        self.time += 1
        ended = {agent: agent == "a" or (self.time == 3 and not self.cut) for agent in self.agents}
        cut = dict.fromkeys(self.agents, self.time == 3 and self.cut)
        rewards = {agent: self.possible_agents.index(agent) + 1 for agent in self.agents}
        result = self._observe(), rewards, ended, cut, {agent: {} for agent in self.agents}
        self.agents = [agent for agent in self.agents if not (ended[agent] or cut[agent])]
        return result

    def _observe(self):
        return {agent: np.float32([self.time]) for agent in self.agents}


def env(parallel=True, cut=False, uneven=False):
    return Leavers(cut, uneven) if parallel else parallel_to_aec(Leavers(cut, uneven))
