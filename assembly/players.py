"""Turns the names of players into policies."""

import dataclasses
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..arena.players import ChoosingPlayer, PythonPlayer, RandomPlayer
from ..core import files
from ..core.errors import SparringError, check_count, check_number, unknown
from ..core.levels import TOP_LEVEL, SloppyModel, SloppyPolicy
from ..core.policies import ModelPolicy
from ..core.protocols import Env, Model, Policy, ValueModel, encoding_of
from ..core.specs import GameId
from ..core.user_code import load_class
from ..envs.registry import game_for, game_id, imports_user_code, is_object, opened, share_bots
from ..search.budget import MOST_SECONDS, Budget
from ..search.methods import MOST_SIMULATIONS
from ..serving.manifest import RECORD, Manifest, Signature, holds_bot
from ..serving.stored_model import StoredModel
from .fit import check_fit
from .live_runs import Copy, read_bot
from .shipped import shipped_bots
from .stored import open_signature
from .transfer import Adapted, AdaptedValues

Name = str | os.PathLike[str]
MCTS = "mcts"  # The player that searches with no training.
_MCTS_SIMULATIONS = (8, 25, 80, 280, 1000)  # By level.
_OPTIONS: dict[str, Callable[[str], Any]] = {
    "seconds": float,
    "simulations": int,
    "level": int,
    "greedy": {"": True, "true": True, "false": False}.__getitem__,
}


