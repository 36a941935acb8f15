"""sparring serve PLAYER... [flags]

Answers TensorFlow Serving's REST API, and move's requests at /v1/models/NAME:move.
A model is named after its folder, and a new version there is picked up as it appears.
"""

from absl import flags

from . import address_flags, binary, game_flags

flags.adopt_module_key_flags(address_flags)
flags.adopt_module_key_flags(game_flags)


def main(arguments: list[str]) -> None:
    from .. import api

    def announce(address: str) -> None:
        binary.say(f"Serving at {address}/v1/models/NAME. {address}/health lists the names.")

    api.serve(*arguments, on_ready=announce, **address_flags.options(), **game_flags.options())


if __name__ == "__main__":
    binary.run(main, __doc__ or "", arguments=(1, binary.ANY))
