"""PettingZoo's environments, turn-based or parallel, as an Env. Seats follow `possible_agents`."""

import contextlib
import copy
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pettingzoo
from pettingzoo.env_registry.exceptions import FailedToImport, PettingZooRegistryError

from ..core.errors import NotInstalled, SparringError, unknown
from ..core.protocols import Env, Game, Policy
from ..core.records import Arrays, Outcome, Totals, Turns, View
from ..core.specs import MASK_KEY, EnvSpec
from ..core.user_code import import_module
from .chance import next_seeds
from .gymnasium.interface import Interface, layers, own_mask
from .gymnasium.spaces import action_spec, has_mask_key, observation_specs
from .info import InfoLog

_Seen = tuple[Any, Any, int]  # An agent's observation, any mask from elsewhere, and the step.


class _Table:
    """One environment. `movers` holds what each agent that is to act sees, and `cut` what the agents saw
    whose game was truncated."""

    def __init__(self, env: Any, log: InfoLog) -> None:
        self.env, self._log = env, log
        self._agents = set(
            getattr(env, "possible_agents", [])
        )  # Other keys, such as "common", are no agent's.
        self.movers: dict[Any, _Seen] = {}
        self.cut: dict[Any, _Seen] = {}
        self.bystanders: set[Any] = set()  # Those of `cut` that were not to move.
        self.rewards: list[Mapping[Any, float]] = []  # Since the last step began.
        self.out: list[Any] = []  # The agents that terminated since then.
        self.moves = self.steps = 0
        self._own_mask: Callable[[Any], Any] | None = None

    def reset(self, seed: int) -> None:
        self.cut, self.bystanders, self.moves, self.steps = {}, set(), 0, 0
        self._reset(seed)

    def step(self, actions: dict[Any, Any]) -> None:
        self.rewards, self.out, self.moves = [], [], self.moves + len(actions)
        self.steps += 1
        self._step(actions)

    def cut_short(self) -> None:
        self.cut |= self.movers
        self.movers = {}

    def _seen(self, agent: Any, observation: Any, info: Any) -> _Seen:
        if not self.steps:  # An attribute may be set by `reset`.
            self._own_mask = self._own_mask or own_mask(self.env, takes_agent=True)
        mask = (info or {}).get(MASK_KEY)
        if mask is None and self._own_mask:
            mask = self._own_mask(agent)
            mask = copy.deepcopy(mask[agent] if isinstance(mask, Mapping) and agent in mask else mask)
        return observation, mask, self.steps

    def _reset(self, seed: int) -> None:
        raise NotImplementedError

    def _step(self, actions: dict[Any, Any]) -> None:
        raise NotImplementedError


class _ParallelTable(_Table):
    def _reset(self, seed: int) -> None:
        result = self.env.reset(seed=seed)
        observations, infos = result if isinstance(result, tuple) else (result, {})  # Before 1.23, no infos.
        self.movers = {
            each: self._seen(each, observations[each], infos.get(each)) for each in self.env.agents
        }

    def _step(self, actions: dict[Any, Any]) -> None:
        result = self.env.step(actions)
        observations, rewards, terminated, truncated, infos = (
            (*result[:3], {}, result[3]) if len(result) == 4 else result  # The old API has only "dones".
        )
        self.rewards, self.movers = [rewards], {}
        for info in infos.values():
            self._log.add(info if isinstance(info, Mapping) else {})
        for agent, observation in observations.items():
            if agent in self._agents and not terminated.get(agent):
                seen = self._seen(agent, observation, infos.get(agent))
                (self.cut if truncated.get(agent) else self.movers)[agent] = seen
        self.out = [agent for agent, ended in terminated.items() if agent in self._agents and ended]


