import re
import shutil
from dataclasses import replace

import pytest

from tractwise import read_corpus
from tractwise.corpus.problems import Problem
from tractwise.corpus.records import Corpus, Interval
from tractwise.formats.label_output import write_ctm, write_textgrids
from tractwise.formats.labels import read_labels
from tractwise.formats.textgrid import read_textgrid


def labelled(corpus, label="a"):
    def row(u):
        return (Interval(u.start + 0.125, u.start + 0.25, label),)

    return replace(corpus, utterances=[replace(u, words=row(u), phones=row(u)) for u in corpus.utterances])


def test_given_tiers_are_carried_through_in_order_and_each_speaker_gets_two(make):
    tiers = [("Bob", [(2, 3, "yes")]), ("tones", [(1, 1, "H*")], True), ("Ann", [(0, 1, "well")])]
    folder = make({"a.wav": 3.5, "a.TextGrid": tiers})
    write_textgrids(labelled(read_corpus(folder)), folder / "out")
    found = read_textgrid(folder / "out/a.TextGrid").tiers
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


def test_a_corpus_built_from_utterances_alone_can_be_written(make):
    folder = make({"a.wav": 1.5})
    corpus = Corpus(labelled(read_corpus(folder)).utterances)
    write_textgrids(corpus, folder / "out")
    assert read_textgrid(folder / "out/a.TextGrid").tiers[1].intervals[-1] == Interval(0.25, 1.5, "")
    assert write_ctm(corpus, folder / "out/phones.ctm").read_text().endswith("a 1 0.250 1.250 sil\n")


def test_the_writers_need_only_the_records(make):
    folder = make({"a.wav": 1.5, "a.TextGrid": [("Ann", [(0, 1, "well")])]})
    corpus = labelled(read_corpus(folder))
    for name in ("a.wav", "a.TextGrid"):
        (folder / name).unlink()
    write_textgrids(corpus, folder / "out")
    assert read_textgrid(folder / "out/a.TextGrid").tiers[0].intervals == [Interval(0, 1, "well"), Interval(1, 1.5, "")]


@pytest.mark.parametrize("id", ["a:b", "take:1", "who?", "a\\b", "nul", "x./y", "50%3A"])
def test_ids_become_names_that_windows_allows_and_read_back(make, id):
    folder = make({"a.wav": 1, "wav.scp": f"{id} a.wav"})
    write_textgrids(labelled(read_corpus(folder)), folder / "out")
    (path,) = (path.relative_to(folder) for path in folder.glob("out/**/*.TextGrid"))
    assert not re.search(r'[\\:*?"<>|]|\./|/nul\.', path.as_posix())
    assert [u.recording for u in read_labels(folder / "out", results=True).utterances] == [id]


def test_the_textgrids_of_a_deleted_speaker_go_unless_they_were_edited(make):
    folder = make({"in/ann/a.wav": 1, "in/bob/a.wav": 1, "in/bob/b.wav": 1})
    write_textgrids(labelled(read_corpus(folder / "in")), folder / "out")
    make({"out/bob/b.TextGrid": "edited"})
    shutil.rmtree(folder / "in/bob")
    write_textgrids(labelled(read_corpus(folder / "in")), folder / "out")
    assert sorted(folder.glob("out/*/*.TextGrid")) == [folder / "out/ann/a.TextGrid", folder / "out/bob/b.TextGrid"]


@pytest.mark.parametrize("second", ["in/a.wav", "other"])
def test_a_run_on_one_file_or_on_another_corpus_removes_nothing(make, second):
    folder = make({"in/a.wav": 1, "in/b.wav": 1, "other/c.wav": 1})
    for source in ("in", second):
        write_textgrids(labelled(read_corpus(folder / source)), folder / "out")
    assert (folder / "out/b.TextGrid").exists()


def test_an_interviews_ctm_is_in_time_order_and_pauses_only_where_nobody_speaks(make):
    tiers = [("Ann - phones", [(0.5, 1, "a"), (2, 2.5, "e")]), ("Bob - phones", [(0.75, 1.5, "o")])]
    folder = make({"a.wav": 3, "a.TextGrid": tiers})
    lines = write_ctm(read_corpus(folder), folder / "out/phones.ctm").read_text().splitlines()
    assert [line.removeprefix("a 1 ") for line in lines] == [
        "0.000 0.500 sil",
        "0.500 0.500 a",
        "0.750 0.750 o",
        "1.500 0.500 sil",
        "2.000 0.500 e",
        "2.500 0.500 sil",
    ]
