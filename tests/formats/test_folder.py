import os

import numpy as np
import pytest

from tractwise import TractwiseError, read_corpus
from tractwise.corpus.records import Interval
from tractwise.formats.audio import read_audio

ANN, BOB = [(0.5, 2, "hello there"), (4, 5, "fine")], [(1.5, 3.5, "how are you")]
TURNS = [("Ann", 0.5, 2, ("hello", "there")), ("Ann", 4, 5, ("fine",)), ("Bob", 1.5, 3.5, ("how", "are", "you"))]
WORDS, PHONES = [(0.2, 0.4, "at")], [(0.2, 0.3, "AE1"), (0.3, 0.4, "T")]


def turns(corpus):
    return [(u.speaker, u.start, u.end, u.text) for u in corpus.utterances]


def kinds(corpus):
    return sorted((problem.recording, problem.problem) for problem in corpus.problems)


def test_sub_folders_are_speakers_and_names_stay_as_they_are(make):
    files = {"Zoë K/my take.1.WAV": 1, "Zoë K/my take.1.TXT": "Hi!", "007/e\u0301.flac": 1, "007/\u00e9.lab": "no"}
    clutter = {"007/._a.wav": b"\0", "__MACOSX/a.wav": b"\0", "README.txt": "Read me", "my_lexicon.txt": "a AH"}
    corpus = read_corpus(make(files | clutter))
    found = [(u.recording, u.speaker, u.text) for u in corpus.utterances]
    assert found == [("007/e\u0301", "007", ("no",)), ("Zoë K/my take.1", "Zoë K", ("Hi!",))] and not corpus.problems


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux allows such names")
def test_a_name_that_is_not_utf_8(make):
    folder = make({"a.wav": 1})
    os.rename(folder / "a.wav", bytes(folder) + b"/caf\xe9.wav")
    assert len(read_audio(read_corpus(folder).utterances[0])[0]) == 16000


@pytest.mark.parametrize("inside", ["", "wavs/"])
def test_in_a_flat_folder_each_file_is_a_speaker_and_we_say_so(make, caplog, inside):
    corpus = read_corpus(make({f"{inside}ann_1.wav": 1, f"{inside}ann_2.wav": 1}))
    assert len(corpus.by_speaker()) == 2 and "its own speaker" in caplog.text


@pytest.mark.parametrize(
    ("rule", "speakers"),
    [(None, ["x/day", "y/day"]), ("top", ["x", "y"]), ("prefix", ["ann", "bob"]), (2, ["an", "bo"])]
    + [("file", ["x/day/ann_1", "y/day/bob-1"]), ("one", ["speaker"])],
)
def test_speaker_rules(make, rule, speakers):
    assert list(read_corpus(make({"x/day/ann_1.wav": 1, "y/day/bob-1.wav": 1}), speakers=rule).by_speaker()) == speakers


def test_orphans_on_both_sides_are_listed_at_once(make, caplog):
    corpus = read_corpus(make({"int01.wav": 1, "int1.txt": "a", "verdict.txt": "a", "b.wav": 1, "b.mp3": b""}))
    orphans = [("int01", "no transcript"), ("int1", "no audio"), ("verdict", "no audio")]
    assert kinds(corpus) == [("b", "duplicate audio"), ("b", "no transcript"), *orphans]
    assert "No audio: int1, verdict" in caplog.text


def test_transcripts_that_we_do_not_read_are_named(make):
    corpus = read_corpus(make({"a.wav": 1, "a.trs": "<xml/>", "train/wav.scp": "a ../a.wav"}))
    assert kinds(corpus) == [("a", "unread file"), ("train", "nested corpus")]
    assert "a.trs" in corpus.problems[1].detail


def test_one_bad_file_does_not_stop_a_corpus_but_no_good_file_does(make):
    bad = {"b.wav": b"junk", "c.wav": 1, "c.TextGrid": "junk", "d.wav": 1, "d.txt": b"\0\1", "e.wav": 0, "f.wav": 1}
    folder = make(bad | {"a.wav": 1, "f.txt": ""})
    os.truncate(folder / "f.txt", 2**25)
    (folder / "loop").symlink_to(folder)
    corpus = read_corpus(folder)
    assert [u.id for u in corpus.utterances] == ["a"]
    expected = ["unreadable audio", "bad TextGrid", "unreadable text", "empty audio", "too large"]
    assert kinds(corpus) == list(zip("bcdef", expected, strict=True))
    (folder / "a.wav").unlink()
    with pytest.raises(TractwiseError, match="(?s)No recording could be used.*b.wav"):
        read_corpus(folder)


