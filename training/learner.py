"""The one learner loop: collect, update, and now and then log, evaluate and save."""

import contextlib
import dataclasses
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..arena.match import Standing
from ..core.protocols import Agent
from ..core.records import Progress, State, Weights
from .actor import Actors, Experience
from .checkpoints import Checkpoints
from .gate import Gatekeeper
from .pool import Snapshots
from .progress_bar import ProgressBar
from .run import Run
from .summaries import Summaries


class _Evaluation(NamedTuple):
    progress: Progress
    weights: Weights
    standings: Future[dict[str, Standing]]


@dataclasses.dataclass
class Learner:
    run: Run
    agent: Agent
    actor: Actors
    checkpoints: Checkpoints
    # Scores the bot's weights of the moment, by opponent. It must not touch training's random streams.
    evaluate: Callable[[Weights], Future[dict[str, Standing]]]
    headline: str  # The metric that the progress bar shows.
    gatekeeper: Gatekeeper | None = None
    snapshots: Snapshots | None = None
    callback: Callable[[dict[str, Any]], object] | None = None  # Gets each logged line. False stops the run.
    progress: Progress = dataclasses.field(default_factory=Progress)
    standing: Standing | None = None  # From the latest evaluation,
    opponent: str | None = None  # and against whom, if the game has several seats.
    _evaluation: _Evaluation | None = None  # One that has not been logged yet.
    _saved_updates: int | None = None  # Those of the newest checkpoint that this process wrote.
    _is_cancelled: bool = False  # By the callback.

    def state(self) -> State:
        return {
            "progress": dataclasses.asdict(self.progress),
            "agent": self.agent.state(),
            "actor": self.actor.state(),
            "promotions": self.gatekeeper.promotions if self.gatekeeper else 0,
            "pool": self.snapshots and self.snapshots.state(),
        }

    def restore(self, state: State, *, games_in_progress: bool) -> None:
        self.progress = Progress(**state["progress"])
        self.agent.restore(state["agent"])
        self.actor.restore(state["actor"], games_in_progress=games_in_progress)
        if self.gatekeeper:
            self.gatekeeper.promotions = state["promotions"]
        if self.snapshots and state["pool"]:
            self.snapshots.restore(state["pool"])

    def learn(self, run_dir: Path, show_progress: bool) -> int | None:
        """Trains until the budget is spent. Returns the signal that ended it sooner, after saving, if any."""
        run, progress = self.run, self.progress
        progress.fraction = run.fraction_spent(progress)
        started = time.monotonic() - progress.seconds
        log, evaluation, checkpoint = (
            _Every(seconds) for seconds in (run.log_seconds, run.evaluation_seconds, run.checkpoint_seconds)
        )
        with (
            contextlib.closing(self.actor),
            _deferred_signals() as signals,
            contextlib.closing(Summaries(run_dir, progress.steps)) as summaries,
            contextlib.closing(ProgressBar(progress, self.headline, show_progress)) as bar,
        ):
            last = progress.fraction >= 1
            if last and run.evaluation_seconds:
                self._evaluate(summaries, start=True, wait=True)
            while not last:
                self._collect_and_update(summaries)
                progress.seconds = time.monotonic() - started
                progress.fraction = run.fraction_spent(progress)
                finished, stopped = progress.fraction >= 1, bool(signals)
                last = finished or stopped

                if last or checkpoint.due() or _divides(run.checkpoint_updates, progress.updates):
                    with checkpoint.restarting():
                        self._save()
                is_due = not stopped and (finished or (evaluation.due() and not self._evaluation))
                starting, logged = bool(run.evaluation_seconds and is_due), False
                if starting or self._evaluation:
                    with evaluation.restarting(), contextlib.ExitStack() as on_failure:
                        on_failure.callback(self._save)  # An evaluation that fails must cost no training.
                        logged = self._evaluate(summaries, start=starting, wait=finished and not stopped)
                        on_failure.pop_all()
                if logged or last or log.due():
                    with log.restarting():
                        bar.note(self._log(summaries))
                if self._is_cancelled:
                    self._save()
                    last = True
                bar.show(progress, last=last)
        return signals[0] if signals and progress.fraction < 1 else None

    def _save(self) -> None:
        if self._saved_updates != self.progress.updates:
            self.checkpoints.save(self.progress, self.state())
            self._saved_updates = self.progress.updates

    def _log(self, summaries: Summaries) -> dict[str, float]:
        metrics = summaries.write(self.progress)
        if self.callback:
            try:
                answer = self.callback({"steps": self.progress.steps, **metrics})
            except BaseException:
                self._save()
                raise
            self._is_cancelled |= isinstance(answer, bool | np.bool_) and not answer
        return metrics

    def _collect_and_update(self, summaries: Summaries) -> None:
        start = time.monotonic()
        experience = self.actor.collect(version=self.progress.updates)
        collected = time.monotonic()
        metrics = self.agent.update(experience.rollout, self.progress)
        updated = time.monotonic()

        games = len(experience.lengths)
        self.progress.steps += experience.steps
        self.progress.episodes += games
        self.progress.updates += 1
        summaries.add({f"train/{name}": value for name, value in metrics.items()})
        summaries.add({"time/collect": collected - start, "time/update": updated - collected})
        summaries.add({"time/steps_per_second": experience.steps / (updated - start)}, weight=updated - start)
        summaries.add(experience.metrics)
        for name, (total, count) in experience.info.items():
            summaries.add({f"info/{name}": total / count}, weight=count)
        self._log_games(experience, summaries)
        if self.snapshots:
            self.snapshots.grow(self.progress, self.agent.explorer.model.weights)
            summaries.add({"pool/size": len(self.snapshots.members)})
        if self.gatekeeper and (verdict := self.gatekeeper.judge(self.progress.updates)):
            summaries.add({f"gate/{name}": value for name, value in verdict.items()})
            summaries.add({"time/gate": time.monotonic() - updated})

    def _log_games(self, experience: Experience, summaries: Summaries) -> None:
        if not (games := len(experience.lengths)):
            return
        metrics = {"score": experience.scores, "reward": experience.rewards, "length": experience.lengths}
        if not np.isnan(experience.margins).any():
            metrics["win_rate"] = experience.margins > 0
        summaries.add({f"game/{name}": values.mean() for name, values in metrics.items()}, weight=games)
        if self.snapshots:
            for name in np.unique(experience.opponents).tolist():
                margins = experience.margins[experience.opponents == name]
                self.snapshots.record(name, margins)
                summaries.add({f"self_play/{name}": float(np.mean(margins > 0))}, weight=len(margins))

    def _evaluate(self, summaries: Summaries, *, start: bool, wait: bool) -> bool:
        """Starts an evaluation if told to. Logs one that has ended, and returns whether it did."""
        if start:
            if self._evaluation and self._evaluate(summaries, start=False, wait=True):
                self._log(summaries)  # Or the next would be averaged with it.
            weights = self.agent.bot.model.weights()
            self._evaluation = _Evaluation(
                dataclasses.replace(self.progress), weights, self.evaluate(weights)
            )
        if not (self._evaluation and (wait or self._evaluation.standings.done())):
            return False
        (progress, weights, future), self._evaluation = self._evaluation, None
        standings = future.result()
        self.opponent = self.run.evaluation_opponents[0] if "" not in standings else None
        # An evaluator elsewhere knows its opponents by other paths.
        for index, (opponent, standing) in enumerate(
            zip(self.run.evaluation_opponents, standings.values(), strict=False)
        ):
            folder = f"evaluation/{opponent}" if index else "evaluation"
            summaries.add({f"{folder}/score": standing.mean})
            if standing.win_rate is not None:
                summaries.add({f"{folder}/win_rate": standing.win_rate})
        self.standing, current = next(iter(standings.values())), self.agent.bot.model.weights()
        try:
            self.agent.bot.model.load_weights(weights)  # Training may have gone on since.
            self.checkpoints.save_best(progress, self.standing.mean)
        finally:
            self.agent.bot.model.load_weights(current)
        return True


class _Every:
    """A timer that starts again when its work ends, so that slow work cannot crowd out training."""

    def __init__(self, seconds: float | None) -> None:
        self._seconds, self._since = seconds, time.monotonic()

    def due(self) -> bool:
        return self._seconds is not None and time.monotonic() - self._since >= self._seconds

    @contextlib.contextmanager
    def restarting(self) -> Iterator[None]:
        yield
        self._since = time.monotonic()


def _divides(period: int | None, count: int) -> bool:
    return period is not None and count % period == 0


@contextlib.contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Collects Ctrl-C and SIGTERM instead of acting on them. Ctrl-C again, a second later, stops at once."""
    received: list[int] = []
    first = 0.0

    def defer(number: int, frame: object) -> None:
        nonlocal first
        # Wrappers such as `timeout` pass a signal on, so one key press can arrive twice.
        if number == signal.SIGINT and received and time.monotonic() - first > 1:
            raise KeyboardInterrupt
        first = first or time.monotonic()
        received.append(number)

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, defer) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
