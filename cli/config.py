"""sparring config CONFIG [flags]

Prints every binding that `train` would use with the same flags, as a gin file.
"""

from absl import flags

from . import binary, run_flags

flags.adopt_module_key_flags(run_flags)


def main(arguments: list[str]) -> None:
    from .. import api

    binary.say(api.describe_config(arguments[0], **run_flags.overrides()), end="")


if __name__ == "__main__":
    binary.run(main, __doc__ or "", arguments=(1, 1))
