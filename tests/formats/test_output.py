import errno
from pathlib import Path

import pytest

from tractwise import TractwiseError
from tractwise.formats.files import atomic, write_result, written_to
from tractwise.formats.output import check_output, write_problems, write_table


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(make, error):
    path = make({"a.csv": "old"}) / "a.csv"
    with pytest.raises(type(error)), atomic(path) as temporary:
        temporary.write_text("half")
        raise error
    assert list(path.parent.iterdir()) == [path] and path.read_text() == "old"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_an_error():
    with pytest.raises(OSError, match="No space left"):
        write_table([{"a": 1}], "/dev/full")


def test_a_result_replaces_a_result_but_not_somebodys_work(tmp_path, caplog):
    path = tmp_path / "a.TextGrid"
    assert write_result("first", path) == write_result("second", path) == path
    path.write_text("corrected")
    assert write_result("third", path) == write_result("fourth", path) == tmp_path / "a.new.TextGrid"
    assert (path.read_text(), (tmp_path / "a.new.TextGrid").read_text()) == ("corrected", "fourth")
    assert "Kept" in caplog.text and written_to(path) == tmp_path / "a.new.TextGrid"
    path.unlink()
    assert write_result("fifth", path) == written_to(path) == path


@pytest.mark.parametrize("name", ["t.csv", "link.csv", "a.wav", "a.txt", "text", "sub", "t.csv/x.csv"])
def test_an_output_that_would_replace_an_input_is_refused_first(make, name):
    folder = make({"t.csv": "x", "a.wav": 1, "a.txt": "x", "wav.scp": "a a.wav", "text": "a x", "sub/x": ""})
    (folder / "link.csv").symlink_to(folder / "t.csv")
    with pytest.raises(TractwiseError, match="Choose another name for -o"):
        check_output(folder / name, folder / "t.csv")


def test_problems_always_have_their_header(tmp_path):
    assert write_problems([], tmp_path / "problems.csv").read_text() == "recording,problem,detail\n"
