import errno

import pytest

from sparring.core import files
from sparring.core.errors import SparringError


def test_a_folder_appears_only_when_whole(tmp_path):
    with files.new_folder(tmp_path / "7") as folder:
        (folder / "a").write_text("a")
        assert files.numbered_folders(tmp_path) == []
    assert (tmp_path / "7" / "a").read_text() == "a"


def test_a_full_disk_is_named_and_leaves_nothing(tmp_path):
    with (
        pytest.raises(SparringError, match=r"Cannot write .*7: No space"),
        files.new_folder(tmp_path / "7") as folder,
    ):
        (folder / "a").write_text("a")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert list(tmp_path.iterdir()) == []


def test_folders_sort_by_number(tmp_path):
    for name in ("10", "9", "100.damaged", "notes"):
        (tmp_path / name).mkdir()
    assert [path.name for path in files.numbered_folders(tmp_path)] == ["9", "10"]


def test_a_newer_format_is_refused_and_not_called_damaged(tmp_path):
    files.write_json(tmp_path / "a.json", {"format_version": 2})
    with pytest.raises(SparringError, match="newer Sparring") as caught:
        files.read_json(tmp_path / "a.json", 1)
    assert not isinstance(caught.value, files.DamagedError)