@dataclass(frozen=True)
class Player:
    """A player by name. If it is a stored bot, its folder and manifest are known before any game is."""

    name: str
    folder: Path | None = None
    manifest: Manifest | None = None
    path: Path | None = None  # What the name stands for: `folder`, or the run or export that holds it.
    allow_changes: bool = False  # Whether it may play a game that has changed since it learned.
    # Its own options, from PLAYER@seconds=0.1,greedy. None: as the command says.
    budget: Budget | None = None
    greedy: bool | None = None
    level: int | None = None
    plain_name: str | None = None  # Without them.
    copy: Copy | None = None  # Of a bot whose run is training.

    @classmethod
    def named(cls, name: Name, allow_changes: bool = False) -> "Player":
        """A path that exists wins over the form PLAYER@OPTIONS."""
        text = os.fspath(name)
        base, at, options = text.rpartition("@")
        if (
            at
            and base
            and not (files.user_path(text).exists() or (text.startswith("python:") and ":" in options))
        ):
            player = dataclasses.replace(
                cls.named(base, allow_changes), name=text, plain_name=base, **_options(text, options)
            )
            if player.budget and not player.can_search:
                raise SparringError(f"{base} cannot search: only a trained bot and {MCTS} take a budget.")
            if player.level and not player.can_search:
                raise SparringError(f"{base} has no levels: only a trained bot and {MCTS} do.")
            return player
        path = files.user_path(text)
        family, _, shipped = (part.strip() for part in text.lower().partition(":"))
        if family == "bot" and ":" in text:
            if shipped not in shipped_bots():
                raise unknown("shipped bot", shipped, shipped_bots())
            path = shipped_bots()[shipped]
        elif text.startswith("python:") or (path.name == name and not holds_bot(path)):  # A bare word.
            return cls(text)
        folder, manifest, copy = read_bot(path)
        return cls(text, folder, manifest, path, allow_changes, copy=copy)

    @classmethod
    def trained(cls, name: Name) -> "Player":
        """Takes a bare word for a folder's name, so that a missing one is reported as such."""
        player = cls.named(name)
        return player if player.manifest else cls.named(Path(name))

    @property
    def files(self) -> Path:
        """The folder to read a stored bot from."""
        assert self.folder
        return self.copy.folder if self.copy else self.folder

    @property
    def searches(self) -> bool:
        """Whether it was trained with search."""
        return bool(self.manifest and self.manifest.search)

    @property
    def is_weakened(self) -> bool:
        return (self.level or TOP_LEVEL) < TOP_LEVEL

    @property
    def may_load_its_game(self) -> bool:
        """A game that imports code is loaded only for a bot in a run folder, which is the user's own."""
        assert self.folder and self.manifest
        is_in_a_run = (self.folder.resolve().parent.parent / RECORD).exists()
        return is_in_a_run or not imports_user_code(self.manifest.game)

    @property
    def can_search(self) -> bool:
        return bool(self.manifest) or self._kind.strip().lower() == MCTS

    @property
    def _kind(self) -> str:
        return self.plain_name or self.name

    def policy(self, env: Env, greedy: bool = False, go_on: Callable[[int], bool] | None = None) -> Policy:
        """A tree search tells `go_on` of its simulations so far, and ends when that gives False."""
        greedy, model, kind = greedy if self.greedy is None else self.greedy, None, self._kind
        if self.manifest and self.is_weakened:
            return self.sloppy_policy(env, self.manifest.sloppiness[(self.level or 0) - 1])
        if self.manifest and self.manifest.values_only:
            from ..search.players import looking_player

            return looking_player(
                env.game, self._values_for(env, self.manifest), self.budget or Budget(), go_on
            )
        if self.manifest:
            model = self._model_for(env, self.manifest)
            if not self.budget:
                return ModelPolicy(model, greedy=greedy, explains=True)
        if self.can_search:
            from ..search.players import searching_player  # Only a search should wait for its compiled code.

            stored = self.manifest.search if self.manifest else None
            usual = Budget(simulations=_MCTS_SIMULATIONS[(self.level or TOP_LEVEL) - 1])
            budget = usual if self.is_weakened else self.budget or usual
            return searching_player(env.game, model, budget, greedy, stored, go_on)
        if kind.startswith("python:"):
            own = load_class(kind, methods=())
            if not hasattr(own, "act") and hasattr(own, "choose"):
                return ChoosingPlayer(kind, own(), env.game)
            if not callable(getattr(own, "act", None)):
                raise SparringError(
                    f"{own.__name__} needs the method act(observation, legal_mask) or choose(game)."
                )
            player = own()
            return PythonPlayer(kind, player, env.spec.encoding(getattr(player, "encoding", None)))
        built_in = {"random": RandomPlayer(env.spec.encoding()), **env.baselines}
        if kind.strip().lower() not in built_in:
            raise unknown("player", kind, [*built_in, *[MCTS] * bool(env.game)])
        return built_in[kind.strip().lower()]

    def sloppy_policy(self, env: Env, sloppiness: float) -> Policy:
        """It does not search."""
        assert self.manifest
        if not self.manifest.values_only:
            return ModelPolicy(SloppyModel(self._model_for(env, self.manifest), sloppiness), explains=True)
        from ..search.players import looking_player

        model = self._values_for(env, self.manifest)
        return SloppyPolicy(
            looking_player(env.game, model, Budget()), sloppiness, model.sparse().traits.reach
        )

    def quick_policy(self, env: Env) -> Policy:
        """A weaker self that has no search to compile, for a game of two rivals with no chance."""
        if self.manifest and self.manifest.values_only and env.game:
            from ..search.shallow import ShallowPolicy

            model = self._values_for(env, self.manifest)
            return ShallowPolicy(env.game, encoding_of(env.game, model.spec.name), model)
        if self.can_search and not self.manifest:
            return RandomPlayer(env.spec.encoding())
        return dataclasses.replace(self, budget=None).policy(env, greedy=True)

    def _model_for(self, env: Env, manifest: Manifest) -> Model:
        fits = check_fit(self.name, manifest, env, self.allow_changes)
        model = self.model
        if self.budget and self.budget.seconds:  # A second core would be charged in full, and gain less.
            model = StoredModel(open_signature(self.files, manifest, threads=1), manifest)
        return (
            model
            if fits
            else Adapted(model, manifest.labels or {}, env.spec.encoding(manifest.encoding.name))
        )

    def _values_for(self, env: Env, manifest: Manifest) -> ValueModel:
        from ..serving.stored_values import StoredValues

        fits = check_fit(self.name, manifest, env, self.allow_changes)
        model = StoredValues(self.files, manifest)
        return (
            model if fits else AdaptedValues(model, manifest.labels or {}, env.spec.encoding(model.spec.name))
        )

    def saved_policy(self, greedy: bool) -> Policy:
        assert self.manifest
        if self.is_weakened:
            model = SloppyModel(self.model, self.manifest.sloppiness[(self.level or 0) - 1])
            return ModelPolicy(model, explains=True)
        return ModelPolicy(self.model, greedy=greedy, explains=True)

    @cached_property
    def model(self) -> StoredModel:
        assert self.manifest
        return StoredModel(self.signature, self.manifest)

    @cached_property
    def signature(self) -> Signature:
        assert self.manifest
        return open_signature(self.files, self.manifest)

    def check_fit(self, env: Env) -> None:
        """Raises what `policy` would of a player that cannot play this game, without loading a model."""
        if not (manifest := self.manifest):
            self.policy(env)
            return
        check_fit(self.name, manifest, env, self.allow_changes)


