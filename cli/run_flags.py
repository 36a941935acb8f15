"""The flags that `train` and `config` share."""

from typing import Any

from absl import flags

RUN_DIR = flags.DEFINE_string("run_dir", None, "The run's folder. The same command again resumes it.")
SEED = flags.DEFINE_integer("seed", None, "Seeds all of the run. Default: the run's own, or 0.")
_GAME = flags.DEFINE_string("game", None, "The game, in place of the config's.")
_STEPS = flags.DEFINE_integer("steps", None, "The run's total budget, in steps.")
_MINUTES = flags.DEFINE_float("minutes", None, "The run's total budget, in minutes.")
_START_FROM = flags.DEFINE_string(
    "start_from", None, "A trained player, whose weights a new run starts with."
)
_IMITATE = flags.DEFINE_string(
    "imitate", None, "A log or a player, whose moves the run first learns to copy."
)
_FILES = flags.DEFINE_multi_string("gin_file", [], "A gin file to read after the config. May be repeated.")
_BINDINGS = flags.DEFINE_multi_string(
    "gin_bindings", [], "A binding, such as 'Run.tables = 256'. May be repeated."
)


def overrides() -> dict[str, Any]:
    return {
        "game": _GAME.value,
        "steps": _STEPS.value,
        "minutes": _MINUTES.value,
        "start_from": _START_FROM.value,
        "imitate": _IMITATE.value,
        "gin_files": _FILES.value,
        "gin_bindings": _BINDINGS.value,
    }
