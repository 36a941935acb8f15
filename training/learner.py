"""The one learner loop: collect, update, and now and then log, evaluate and save."""

import contextlib
import dataclasses
import signal
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from ..arena.match import Standing
from ..core.protocols import Agent
from ..core.records import Progress, State
from .actor import Actor
from .checkpoints import Checkpoints
from .gate import Gatekeeper
from .progress_bar import ProgressBar
from .run import Run
from .summaries import Summaries


@dataclasses.dataclass
class Learner:
    run: Run
    agent: Agent
    actor: Actor
    checkpoints: Checkpoints
    evaluate: Callable[[Progress], Standing]  # Must not touch training's random streams.
    gatekeeper: Gatekeeper | None = None
    progress: Progress = dataclasses.field(default_factory=Progress)
    standing: Standing | None = None  # From the latest evaluation.

    def state(self) -> State:
        return {
            "progress": dataclasses.asdict(self.progress),
            "agent": self.agent.state(),
            "actor": self.actor.state(),
            "promotions": self.gatekeeper.promotions if self.gatekeeper else 0,
        }

    def restore(self, state: State, *, games_in_progress: bool) -> None:
        self.progress = Progress(**state["progress"])
        self.agent.restore(state["agent"])
        self.actor.restore(state["actor"], games_in_progress=games_in_progress)
        if self.gatekeeper:
            self.gatekeeper.promotions = state["promotions"]

    def learn(self, run_dir: Path, show_progress: bool) -> int | None:
        """Trains until the budget is spent. Returns the signal that ended it sooner, after saving, if any."""
        run, progress = self.run, self.progress
        progress.fraction = run.fraction_spent(progress)
        started = time.monotonic() - progress.seconds
        log, evaluation, checkpoint = (
            _Every(seconds) for seconds in (run.log_seconds, run.evaluation_seconds, run.checkpoint_seconds)
        )
        with (
            _deferred_signals() as signals,
            contextlib.closing(Summaries(run_dir, progress.steps)) as summaries,
            contextlib.closing(ProgressBar(progress, self._headline, show_progress)) as bar,
        ):
            last = progress.fraction >= 1
            if last and run.evaluation_seconds:
                self._evaluate(summaries)
            while not last:
                self._collect_and_update(summaries)
                progress.seconds = time.monotonic() - started
                progress.fraction = run.fraction_spent(progress)
                finished, stopped = progress.fraction >= 1, bool(signals)
                last = finished or stopped

                saving = last or checkpoint.due() or _divides(run.checkpoint_updates, progress.updates)
                if saving:
                    with checkpoint.restarting():
                        self._save()
                evaluating = run.evaluation_seconds and not stopped and (finished or evaluation.due())
                if evaluating:
                    with evaluation.restarting(), contextlib.ExitStack() as on_failure:
                        if not saving:
                            on_failure.callback(self._save)  # An evaluation that fails must cost no training.
                        self._evaluate(summaries)
                        on_failure.pop_all()
                if evaluating or last or log.due():
                    with log.restarting():
                        bar.note(summaries.write(progress))
                bar.show(progress, last=last)
        return signals[0] if progress.fraction < 1 else None

    @property
    def _headline(self) -> str:
        """Where every seat learns, all bots' training scores are alike, and only an evaluation tells."""
        return "evaluation/score" if self.actor.is_self_play else "game/score"

    def _save(self) -> None:
        self.checkpoints.save(self.progress, self.state())

    def _collect_and_update(self, summaries: Summaries) -> None:
        start = time.monotonic()
        experience = self.actor.collect(version=self.progress.updates)
        collected = time.monotonic()
        figures = self.agent.update(experience.rollout, self.progress)
        updated = time.monotonic()

        games = len(experience.lengths)
        self.progress.steps += experience.steps
        self.progress.episodes += games
        self.progress.updates += 1
        summaries.add({f"train/{name}": value for name, value in figures.items()})
        summaries.add({"time/collect": collected - start, "time/update": updated - collected})
        summaries.add({"time/steps_per_second": experience.steps / (updated - start)}, weight=updated - start)
        if games:
            scores = {"game/score": experience.scores.mean(), "game/length": experience.lengths.mean()}
            summaries.add(scores, weight=games)
        if self.gatekeeper and (verdict := self.gatekeeper.judge(self.progress.updates)):
            summaries.add({f"gate/{name}": value for name, value in verdict.items()})
            summaries.add({"time/gate": time.monotonic() - updated})

    def _evaluate(self, summaries: Summaries) -> None:
        self.standing = standing = self.evaluate(self.progress)
        summaries.add({"evaluation/score": standing.mean})
        if standing.win_rate is not None:
            summaries.add({"evaluation/win_rate": standing.win_rate})
        self.checkpoints.save_best(self.progress, standing.mean)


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