def choose_game(given: object, arguments: Mapping[str, Any] | None, players: Sequence[Player]) -> GameId:
    """The game that is given, or else the first trained player's. `arguments` override those it brings."""
    trained = [(player, player.manifest.game) for player in players if player.manifest]
    if given is not None:
        game = game_id(given)
        if game.source:  # Its name is not known yet. One that is already made takes no arguments.
            stored = next((each.arguments for _, each in trained if is_object(each.name)), {})
            kept = {
                key: value
                for key, value in stored.items()
                if key == "move_limit" or not game.source.is_instance
            }
            game = dataclasses.replace(game, arguments=kept)
        else:
            name = game.name
            game = next((game_for(each, name) for _, each in trained if share_bots(each.name, name)), game)
    elif trained:
        player, game = trained[0]
        if not player.may_load_its_game:
            raise SparringError(f"{player.name} plays {game.name}, which imports code: name it with --game.")
    else:
        names = " or ".join(dict.fromkeys(repr(player.name) for player in players))
        raise SparringError(f"No folder named {names} holds a trained bot, so name the game with --game.")
    return dataclasses.replace(game, arguments={**game.arguments, **(arguments or {})})


@contextmanager
def open_game(
    given: object, arguments: Mapping[str, Any] | None, players: Sequence[Player]
) -> Iterator[GameId]:
    """`choose_game`, for whoever needs more than one Env of it."""
    with opened(choose_game(given, arguments, players)) as game:
        yield game


def with_budgets(
    players: Sequence[Player], seconds: float, simulations: int, level: int | None = None
) -> list[Player]:
    """Gives a command's budget and level to those that can search and have none of their own.

    If AlphaZero trained any of them, the simulations are only for those.
    """
    budget = _checked(Budget(seconds, simulations))
    if budget and not any(player.can_search for player in players):
        raise SparringError(
            f"Seconds and simulations need a trained bot or {MCTS}, and no player here is one."
        )
    if _checked_level(level) and not any(player.can_search for player in players):
        raise SparringError(f"A level needs a trained bot or {MCTS}, and no player here is one.")
    players = [dataclasses.replace(each, level=each.level or level) if level else each for each in players]
    is_for_all = not any(player.searches for player in players)
    return [
        dataclasses.replace(player, budget=budget if is_for_all or player.searches else Budget(seconds))
        if player.can_search and player.budget is None
        else player
        for player in players
    ]


def _checked(budget: Budget) -> Budget:
    check_number("seconds", budget.seconds, high=MOST_SECONDS)
    check_count("simulations", budget.simulations, low=0, high=MOST_SIMULATIONS)
    return budget


def _checked_level(level: int | None) -> int | None:
    check_count("level", TOP_LEVEL if level is None else level, high=TOP_LEVEL)
    return level


def _options(name: str, text: str) -> dict[str, Any]:
    """`Player`'s fields, from the like of "seconds=0.1,greedy"."""
    given: dict[str, Any] = {}
    for option in text.split(","):
        key, _, value = (each.strip().lower() for each in option.partition("="))
        if key not in _OPTIONS:
            raise SparringError(f"In {name}: {unknown('option', key, _OPTIONS).message}")
        try:
            given[key] = _OPTIONS[key](value)
        except (KeyError, ValueError):
            raise SparringError(f"In {name}: write options as in PLAYER@seconds=0.1,greedy.") from None
    greedy, level = given.pop("greedy", None), _checked_level(given.pop("level", None))
    return {"greedy": greedy, "level": level, "budget": _checked(Budget(**given)) if given else None}


def fill_seats(num_players: int, env: Env) -> list[int]:
    """Each seat's player: they sit in order, and the last fills the remaining seats."""
    seats = env.spec.num_seats
    if not 1 <= num_players <= seats:
        raise SparringError(f"{env.spec.name} has {seats} seat(s), but {num_players} players were named.")
    return [min(seat, num_players - 1) for seat in range(seats)]
