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


def test_a_table_replaces_our_own_but_not_an_edited_one_or_a_model(make):
    folder = make({"my.model": b"PK\3\4"})
    path = folder / "t.csv"
    assert write_table([{"a": 1}], path) == write_table([{"a": 2}], path) == path
    path.write_text("a\n2.5\n")
    assert write_table([{"a": 3}], path) == written_to(path) == folder / "t.new.csv"
    assert (path.read_text(), (folder / "t.new.csv").read_text()) == ("a\n2.5\n", "a\n3\n")
    assert write_table([{"a": 3}], folder / "my.model") != folder / "my.model"
    assert (folder / "my.model").read_bytes() == b"PK\3\4"


@pytest.mark.parametrize("earlier", ["", "a\n1\n"])
def test_an_empty_or_identical_table_without_a_digest_becomes_ours(make, earlier):
    path = make({"t.csv": earlier}) / "t.csv"
    assert write_table([{"a": 1}], path) == write_table([{"a": 2}], path) == path
    assert path.read_text() == "a\n2\n"


def test_a_table_is_written_through_a_link(make):
    folder = make({"elsewhere/t.csv": ""})
    (link := folder / "link.csv").symlink_to(folder / "elsewhere/t.csv")
    assert write_table([{"a": 1}], link) == write_table([{"a": 2}], link) == link
    assert (folder / "elsewhere/t.csv").read_text() == "a\n2\n" and not (folder / ".tractwise").exists()


def test_the_digests_of_earlier_versions_are_recognised(make):
    folder = make({"t.csv": "abc", ".tractwise": "ba7816bf8f01\n"})  # the start of the SHA-256 of "abc"
    assert write_table([{"a": 1}], folder / "t.csv") == folder / "t.csv"


@pytest.mark.parametrize("name", ["t.csv", "link.csv", "a.wav", "a.txt", "text", "sub", "t.csv/x.csv"])
def test_an_output_that_would_replace_an_input_is_refused_first(make, name):
    folder = make({"t.csv": "x", "a.wav": 1, "a.txt": "x", "wav.scp": "a a.wav", "text": "a x", "sub/x": ""})
    (folder / "link.csv").symlink_to(folder / "t.csv")
    with pytest.raises(TractwiseError, match="Choose another name for -o"):
        check_output(folder / name, folder / "t.csv")


def test_problems_always_have_their_header(tmp_path):
    assert write_problems([], tmp_path / "problems.csv").read_text() == "recording,problem,detail\n"
