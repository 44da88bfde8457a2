import errno
from dataclasses import replace
from pathlib import Path

import pytest

from tractwise import TractwiseError, read_corpus
from tractwise.corpus.problems import Problem
from tractwise.corpus.records import Corpus, Interval
from tractwise.formats.files import atomic, write_result
from tractwise.formats.label_output import write_textgrids
from tractwise.formats.output import check_output, write_problems, write_table
from tractwise.formats.textgrid import read_textgrid


def labelled(corpus, label="a"):
    def row(u):
        return (Interval(u.start + 0.125, u.start + 0.25, label),)

    return Corpus([replace(u, words=row(u), phones=row(u)) for u in corpus.utterances])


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
    assert "Kept" in caplog.text


@pytest.mark.parametrize("name", ["t.csv", "link.csv", "a.wav", "a.txt", "text", "sub", "t.csv/x.csv"])
def test_an_output_that_would_replace_an_input_is_refused_first(make, name):
    folder = make({"t.csv": "x", "a.wav": 1, "a.txt": "x", "wav.scp": "a a.wav", "text": "a x", "sub/x": ""})
    (folder / "link.csv").symlink_to(folder / "t.csv")
    with pytest.raises(TractwiseError, match="Choose another name for -o"):
        check_output(folder / name, folder / "t.csv")


def test_problems_always_have_their_header(tmp_path):
    assert write_problems([], tmp_path / "problems.csv").read_text() == "recording,problem,detail\n"


def test_given_tiers_are_carried_through_in_order_and_each_speaker_gets_two(make):
    tiers = [("Bob", [(2, 3, "yes")]), ("tones", [(1, 1, "H*")], True), ("Ann", [(0, 1, "well")])]
    folder = make({"a.wav": 3.5, "a.TextGrid": tiers})
    write_textgrids(labelled(read_corpus(folder)), folder / "out")
    found = read_textgrid(folder / "out/a.TextGrid")
    names = ["Bob", "tones", "Ann", "Bob - words", "Bob - phones", "Ann - words", "Ann - phones"]
    assert [tier.name for tier in found] == names and found[1].intervals == [Interval(1, 1, "H*")]
    assert [item[:3] for item in found[4].intervals] == [(0, 2.125, ""), (2.125, 2.25, "a"), (2.25, 3.5, "")]


def test_a_textgrid_that_is_an_input_is_kept_even_if_we_wrote_it(make):
    corpus = read_corpus(folder := make({"a.wav": 1}))
    write_textgrids(labelled(corpus), folder)
    before = (folder / "a.TextGrid").read_bytes()
    write_textgrids(labelled(corpus, "b"), folder)
    write_textgrids(Corpus([], [Problem("a", "too short", "")]), folder)
    assert (folder / "a.TextGrid").read_bytes() == before and (folder / "a.new.TextGrid").exists()


def test_the_old_result_of_a_recording_that_now_fails_goes_unless_it_was_edited(make):
    folder = make({"in/a.wav": 1, "in/b.wav": 1, "in/c.wav": 1})
    write_textgrids(labelled(read_corpus(folder / "in")), folder / "out")
    make({"in/a.wav": b"junk", "in/b.wav": b"junk", "out/b.TextGrid": "edited"})
    corpus = read_corpus(folder / "in")
    write_textgrids(replace(labelled(corpus), problems=corpus.problems), folder / "out")
    assert sorted(path.stem for path in folder.glob("out/*.TextGrid")) == ["b", "c"]


def test_ids_stay_inside_the_output_folder_and_apart(make):
    ids = ["../up", "/root", "a/../b", "a//b", "a/b", "%2E./up"]
    folder = make({"a.wav": 1, "a.TextGrid": "broken", "wav.scp": "".join(f"{id} a.wav\n" for id in ids)})
    write_textgrids(labelled(read_corpus(folder)), folder / "out")
    assert len(list(folder.glob("out/**/*.TextGrid"))) == len(ids)
