"""PettingZoo's environments, turn-based or parallel, as an Env. Seats follow `possible_agents`."""

import operator
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import pettingzoo

from ..core.errors import SparringError
from ..core.protocols import Env, Game, Policy
from ..core.records import Arrays, Outcome, Totals, Turns, View
from ..core.specs import MASK_KEY, EncodingSpec, EnvSpec
from ..core.user_code import import_module
from .chance import next_seeds
from .gymnasium.spaces import action_spec, flat_mask, has_mask_key, observation_specs
from .info import InfoLog

_Seen = tuple[Any, Mapping[str, Any]]  # An agent's observation and info.


class _Table:
    """One environment. `movers` holds what each agent that is to act sees, and `cut` what the agents saw
    whose game was truncated."""

    def __init__(self, env: Any, log: InfoLog) -> None:
        self.env, self._log = env, log
        self.movers: dict[Any, _Seen] = {}
        self.cut: dict[Any, _Seen] = {}
        self.bystanders: set[Any] = set()  # Those of `cut` that were not to move.
        self.rewards: list[Mapping[Any, float]] = []  # Since the last step began.
        self.out: list[Any] = []  # The agents that terminated since then.
        self.moves = 0

    def reset(self, seed: int) -> None:
        self.cut, self.bystanders, self.moves = {}, set(), 0
        self._reset(seed)

    def step(self, actions: dict[Any, Any]) -> None:
        self.rewards, self.out, self.moves = [], [], self.moves + len(actions)
        self._step(actions)

    def cut_short(self) -> None:
        self.cut |= self.movers
        self.movers = {}

    def _reset(self, seed: int) -> None:
        raise NotImplementedError

    def _step(self, actions: dict[Any, Any]) -> None:
        raise NotImplementedError


class _ParallelTable(_Table):
    def _reset(self, seed: int) -> None:
        observations, infos = self.env.reset(seed=seed)
        self.movers = {agent: (observations[agent], infos.get(agent, {})) for agent in self.env.agents}

    def _step(self, actions: dict[Any, Any]) -> None:
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        self.rewards, self.movers = [rewards], {}
        for info in infos.values():
            self._log.add(info)
        for agent, observation in observations.items():
            if not terminated.get(agent):
                (self.cut if truncated.get(agent) else self.movers)[agent] = observation, infos.get(agent, {})
        self.out = [agent for agent, ended in terminated.items() if ended]


class _TurnTable(_Table):
    def cut_short(self) -> None:
        self._stand_by(self.env.agents, *self.movers)
        self.movers = {agent: (self.env.observe(agent), self.env.infos[agent]) for agent in self.env.agents}
        super().cut_short()

    def _reset(self, seed: int) -> None:
        self.env.reset(seed=seed)
        self._find_mover()

    def _step(self, actions: dict[Any, Any]) -> None:
        self.env.step(*actions.values())
        self.rewards.append(dict(self.env.rewards))
        self._find_mover()

    def _find_mover(self) -> None:
        """An agent whose game has ended gets one more turn, in which it must do nothing."""
        env, self.movers, first_cut = self.env, {}, None
        while env.agents:
            agent = env.agent_selection
            if self.moves:
                self._log.add(env.infos[agent])
            if env.terminations[agent]:
                self.out.append(agent)
            elif env.truncations[agent]:
                self.cut[agent] = env.observe(agent), env.infos[agent]
                self._stand_by([agent], first_cut := agent if first_cut is None else first_cut)
            else:
                self.movers[agent] = env.observe(agent), env.infos[agent]
                return
            env.step(None)
            self.rewards.append(dict(env.rewards))

    def _stand_by(self, agents: Sequence[Any], mover: Any) -> None:
        if not getattr(self.env, "metadata", {}).get(
            "is_parallelizable"
        ):  # In such a game, all move at once.
            self.bystanders |= set(agents) - {mover}


