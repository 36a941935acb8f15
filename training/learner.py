"""The one learner loop: collect, update, and now and then log, evaluate and save."""

import contextlib
import dataclasses
import logging
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..arena.match import Standing
from ..core.failures import report_hangs
from ..core.protocols import Agent
from ..core.records import Progress, State, Weights
from .actor import Actors, Experience
from .checkpoints import SNAPSHOTS_KEPT, Checkpoints
from .evaluations import Allowance, Terms
from .gate import Gatekeeper
from .imitation import Lesson
from .pool import Snapshots
from .progress_bar import ProgressBar
from .run import Run
from .signals import Interrupted, Signals
from .summaries import Summaries

_SECONDS_PAST_BUDGET = 120  # A game that has not answered by then hangs.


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
    evaluate: Callable[[Weights, Terms], Future[dict[str, Standing]]]
    headline: str  # The metric that the progress bar shows.
    gatekeeper: Gatekeeper | None = None
    snapshots: Snapshots | None = None
    callback: Callable[[dict[str, Any]], object] | None = None  # Gets each logged line. False stops the run.
    new_lesson: Callable[[], Lesson] | None = None  # Until the run has done with `Run.imitate`.
    pause_after: float = math.inf  # It stops once it has spent so much more of its budget.
    progress: Progress = dataclasses.field(default_factory=Progress)
    standing: Standing | None = None  # From the latest evaluation,
    opponent: str | None = None  # and against whom, if the game has several seats.
    _evaluation: _Evaluation | None = None  # One that has not been logged yet.
    _saved_updates: int = 0  # Those of the newest checkpoint.
    _is_cancelled: bool = False  # By the callback.
    _has_given_up: bool = False  # An evaluation, so that only the last is tried again.

    def __post_init__(self) -> None:
        self._signals, self._allowance = Signals(), Allowance(self.run)
        self._deadline, self._lesson = math.inf, None

    def state(self, *, games_in_progress: bool = True) -> State:
        return {
            "progress": dataclasses.asdict(self.progress),
            "agent": self.agent.state(),
            "actor": self.actor.state(games_in_progress=games_in_progress),
            "promotions": self.gatekeeper.promotions if self.gatekeeper else 0,
            "pool": self.snapshots and self.snapshots.state(),
            "imitates": self.new_lesson is not None,
        }

    def restore(self, state: State, *, games_in_progress: bool) -> None:
        self.progress = Progress(**state["progress"])
        self.agent.restore(state["agent"])
        self.actor.restore(state["actor"], games_in_progress=games_in_progress)
        self.new_lesson = self.new_lesson if state.get("imitates") else None
        if self.gatekeeper:
            self.gatekeeper.promotions = state["promotions"]
        if self.snapshots and state["pool"]:
            self.snapshots.restore(state["pool"])

    def learn(self, run_dir: Path, show_progress: bool) -> int | None:
        """Trains until the budget is spent. Returns the signal that ended it sooner, after saving, if any."""
        progress, self._saved_updates = self.progress, self.progress.updates
        progress.fraction = self.run.fraction_spent(progress)
        report_hangs()
        with (
            contextlib.closing(self.actor),
            contextlib.ExitStack() as self._lessons,
            self._signals.deferred(lambda: self._save(games_in_progress=False)),
            contextlib.closing(Summaries(run_dir, progress.steps)) as summaries,
            contextlib.closing(ProgressBar(progress, self.headline, show_progress)) as bar,
            contextlib.suppress(Interrupted),
        ):
            self._loop(summaries, bar)
        return self._signals.number if progress.fraction < 1 else None

    def _loop(self, summaries: Summaries, bar: ProgressBar) -> None:
        run, progress = self.run, self.progress
        started, pause_at = time.monotonic() - progress.seconds, run.spent(progress) + self.pause_after
        self._deadline = started + 60 * min(run.minutes, pause_at) if run.minutes else math.inf
        log, evaluation, checkpoint = (
            _Every(seconds) for seconds in (run.log_seconds, run.evaluation_seconds, run.checkpoint_seconds)
        )
        last = progress.fraction >= 1
        if last and run.evaluation_seconds:
            self._evaluate(summaries, start=True, wait=True)
        while not last:
            before = progress.fraction
            self._collect_and_update(summaries)
            progress.seconds = time.monotonic() - started
            progress.fraction = run.fraction_spent(progress)
            finished = progress.fraction >= 1
            stopped = bool(self._signals.number) or (not finished and run.spent(progress) >= pause_at)
            last = finished or stopped

            if last or checkpoint.due() or _divides(run.checkpoint_updates, progress.updates):
                with checkpoint.restarting():
                    self._save()
            elif int(before * SNAPSHOTS_KEPT) < int(progress.fraction * SNAPSHOTS_KEPT):
                self.checkpoints.save_snapshot(progress)
            is_due = finished or (evaluation.due() and not (self._evaluation or self._has_given_up))
            starting, logged = bool(run.evaluation_seconds and is_due and not stopped), False
            if starting or self._evaluation:
                with evaluation.restarting():
                    logged = self._evaluate(summaries, start=starting, wait=finished and not stopped)
            if logged or last or log.due():
                with log.restarting():
                    bar.note(self._log(summaries))
            if self._is_cancelled:
                self._save()
                last = True
            bar.show(progress, last=last)

    def _save(self, *, games_in_progress: bool = True) -> None:
        if self._saved_updates != self.progress.updates:
            self.checkpoints.save(self.progress, self.state(games_in_progress=games_in_progress))
            self._saved_updates = self.progress.updates

    @contextlib.contextmanager
    def _playing(self, seconds: float = math.inf, *, own_tables: bool = False) -> Iterator[None]:
        """A game that fails, or is interrupted, costs no training. Its tables may be left in mid-move."""
        try:
            with self._signals.interruptible(seconds):
                yield
        except (Exception, Interrupted):
            self._save(games_in_progress=not own_tables)
            raise

    def _seconds_left(self) -> float:
        return 0 if self._signals.number else self._deadline - time.monotonic()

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
        lesson, start = self._current_lesson(), time.monotonic()
        with self._playing(max(0, self._seconds_left()) + _SECONDS_PAST_BUDGET, own_tables=True):
            experience = (lesson.actor if lesson else self.actor).collect(
                self.progress.updates, self._seconds_left
            )
        collected = time.monotonic()
        if not lesson:
            self._allowance.note(experience.steps, collected - start)
        metrics = (self.agent.imitate if lesson else self.agent.update)(experience.rollout, self.progress)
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
        if not lesson:  # The teacher's scores are not the learner's.
            self._log_games(experience, summaries)
        if self.snapshots:
            self.snapshots.grow(self.progress, self.agent.explorer.model.weights)
            summaries.add({"pool/size": len(self.snapshots.members)})
        with self._playing():
            verdict = self.gatekeeper and self.gatekeeper.judge(self.progress.updates)
        if verdict:
            summaries.add({f"gate/{name}": value for name, value in verdict.items()})
            summaries.add({"time/gate": time.monotonic() - updated})

    def _current_lesson(self) -> Lesson | None:
        if self.new_lesson and not self._lesson:
            self._lesson = self.new_lesson()
            self._lessons.callback(self._lesson.close)
        progress = self.progress
        if self._lesson and (
            progress.fraction >= self.run.imitation_share or progress.steps >= self._lesson.most_steps
        ):
            self._lessons.close()
            self._lesson = self.new_lesson = None
            logging.getLogger("sparring").info("Imitation ends at step %s.", f"{progress.steps:,}")
        return self._lesson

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
            with self._playing():
                standings = self.evaluate(weights, self._allowance.terms(self.progress))
            self._evaluation = _Evaluation(dataclasses.replace(self.progress), weights, standings)
        if not (self._evaluation and (wait or self._evaluation.standings.done())):
            return False
        (progress, weights, future), self._evaluation = self._evaluation, None
        with self._playing():
            standings = future.result()
        if not standings:
            self._has_given_up = True
            return False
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
