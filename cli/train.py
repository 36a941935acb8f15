"""sparring train CONFIG --run_dir=DIR [flags]

Trains a bot. CONFIG is a shipped name (see `sparring list`) or a .gin file. Ctrl-C saves first.
"""

import json

from absl import flags

from ..core.errors import SparringError
from . import binary, run_flags, threads_flag

flags.adopt_module_key_flags(run_flags)
flags.adopt_module_key_flags(threads_flag)
_ALLOW_CHANGES = flags.DEFINE_bool(
    "allow_changes", False, "Resume though bindings, the seed or the game differ."
)
_PAUSE = flags.DEFINE_float(
    "pause_after", None, "Save and stop after so many more of the budget's steps or minutes."
)
_DEVICE = flags.DEFINE_string("device", "auto", "cpu, gpu or gpu:N. Default: a GPU if there is one.")
_JSON = flags.DEFINE_bool("json", False, "End with the result as one line of JSON.")


def main(arguments: list[str]) -> int:
    if not run_flags.RUN_DIR.value:
        raise SparringError("Name a folder for the run with --run_dir.")
    from .. import api

    result = api.train(
        arguments[0],
        run_flags.RUN_DIR.value,
        seed=run_flags.SEED.value,
        allow_changes=_ALLOW_CHANGES.value,
        pause_after=_PAUSE.value,
        threads=threads_flag.THREADS.value,
        device=_DEVICE.value,
        **run_flags.overrides(),
    )
    if _JSON.value:
        binary.say(json.dumps(result))
    else:
        ending = "Finished" if result["finished"] else "Stopped, and saved" if result["steps"] else "Stopped"
        minutes = result["seconds"] / 60
        binary.say(f"{ending} {result['run_dir']} at {result['steps']:,} steps, {minutes:.1f} minutes.")
        if evaluation := result["evaluation"]:
            against = "" if evaluation["opponent"] is None else f" against {evaluation['opponent']}"
            binary.say(f"Latest evaluation: {evaluation['mean']:+.2f} a game{against}.")
    return 128 + result["signal"] if result["signal"] else 0


if __name__ == "__main__":
    binary.run(main, __doc__ or "", arguments=(1, 1))