class PettingZooEnv(Env):
    game: Game | None = None

    def __init__(self, name: str, envs: Sequence[Any], move_limit: int | None) -> None:
        self._name, self._move_limit, self.num_tables = name, move_limit, len(envs)
        self.baselines: Mapping[str, Policy] = {}
        self._info = InfoLog()
        kind = _ParallelTable if isinstance(envs[0], pettingzoo.ParallelEnv) else _TurnTable
        self._tables = [kind(env, self._info) for env in envs]
        self._agents = list(getattr(envs[0], "possible_agents", []))
        self._seats = {agent: seat for seat, agent in enumerate(self._agents)}
        self._read_spaces(envs[0])
        self._finals: dict[int, dict[Any, _Seen]] = {}
        self._bystanders: dict[int, set[Any]] = {}
        self.reset(np.zeros(len(envs), np.uint64))
        masked = self._mask_is_observed or any(
            MASK_KEY in info for _, info in self._tables[0].movers.values()
        )
        encoding = EncodingSpec("default", 1, self._parts, self._action, masked)
        seats = len(self._agents)
        self.spec = EnvSpec(self._name, seats, (encoding,), match_tables=64, hidden_information=seats > 1)

    def reset(self, seeds: np.ndarray) -> None:
        self._seeds = seeds.copy()
        self._start(np.arange(self.num_tables))

    def observe(self, view: View, turns: Turns, *, final: bool = False) -> Arrays:
        seen = [
            (self._finals[table] if final else self._tables[table].movers)[self._agents[seat]]
            for table, seat in zip(turns.table.tolist(), turns.seat.tolist(), strict=True)
        ]
        rows = {
            name: np.array(
                [reduce(operator.getitem, self._root + spec.path, each) for each, _ in seen], spec.dtype
            )
            for name, spec in self._parts.items()
        }
        if self.spec.encodings[0].masked:
            everything = np.ones(self._action.mask_size)
            masks = [
                (each if self._mask_is_observed else info).get(MASK_KEY, everything) for each, info in seen
            ]
            joined = np.array([np.hstack(mask) if isinstance(mask, tuple) else mask for mask in masks])
            rows["legal_mask"] = flat_mask(joined, len(seen), self._action, self._name)
            if final:  # A seat that is not to move is often allowed nothing, which leaves no move to value.
                rows["legal_mask"][~rows["legal_mask"].any(axis=1)] = True
        return rows

    def to_moves(self, view: View, turns: Turns, actions: np.ndarray) -> np.ndarray:
        return actions

    def step(self, moves: np.ndarray) -> Outcome:
        actions = iter(self._action.to_game(moves).astype(self._action_dtype))
        shape = self.num_tables, len(self._agents)
        reward, out = np.zeros(shape, np.float32), np.zeros(shape, bool)
        over, cut = np.zeros((2, self.num_tables), bool)
        for index, table in enumerate(self._tables):
            table.step({agent: next(actions) for agent in table.movers})
            for rewards in table.rewards:
                for agent, points in rewards.items():
                    if points:
                        reward[index, self._seats[agent]] += points
            for agent in table.out:
                out[index, self._seats[agent]] = True
            if table.movers and self._move_limit and table.moves >= self._move_limit:
                table.cut_short()
            if not table.movers:
                (cut if table.cut else over)[index], self._finals[index] = True, table.cut
                self._bystanders[index] = table.bystanders
        ended = np.flatnonzero(over | cut)
        out[ended] = [
            [agent not in self._finals[index] for agent in self._agents] for index in ended.tolist()
        ] or False
        self._seeds[ended] = next_seeds(self._seeds[ended])
        self._start(ended)
        return Outcome(reward, over, cut, out=out)

    def final_movers(self, turns: Turns) -> np.ndarray:
        pairs = zip(turns.table.tolist(), turns.seat.tolist(), strict=True)
        return np.array([self._agents[seat] not in self._bystanders[table] for table, seat in pairs], bool)

    def take_info(self) -> Totals:
        return self._info.take()

    def render(self) -> str | np.ndarray:
        return self._tables[0].env.render()

    def close(self) -> None:
        for table in self._tables:
            table.env.close()

    def _start(self, tables: np.ndarray) -> None:
        for index in tables.tolist():
            self._tables[index].reset(int(self._seeds[index]) % 2**31)
            if not self._tables[index].movers:
                raise SparringError(f"{self._name} has no agent to act after its reset.")
        rows = [
            (index, self._seats[agent]) for index, each in enumerate(self._tables) for agent in each.movers
        ]
        self.turns = Turns(*np.array(rows).T.copy())

    def _read_spaces(self, env: Any) -> None:
        if not self._agents:
            raise SparringError(f"{self._name} lists no possible_agents, so its seats are unknown.")
        first = self._agents[0]
        for role, read in [("observation", observation_specs), ("action", action_spec)]:
            space = getattr(env, f"{role}_space")
            for agent in self._agents:
                if read(space(agent)) != read(space(first)):
                    raise SparringError(
                        f"One network plays every seat, but in {self._name} the {role} space of {first} is "
                        f"{space(first)} and that of {agent} is {space(agent)}. Pad them to one size, as "
                        "SuperSuit's pad_observations_v0 and pad_action_space_v0 do, in a module of your own."
                    )
        space = env.observation_space(first)
        self._mask_is_observed = has_mask_key(space)
        # By PettingZoo's custom, a masked observation is {"observation": ..., "action_mask": ...}.
        is_custom = self._mask_is_observed and set(space.spaces) == {"observation", MASK_KEY}
        self._root = ("observation",) if is_custom else ()
        self._parts = observation_specs(
            space["observation"] if is_custom else space, getattr(env, "metadata", {}).get("channels_first")
        )
        self._action, self._action_dtype = action_spec(env.action_space(first)), env.action_space(first).dtype


def make_task(
    module: str, num_tables: int, pictures: bool, move_limit: int | None, /, **arguments: Any
) -> PettingZooEnv:
    make = _maker(module, arguments, pictures)
    return PettingZooEnv(f"pettingzoo:{module}", [make() for _ in range(num_tables)], move_limit)


def _maker(name: str, arguments: dict[str, Any], pictures: bool) -> Callable[[], Any]:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        module = import_module(name)
    function: Any = getattr(module, "env", None) or getattr(module, "parallel_env", None)
    if not callable(function):
        raise SparringError(f"The module {name} has neither env() nor parallel_env().")
    try:
        sample: Any = function(**arguments)
    except TypeError as error:
        if not arguments:
            raise
        raise SparringError(f"{name} refuses a game.NAME binding: {error}") from None
    sample.close()
    if not isinstance(sample, pettingzoo.AECEnv | pettingzoo.ParallelEnv):
        raise SparringError(f"{name} gives a {type(sample).__name__}, not an AECEnv or a ParallelEnv.")
    if not pictures:
        return partial(function, **arguments)
    modes = [mode for mode in ("rgb_array", "ansi") if mode in sample.metadata.get("render_modes", [])]
    if not modes:
        raise SparringError(f'{name} has neither an "rgb_array" nor an "ansi" render mode.')
    return partial(function, **{**arguments, "render_mode": modes[0]})
