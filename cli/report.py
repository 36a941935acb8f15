"""sparring report RUN_DIR... [flags]

Writes report.html, its plots as PNGs, and ranking.csv. Runs that differ only by seed are grouped.
A folder of runs stands for all of them.
"""

from absl import flags

from . import binary

_REPORT_DIR = flags.DEFINE_string("report_dir", "report", "The folder to write to. Default: report.")


def main(arguments: list[str]) -> None:
    from .. import api

    binary.say(api.report(*arguments, report_dir=_REPORT_DIR.value))


if __name__ == "__main__":
    binary.run(main, __doc__ or "", arguments=(1, binary.ANY))