@pytest.mark.parametrize(
    "annotation",
    [
        {"a.TextGrid": [("Ann", ANN), ("notes", [(0, 5, "door")]), ("Bob", BOB), ("Eve", [(1, 1, "H*")], True)]},
        {"a.TextGrid": [("tx@Ann", ANN), ("ft@Ann", ANN), ("tx@Bob", BOB)]},
        {"a.txt": "Ann\tA. N.\t0.5\t2\thello there\nBob\tB. O.\t1.5\t3.5\thow are you\nAnn\tA. N.\t4\t5\tfine\n"},
        {
            "a.txt": "Tier\tBegin\tEnd\tText\n"
            "Ann\t\t00:00:00.500\t0.5\t00:00:02.000\t2.0\t00:00:01.500\t1.5\thello there\n"
            "Ann\t\t00:00:04.000\t4.0\t00:00:05.000\t5.0\t00:00:01.000\t1.0\tfine\n"
            "Bob\t\t00:00:01.500\t1.5\t00:00:03.500\t3.5\t00:00:02.000\t2.0\thow are you\n"
        },
    ],
    ids=["praat", "elan textgrid", "fave", "elan text"],
)
def test_an_interview_has_a_tier_for_each_speaker(make, annotation):
    corpus = read_corpus(make({"a.wav": 5} | annotation))
    assert turns(corpus) == TURNS and len({u.id for u in corpus.utterances}) == 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0,5\t2,0\thello there\n4\t5\tfine\n", [turn[1:] for turn in TURNS[:2]]),  # Audacity
        ('"0.5","2","hello, there",\n"4","5","fine",\n', [(0.5, 2, ("hello,", "there")), (4, 5, ("fine",))]),
        ("1, 2, go\n", [(0, None, ("1,", "2,", "go"))]),
        ("0 5000000 sil\n5000000 20000000 hello\n", [(0.5, 2, ("hello",))]),  # HTK
        ("0 80000 She had.\n", [(0, None, ("She", "had."))]),  # TIMIT
        ("0 1984 was it\n", [(0, None, ("0", "1984", "was", "it"))]),
        ("1\t2\t3\n", [(0, None, ("1", "2", "3"))]),
    ],
)
def test_times_in_a_transcript_are_not_words(make, text, expected):
    assert [turn[1:] for turn in turns(read_corpus(make({"a.wav": 5, "a.txt": text})))] == expected


def test_the_interviewer_of_two_interviews_is_one_person_only_if_told(make):
    folder = make({"a.wav": 5, "a.TextGrid": [("Ann", ANN), ("INT", BOB)]})
    make({"b.wav": 5, "b.TextGrid": [("Eve", ANN), ("INT", BOB)]})
    assert list(read_corpus(folder).by_speaker()) == ["Ann", "a/INT", "Eve", "b/INT"]
    assert list(read_corpus(folder, speakers="tier").by_speaker()) == ["Ann", "INT", "Eve"]


def test_stereo_is_mapped_to_speakers_or_the_mixing_is_announced(make):
    folder = make({"a.wav": np.zeros((80000, 2)), "a.TextGrid": [("Ann", ANN), ("Bob", BOB)]})
    assert kinds(read_corpus(folder)) == [("a", "mixed channels")]
    corpus = read_corpus(folder, channels="Ann=2,Bob=left")
    assert [u.channel for u in corpus.utterances] == [1, 1, 0] and not corpus.problems
    assert turns(read_corpus(folder, channels=1)) == TURNS
    for channels, message in [("Anne=1", "the speakers are Ann, Bob"), (3, "no channel 3"), ("0", "from 1 up")]:
        with pytest.raises(TractwiseError, match=message):
            read_corpus(folder, channels=channels)


@pytest.mark.parametrize(
    "names",
    [("words", "phones"), ("Word", "PHONE"), ("Ann - words", "Ann - phones"), ("ORT-MAU", "MAU"), ("Wörter", "Laute")],
)
def test_tier_names(make, names):
    tiers = [(names[1], PHONES), ("style", [(0, 1, "casual")]), (names[0], WORDS), ("tones", [(0.3, 0.3, "H")], True)]
    (u,) = read_corpus(make({"a.wav": 1, "a.TextGrid": tiers})).utterances
    assert (u.text, u.phones) == (("at",), tuple(Interval(*phone) for phone in PHONES))


def test_unclear_tiers_are_listed_and_chosen_by_name_or_position(make):
    folder = make({"a.wav": 1, "a.TextGrid": [("x", WORDS), ("y", PHONES)]})
    with pytest.raises(TractwiseError, match="1 'x', 2 'y' with --tiers"):
        read_corpus(folder)
    (u,) = read_corpus(folder, word_tiers="X", phone_tiers=2).utterances
    assert (u.text, u.phone_text) == (("at",), ("AE1", "T"))


def test_repeated_tier_names_are_different_speakers(make):
    later = [(start + 0.5, end + 0.5, label) for start, end, label in PHONES]
    corpus = read_corpus(make({"a.wav": 1, "a.TextGrid": [("phones", PHONES), ("phones", later)]}))
    assert [u.phones[0].start for (u,) in corpus.by_speaker().values()] == [0.2, 0.7]


