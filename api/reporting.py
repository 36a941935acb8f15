"""Compares runs."""

from pathlib import Path

from ..assembly.players import Name
from ..core import files
from ..core.errors import SparringError, import_extra


def report(*run_dirs: Name, report_dir: Name = "report") -> Path:
    """Writes `report.html`, its plots as PNGs and `ranking.csv` into `report_dir`, and returns the first.

    Runs that differ only by seed are grouped. A folder of runs stands for all of them.
    """
    if not run_dirs:
        raise SparringError("Name at least one run.")
    import_extra("matplotlib", "report")
    from ..training.report.page import write_report
    from ..training.report.runs import read_groups

    return write_report(
        read_groups([files.user_path(each) for each in run_dirs]), files.user_path(report_dir)
    )