class _TurnTable(_Table):
    def cut_short(self) -> None:
        self._stand_by(self.env.agents, *self.movers)
        self.movers = {agent: self._look(agent) for agent in self.env.agents}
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
                self._log.add(env.infos[agent] or {})
            if env.terminations[agent]:
                self.out.append(agent)
            elif env.truncations[agent]:
                self.cut[agent] = self._look(agent)
                self._stand_by([agent], first_cut := agent if first_cut is None else first_cut)
            else:
                self.movers[agent] = self._look(agent)
                return
            env.step(None)
            self.rewards.append(dict(env.rewards))

    def _look(self, agent: Any) -> _Seen:
        return self._seen(agent, self.env.observe(agent), self.env.infos[agent])

    def _stand_by(self, agents: Sequence[Any], mover: Any) -> None:
        all_move_at_once = getattr(self.env, "metadata", {}).get("is_parallelizable")
        if not all_move_at_once:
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
        self._interface, self.code = self._read_spaces(envs[0]), [type(layer) for layer in layers(envs[0])]
        self._finals: dict[int, dict[Any, _Seen]] = {}
        self._bystanders: dict[int, set[Any]] = {}
        self.reset(np.zeros(len(envs), np.uint64))
        masked = self._interface.mask_is_observed or any(
            mask is not None for _, mask, _ in self._tables[0].movers.values()
        )
        encoding = self._interface.encoding(masked)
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
        interface, (observations, masks, steps) = (
            self._interface,
            zip(*seen, strict=True) if seen else [()] * 3,
        )
        rows = (
            interface.rows(observations, steps)
            if seen
            else {k: v.zeros(0) for k, v in interface.parts.items()}
        )
        if interface.mask_is_observed:
            masks = [each.get(MASK_KEY) for each in observations]
        if self.spec.encodings[0].masked:
            rows["legal_mask"] = legal = np.ones((len(seen), interface.action.mask_size), bool)
            for row, mask in enumerate(masks):
                legal[row] = True if mask is None else interface.mask(mask)
            if final:  # A seat that is not to move is often allowed nothing, which leaves no move to value.
                legal[~legal.any(axis=1)] = True
        elif any(mask is not None for mask in masks):
            raise interface.late_mask()
        return rows

    def to_moves(self, view: View, turns: Turns, actions: np.ndarray) -> np.ndarray:
        return actions

    def step(self, moves: np.ndarray) -> Outcome:
        actions = iter(self._interface.actions(moves))
        shape = self.num_tables, len(self._agents)
        reward, out = np.zeros(shape, np.float32), np.zeros(shape, bool)
        over, cut = np.zeros((2, self.num_tables), bool)
        for index, table in enumerate(self._tables):
            table.step({agent: next(actions) for agent in table.movers})
            for rewards in table.rewards:
                for agent, points in rewards.items():
                    if agent in self._seats and not (type(points) is int and points == 0):
                        reward[index, self._seats[agent]] += self._interface.number(
                            "a reward", points, table.steps
                        )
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

    def _read_spaces(self, env: Any) -> Interface:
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
        # By PettingZoo's custom, a masked observation is {"observation": ..., "action_mask": ...}.
        is_wrapped = has_mask_key(space) and set(space.spaces) == {"observation", MASK_KEY}
        return Interface(self._name, space, env.action_space(first), getattr(env, "metadata", {}), is_wrapped)


def make_task(
    name: str, num_tables: int, pictures: bool, move_limit: int | None, /, **arguments: Any
) -> PettingZooEnv:
    """`name` is a module, a registered id, or "module:id" for one that importing the module registers."""
    module, _, task = (name, "", "") if all(map(str.isidentifier, name.split("."))) else name.rpartition(":")
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        modules = [import_module(module)] if module else []
    function: Any = _registered(task) if task else getattr(modules[0], "env", None)
    function = function if callable(function) else getattr(modules[0], "parallel_env", None)
    if not callable(function):
        raise SparringError(f"The module {name} has neither env() nor parallel_env().")
    make = _maker(name, function, arguments, pictures)
    env = PettingZooEnv(f"pettingzoo:{name}", [make() for _ in range(num_tables)], move_limit)
    env.code = [*env.code, *modules]
    return env


def _registered(task: str) -> Callable[..., Any]:
    for kind in ("aec", "parallel"):
        with contextlib.suppress(PettingZooRegistryError):
            return partial(pettingzoo.make, kind, pettingzoo.spec(kind, task))  # type: ignore[arg-type]
    raise unknown("PettingZoo environment", task, {*pettingzoo.aec_registry, *pettingzoo.parallel_registry})


def _maker(name: str, function: Any, arguments: dict[str, Any], pictures: bool) -> Callable[[], Any]:
    try:
        sample: Any = function(**arguments)
    except FailedToImport as error:
        raise NotInstalled(f"{error.__cause__}. {error}") from None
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
