"""Real full and read-only file systems, in a mount namespace of the test's own."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

from sparring import api
from sparring.core import files
from sparring.core.errors import SparringError
from sparring.training.checkpoints import read_checkpoint
from tests.helpers import COMMAND, TINY, binding_flags

pytestmark = pytest.mark.slow
UNSHARE = ["unshare", "--mount", *["--map-root-user"] * (os.geteuid() != 0)]
SPARRING = shlex.join(COMMAND)
TRAIN = f"{SPARRING} train big2_ppo {shlex.join(binding_flags([*TINY, 'Run.checkpoints_kept = None']))}"
READ_ONLY = 'read_only() { mount --bind "$1" "$1" && mount -o remount,ro,bind "$1"; }\n'


def with_own_mounts(script, folder):
    if subprocess.run(f"{shlex.join(UNSHARE)} mount -t tmpfs none .", shell=True, cwd=folder).returncode:
        pytest.skip("There are no mount namespaces here.")
    command = [*UNSHARE, "bash", "-c", READ_ONLY + script]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=400, check=False)


def test_a_full_disk_is_named_and_earlier_checkpoints_stay_whole(tmp_path):
    script = f"""
        mkdir disk && mount -t tmpfs -o size=3m none disk
        {TRAIN} --run_dir=disk/run --steps=1000000
        status=$?; cp -r disk/run run; exit $status
    """
    result = with_own_mounts(script, tmp_path)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert "Cannot write disk/run/" in result.stderr and "No space left" in result.stderr
    saved = list((tmp_path / "run" / "checkpoints").iterdir())
    assert saved and all(read_checkpoint(each)[1]["progress"]["steps"] == int(each.name) for each in saved)


def test_a_read_only_install_plays_and_a_read_only_folder_is_named(run_copy, tmp_path):
    script = f"""
        mkdir home && export HOME=$PWD/home && unset XDG_CACHE_HOME NUMBA_CACHE_DIR
        read_only {shlex.quote(str(Path(api.__file__).parent.parent))} && read_only "$PWD" && cd "$PWD"
        {SPARRING} evaluate random --game=connect4 --games=2 || exit
        {SPARRING} export {shlex.quote(run_copy.name)} --export_dir=model
        {TRAIN} --run_dir={shlex.quote(run_copy.name)}
    """
    result = with_own_mounts(script, tmp_path)
    assert result.stdout.startswith("connect4, 2 games")
    assert result.stderr.splitlines() == [
        f"Error: Cannot write {name}: Read-only file system." for name in ("model", run_copy.name)
    ]


def test_each_file_of_a_checkpoint_is_named_if_it_is_cut_short_or_missing(tmp_path):
    api.train("dqn", tmp_path, game="snake", steps=1, gin_bindings=["Run.evaluation_seconds = None"])
    (checkpoint,) = (tmp_path / "checkpoints").iterdir()
    assert checkpoint / "replay" / "arrays.npz" in files.files_in(checkpoint)
    for file in files.files_in(checkpoint):
        whole = file.read_bytes()
        file.write_bytes(whole[: len(whole) // 2])
        with pytest.raises(SparringError, match=file.name):
            read_checkpoint(checkpoint)
        file.unlink()
        with pytest.raises(SparringError, match=file.name):
            read_checkpoint(checkpoint)
        file.write_bytes(whole)