def test_the_user_says_what_else_is_silence(make):
    folder = make({"a.wav": 1, "a.TextGrid": [("phones", [(0, 0.1, "sil"), (0.1, 0.2, "_"), *PHONES, (0.5, 1, "sp")])]})
    assert read_corpus(folder).utterances[0].phone_text == ("_", "AE1", "T")
    assert read_corpus(folder, silence="_").utterances[0].phone_text == ("AE1", "T")


@pytest.mark.parametrize(("end", "problems"), [(1.004, []), (3, [("a", "past the end")])])
def test_a_small_overshoot_is_clipped_and_a_large_one_reported(make, end, problems):
    corpus = read_corpus(make({"a.wav": 1, "a.TextGrid": [("phones", [(0.5, end, "a")])]}))
    assert corpus.utterances[0].phones == (Interval(0.5, 1, "a"),) and kinds(corpus) == problems


def test_a_last_turn_that_runs_a_little_past_the_audio_is_kept(make):
    corpus = read_corpus(make({"a.wav": 5, "a.TextGrid": [("Ann", [(1, 5.3, "hello")])]}))
    assert turns(corpus) == [("a", 1, 5, ("hello",))] and kinds(corpus) == [("a", "past the end")]


def test_a_long_aligned_recording_is_cut_at_pauses_without_losing_a_phone(make):
    phones = [(i, i + 0.75, "a") for i in range(100)]
    corpus = read_corpus(make({"a.wav": 100, "a.TextGrid": [("words", phones), ("phones", phones)]}, 4000))
    assert [phone[:3] for u in corpus.utterances for phone in u.phones] == phones
    assert all(u.words == u.phones and u.start <= u.phones[0].start and u.end - u.start < 30 for u in corpus.utterances)


def test_a_timit_tree(make):
    samples = (np.arange(16000) % 100 * 50).astype("<i2")
    header = (
        "NIST_1A\n   1024\ndatabase_id -s5 TIMIT\ndatabase_version -s3 1.0\nutterance_id -s8 abc0_sa1\n"
        "channel_count -i 1\nsample_count -i 16000\nsample_rate -i 16000\nsample_min -i 0\nsample_max -i 4950\n"
        "sample_n_bytes -i 2\nsample_byte_format -s2 01\nsample_sig_bits -i 16\nend_head\n"
    )
    files = {
        "WAV": header.encode().ljust(1024) + samples.tobytes(),
        "PHN": "0 3200 h#\n3200 4800 sh\n4800 8000 iy\n8000 8800 pau\n8800 9600 dcl\n9600 16000 h#\n",
        "WRD": "3200 8000 she\n",
        "TXT": "0 16000 She.\n",
    }
    make({f"TIMIT/TRAIN/DR1/FABC0/SA1.{suffix}": content for suffix, content in files.items()})
    make({f"TIMIT/test/dr2/mxyz1/si10.{suffix.lower()}": content for suffix, content in files.items()})
    extras = {f"TIMIT/DOC/{name}.TXT": "; notes" for name in ("PROMPTS", "SPKRINFO", "SPKRSENT", "TIMITDIC")}
    corpus = read_corpus(make(extras | {"TIMIT/TRAIN/DR1/FABC0/SA1.WAV.wav": 1, "TIMIT/README.DOC": "x"}) / "TIMIT")
    assert [u.recording for u in corpus.utterances] == ["TRAIN/DR1/FABC0/SA1", "test/dr2/mxyz1/si10"]
    assert corpus.speaker_facts == {"FABC0": {"sex": "f"}, "mxyz1": {"sex": "m"}} and not corpus.problems
    for u in corpus.utterances:
        assert [phone[:3] for phone in u.phones] == [(0.2, 0.3, "sh"), (0.3, 0.5, "iy"), (0.55, 0.6, "dcl")]
        assert u.words == (Interval(0.2, 0.5, "she"),)
        np.testing.assert_array_equal(read_audio(u)[0] * 32768, samples)


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux is sure to allow such files")
def test_awkward_files_are_read_or_listed(make):
    folder = make({"x\ry/a.wav": 1, "x\ry/a.WAV": 1, "x\ry/a.txt": "hi", "c.wav": 1})
    os.mkfifo(folder / "b.wav")
    os.mkfifo(folder / "c.txt")
    corpus = read_corpus(folder)
    assert turns(corpus) == [("x\ry", 0, None, ("hi",))]
    assert kinds(corpus) == [("b", "unreadable audio"), ("c", "unreadable file"), ("x\ry/a", "duplicate audio")]


def test_the_encoding_is_named_or_its_assumption_is_listed(make):
    folder = make({"a.wav": 1, "a.txt": "привет".encode("cp1251")})
    assert kinds(read_corpus(folder)) == [("a", "assumed encoding")]
    corpus = read_corpus(folder, encoding="cp1251")
    assert corpus.utterances[0].text == ("привет",) and not corpus.problems
