"""Small Gymnasium tasks. Name one as gymnasium:tests.tasks:ID."""

import multiprocessing
import os

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import SyncVectorEnv


def register(task):
    gymnasium.register(f"{task.__name__}-v0", task, disable_env_checker=True)
    return task


def named(task):
    return f"gymnasium:tests.tasks:{task}-v0"


@register
class Count(gymnasium.Env):
    """Shows its step's number, and ends after `steps`."""

    observation_space, action_space = spaces.Box(0, 9, (1,)), spaces.Discrete(2)

    def __init__(self, steps=2, cut=False, fault=None):
        self._steps, self._cut, self._fault = steps, cut, fault

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._step = 0
        return np.float32([0]), {}

    def step(self, action):
        self._step += 1
        in_a_worker = self._fault == "raise in a worker" and multiprocessing.parent_process()
        if self._step == 3 and (self._fault == "raise" or in_a_worker):
            raise ZeroDivisionError("the third step is broken")
        if self._step == 3 and self._fault == "exit":
            os._exit(7)
        over = self._step == self._steps
        return np.float32([self._step]), float(self._step), over and not self._cut, over and self._cut, {}


def _counts(num_envs, mode, **arguments):
    return SyncVectorEnv([lambda: Count(**arguments)] * num_envs, autoreset_mode=mode)


def _masked(num_envs, **arguments):
    makers = [lambda: gymnasium.wrappers.TimeLimit(Masked(**arguments), 1)] * num_envs
    return SyncVectorEnv(makers, autoreset_mode="SameStep")


gymnasium.register("VectorCount-v0", vector_entry_point=_counts)
gymnasium.register("VectorMasked-v0", vector_entry_point=_masked)


@register
class Cue(gymnasium.Env):
    """A cue at step 0 decides which of actions 0 and 1 pays at step 5. The others are masked at random."""

    observation_space, action_space = spaces.Box(-1, 1, (2,)), spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._step, self._cue = 0, self.np_random.integers(2)
        return np.float32([2 * self._cue - 1, 0]), self._deal_mask()

    def step(self, action):
        assert self._mask[action]
        paid, self._step = self._step == 5 and action == self._cue, self._step + 1
        return np.float32([0, self._step == 5]), float(paid), self._step == 6, False, self._deal_mask()

    def _deal_mask(self):
        self._mask = self.np_random.random(4) < 0.5
        self._mask[[0, 1] if self._step == 5 else self.np_random.integers(4)] = True
        return {"action_mask": self._mask.astype(np.int8)}


OBSERVATIONS = {
    "vector": spaces.Box(-5, 5, (3,), np.float64),
    "channels_last": spaces.Box(0, 255, (12, 10, 3), np.uint8),
    "channels_first": spaces.Box(0, 255, (3, 12, 10), np.uint8),
    "discrete": spaces.Discrete(4, start=-2),
    "multi_discrete": spaces.MultiDiscrete([2, 3], start=[5, -1]),
    "multi_binary": spaces.MultiBinary((2, 2)),
}
OBSERVATIONS["nested"] = spaces.Dict(
    {
        "My cue": OBSERVATIONS["discrete"],
        "rest": spaces.Tuple([spaces.Dict(OBSERVATIONS), spaces.Box(0, 1, ())]),
    }
)
OBSERVATIONS["text"] = spaces.Dict({"note": spaces.Text(5)})
ACTIONS = {
    "discrete": spaces.Discrete(3, start=-1),
    "multi_discrete": spaces.MultiDiscrete([2, 4], start=[1, -2]),
    "multi_binary": spaces.MultiBinary((2, 2)),
    "box": spaces.Box(np.float32([10, -np.inf]), np.float32([14, 3])),
    "text": spaces.Tuple([spaces.Text(2)]),
    "unbounded": spaces.Tuple([spaces.Discrete(2), spaces.Box(0, np.inf)]),
}
BEST = {"discrete": 1, "multi_discrete": [1, 0], "multi_binary": [[0, 1], [1, 0]], "box": [13, -1]}


@register
class Spaces(gymnasium.Env):
    """Checks each action against its space, and charges for its distance from the best one."""

    def __init__(self, observation="vector", action="discrete"):
        self.observation_space, self.action_space = OBSERVATIONS[observation], ACTIONS[action]
        self._best = BEST.get(action)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed) if seed is not None else None
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action), action
        return (
            self.observation_space.sample(),
            -float(np.abs(action - np.array(self._best)).sum()),
            True,
            False,
            {},
        )


@register
class Masked(gymnasium.Env):
    """Gives its mask in one of three ways, and refuses an illegal action. It shows the mask times 50."""

    def __init__(self, source, heads=1, extra=0):
        self._source, self._heads, self._extra = source, heads, extra
        self.action_space = spaces.Discrete(3) if heads == 1 else spaces.MultiDiscrete([3] * heads)
        mask = {"action_mask": spaces.MultiBinary(3 * heads)} if source == "key" else {}
        self.observation_space = spaces.Dict({"level": spaces.Box(0, 50, (3 * heads,)), **mask})
        if source == "method":
            self.action_masks = lambda: list(self._mask)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        observation, info = self._deal()
        return observation, {} if self._source == "late" else info

    def step(self, action):
        assert self._mask.reshape(-1, 3)[np.arange(self._heads), action].all()
        observation, info = self._deal()
        return observation, 1.0, self.np_random.random() < 0.3, False, info

    def _deal(self):
        self._mask = np.int8([self.np_random.permutation([0, 1, 1]) for _ in range(self._heads)]).ravel()
        observation, info = {"level": np.float32(50 * self._mask)}, {}
        if self._source == "key":
            observation["action_mask"] = self._mask
        if self._source in ("info", "late"):
            info["action_mask"] = tuple(np.split(np.pad(self._mask, (0, self._extra)), self._heads))
        return observation, info
