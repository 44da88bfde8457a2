import numpy as np
import pytest
import soundfile

from tractwise import TractwiseError, read_corpus, score
from tractwise.formats.audio import read_audio
from tractwise.formats.kaldi_lines import format_line, read_keyed
from tractwise.formats.label_output import write_ctm, write_text

DIRECTORY = {
    "audio/my take é.wav": 3,
    "audio/b.wav": 2,
    "wav.scp": "r2 audio/b.wav\nr1 audio/my take é.wav\n",
    "segments": "u2 r1 1.5 -1\nu1 r1 0.25 1.25\nu3 r2 0.50 2.01\n",
    "text": "u1 the cat\nu3 no\nu2 sat\n",
    "utt2spk": "u1 007\nu2 7\nu3 007\n",
    "spk2gender": "007 f\n7 m\n",
}


@pytest.mark.parametrize("save", [str.encode, lambda text: text.replace("\n", " \r\n").encode("utf-8-sig")])
def test_a_directory(make, save):
    corpus = read_corpus(make({name: save(v) if isinstance(v, str) else v for name, v in DIRECTORY.items()}))
    assert [(u.id, u.recording, u.speaker, u.start, u.end, u.text) for u in corpus.utterances] == [
        ("u2", "r1", "7", 1.5, None, ("sat",)),
        ("u1", "r1", "007", 0.25, 1.25, ("the", "cat")),
        ("u3", "r2", "007", 0.5, 2, ("no",)),
    ]
    assert corpus.speaker_facts == {"007": {"sex": "f"}, "7": {"sex": "m"}} and not corpus.problems


def test_ids_that_other_files_lack_are_named(make):
    more = {"segments": "u4 r9 0 1\nu5 r1 2 1\nu6 r1 0 1\n", "text": "u7 lost\n", "wav.scp": "r3 audio/b.wav\n"}
    corpus = read_corpus(make(DIRECTORY | {name: DIRECTORY[name] + lines for name, lines in more.items()}))
    expected = [("no audio", "u4"), ("bad span", "u5"), ("no speaker", "u6"), ("no transcript", "u6")]
    expected += [("no audio", "u7"), ("no segments", "r3")]
    assert all(p.problem == kind and id in p.detail for p, (kind, id) in zip(corpus.problems, expected, strict=True))


def test_an_id_listed_twice_is_refused(make):
    with pytest.raises(TractwiseError, match="text, line 2: u1 is listed twice"):
        read_corpus(make(DIRECTORY | {"text": "u1 a\nu1 b"}))


def test_without_utt2spk_recordings_are_speakers(make, caplog):
    assert list(read_corpus(make(DIRECTORY | {"utt2spk": ""})).by_speaker()) == ["r1", "r2"]
    assert "its own speaker" in caplog.text


@pytest.mark.parametrize(
    ("entry", "channel"),
    [
        ("/tools/sph2pipe -f wav -p -c 2 'a é.wav' |", 1),
        ('flac -c -d -s "a é.wav" |', None),
        ("sox 'a é.wav' -r 16000 -t wav - |", None),
        ("sox 'a é.wav' -t wav - remix 2 |", 1),
        ("ffmpeg -v 8 -i 'a é.wav' -f wav -acodec pcm_s16le - |", None),
    ],
)
def test_a_command_that_only_converts_is_read_as_its_file(make, entry, channel):
    folder = make({"a e\u0301.wav": np.zeros((1600, 2)), "data/train/wav.scp": f"a {entry}"})
    (u,) = read_corpus(folder / "data/train").utterances
    assert u.path.samefile(folder / "a e\u0301.wav") and u.channel == channel


@pytest.mark.parametrize("entry", ["touch ran |", "sox a.wav -t wav - speed 0.9 |", "cat a.wav; touch ran |"])
def test_any_other_command_is_refused_by_name_and_not_run(make, monkeypatch, entry):
    monkeypatch.chdir(folder := make({"a.wav": 1, "wav.scp": f"a a.wav\nb {entry}"}))
    assert [problem[:2] for problem in read_corpus(folder).problems] == [("b", "command in wav.scp")]
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    "ctm", ["u1 1 0.25 0.5 AE_B 0.9 lex ann\nu1 1 0 0.25 SIL\n", ";; by recording\nr1 A 0.5 0.5 AE\nr1 A 0 0.5 sil\n"]
)
def test_a_ctm_counts_from_what_it_names_and_ours_reads_back(make, ctm):
    corpus = read_corpus(folder := make(DIRECTORY | {"phones.ctm": ctm}))
    assert [[phone[:3] for phone in u.phones] for u in corpus.utterances] == [[], [(0.5, 1, "AE")], []]
    written = write_ctm(corpus, folder / "out/phones.ctm").read_text()
    assert written == "r1 1 0.250 0.250 sil\nr1 1 0.500 0.500 AE\nr1 1 1.000 0.250 sil\n"
    assert read_corpus(make({"phones.ctm": written})) == corpus


def test_an_id_with_spaces_reads_back(make):
    ids = ["Zoë K/take 1", '"a"', "plain"]
    text = "".join(format_line(id, ["x", "y"]) for id in ids)
    assert read_keyed(make({"text": text}) / "text") == dict.fromkeys(ids, "x y")


def test_we_cut_the_samples_that_kaldi_cuts(make, kaldi):
    folder = make(DIRECTORY | {"cut.scp": "".join(f"u{i} u{i}.wav\n" for i in (1, 2, 3))})
    kaldi("extract-segments", "scp:wav.scp", "segments", "scp:cut.scp", cwd=folder)
    for u in read_corpus(folder).utterances:
        np.testing.assert_array_equal(read_audio(u)[0], soundfile.read(folder / f"{u.id}.wav", dtype="float32")[0])


def test_kaldi_reads_our_text_and_counts_the_same_errors(make, kaldi):
    random = np.random.default_rng(0)
    lines = ["".join(f"u{i} {' '.join(random.choice(list('abcd'), 30 + i))}\n" for i in (1, 2, 3)) for _ in range(2)]
    folder = make(DIRECTORY | {"text": lines[0], "reference": lines[1]})
    written = write_text(read_corpus(folder), folder / "out/text", words=True)
    total = score(folder / "reference", written, words=True).total
    assert f"[ {total.errors} / {total.length}," in kaldi("compute-wer", f"ark:{folder}/reference", f"ark:{written}")
