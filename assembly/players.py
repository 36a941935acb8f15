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
from ..core.errors import SparringError, check_count, unknown
from ..core.policies import ModelPolicy
from ..core.protocols import Env, Model, Policy
from ..core.specs import GameId
from ..core.user_code import load_class
from ..envs.registry import game_for, game_id, imports_user_code, is_object, opened, share_bots
from ..search.methods import MOST_SIMULATIONS, method_from_json
from ..serving.manifest import RECORD, Manifest, Signature, find_bot, holds_bot, read_manifest
from ..serving.stored_model import StoredModel
from .fit import check_fit
from .shipped import shipped_bots
from .stored import open_signature
from .transfer import Adapted

Name = str | os.PathLike[str]


@dataclass(frozen=True)
class Player:
    """A player by name. If it is a stored bot, its folder and manifest are known before any game is."""

    name: str
    folder: Path | None = None
    manifest: Manifest | None = None
    path: Path | None = None  # What the name stands for: `folder`, or the run or export that holds it.
    allow_changes: bool = False  # Whether it may play a game that has changed since it learned.

    @classmethod
    def named(cls, name: Name, allow_changes: bool = False) -> "Player":
        text = os.fspath(name)
        path = files.user_path(text)
        family, _, shipped = (part.strip() for part in text.lower().partition(":"))
        if family == "bot" and ":" in text:
            if shipped not in shipped_bots():
                raise unknown("shipped bot", shipped, shipped_bots())
            path = shipped_bots()[shipped]
        elif text.startswith("python:") or (path.name == name and not holds_bot(path)):  # A bare word.
            return cls(text)
        folder = find_bot(path)
        return cls(text, folder, read_manifest(folder)[0], path, allow_changes)

    @classmethod
    def trained(cls, name: Name) -> "Player":
        """Takes a bare word for a folder's name, so that a missing one is reported as such."""
        player = cls.named(name)
        return player if player.manifest else cls.named(Path(name))

    @property
    def searches(self) -> bool:
        return bool(self.manifest and self.manifest.search)

    @property
    def may_load_its_game(self) -> bool:
        """A game that imports code is loaded only for a bot in a run folder, which is the user's own."""
        assert self.folder and self.manifest
        is_in_a_run = (self.folder.resolve().parent.parent / RECORD).exists()
        return is_in_a_run or not imports_user_code(self.manifest.game.name)

    def policy(
        self, env: Env, greedy: bool = False, simulations: int = 0, go_on: Callable[[int], bool] | None = None
    ) -> Policy:
        """Only a bot that was trained with search makes use of `simulations`, and of `go_on`."""
        if self.manifest:
            model: Model
            if check_fit(self.name, self.manifest, env, self.allow_changes):
                model = self.model
            else:
                model = Adapted(
                    self.model, self.manifest.labels or {}, env.spec.encoding(self.manifest.encoding.name)
                )
            if simulations and self.searches:
                from ..search.policy import SearchPolicy  # Only a search should wait for its compiled code.

                changes = {"simulations": simulations} | ({"temperatures": ((0, 0.0),)} if greedy else {})
                method = method_from_json(self.manifest.search or {}, **changes)
                return SearchPolicy(env.game, model, method, go_on=go_on)
            return ModelPolicy(model, greedy=greedy, explains=True)
        if self.name.startswith("python:"):
            kind = load_class(self.name, methods=())
            if not hasattr(kind, "act") and hasattr(kind, "choose"):
                return ChoosingPlayer(self.name, kind(), env.game)
            if not callable(getattr(kind, "act", None)):
                raise SparringError(
                    f"{kind.__name__} needs the method act(observation, legal_mask) or choose(game)."
                )
            player = kind()
            return PythonPlayer(self.name, player, env.spec.encoding(getattr(player, "encoding", None)))
        built_in = {"random": RandomPlayer(env.spec.encoding()), **env.baselines}
        if self.name.strip().lower() not in built_in:
            raise unknown("player", self.name, built_in)
        return built_in[self.name.strip().lower()]

    def saved_policy(self, greedy: bool) -> Policy:
        return ModelPolicy(self.model, greedy=greedy, explains=True)

    @cached_property
    def model(self) -> StoredModel:
        assert self.manifest
        return StoredModel(self.signature, self.manifest)

    @cached_property
    def signature(self) -> Signature:
        assert self.folder and self.manifest
        return open_signature(self.folder, self.manifest)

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


def check_simulations(simulations: int, players: Sequence[Player]) -> None:
    check_count("simulations", simulations, low=0, high=MOST_SIMULATIONS)
    if simulations and not any(player.searches for player in players):
        raise SparringError("Simulations need a bot that AlphaZero trained, and no player here is one.")


def fill_seats(num_players: int, env: Env) -> list[int]:
    """Each seat's player: they sit in order, and the last fills the remaining seats."""
    seats = env.spec.num_seats
    if not 1 <= num_players <= seats:
        raise SparringError(f"{env.spec.name} has {seats} seat(s), but {num_players} players were named.")
    return [min(seat, num_players - 1) for seat in range(seats)]
