import pytest

from tractwise import TractwiseError, score

PHONES = [(0.1, 0.2, "K"), (0.2, 0.4, "AE1"), (0.4, 0.5, "T")]


def test_phone_error_ignores_pauses_and_stress_and_counts_what_is_missing(make):
    folder = make({"ref": "u1 sil K AE1 T\nu2 D AO1 G\nu3 AY1\n", "hyp": "u2 D AA G Z\nu1 k ae sp\n"})
    result = score(folder / "ref", folder / "hyp", folder / "out.csv")
    assert (result.unit, result.total, result.missing) == ("phone", (7, 1, 2, 1), ["u3"])
    assert str(result).startswith("phone error rate: 57.14% (4 of 7: 1 substituted, 2 deleted, 1 inserted)")
    assert (folder / "out.csv").read_text().splitlines()[3] == "u3,1,0,1,0,1.0"


def test_word_error_ignores_case_and_punctuation(make):
    folder = make({"c/a b.wav": 1, "c/a b.txt": "“Don’t go,” she said.", "out/text": '"a b" DON\'T GO HE SAID'})
    result = score(folder / "c", folder / "out")
    assert (result.unit, result.error_rate) == ("word", 0.25)


@pytest.mark.parametrize(("hypothesis", "length"), [("a cat and dog", 3), ("a K AE T AH N D D AO G", 9)])
def test_lone_marks_in_a_transcript_are_not_scored(make, hypothesis, length):
    folder = make({"c/a.wav": 1, "c/a.txt": "cat (( )) and (.) dog ???", "h": hypothesis})
    assert score(folder / "c", folder / "h").total == (length, 0, 0, 0)


def test_a_reference_of_words_gets_phones_and_one_without_a_transcript_is_not_scored(make, caplog):
    folder = make({"c/a.wav": 1, "c/a.txt": "cat", "c/b.wav": 1, "hyp": "a K AE D\nb D AO G"})
    assert score(folder / "c", folder / "hyp").total == (3, 1, 0, 0)
    assert "Not scored" in caplog.text


@pytest.mark.parametrize(
    "hypothesis",
    [
        {"h/a.TextGrid": [("phones", [(0.11, 0.23, "K"), (0.23, 0.4, "AE"), (0.4, 0.5, "T")])]},
        {"h/phones.ctm": "a 1 0 0.11 sil\na 1 0.11 0.12 K\na 1 0.23 0.17 AE\na 1 0.4 0.1 T\n"},
    ],
)
def test_boundary_error(make, hypothesis):
    folder = make({"r/a.TextGrid": [("phones", PHONES)]} | hypothesis)
    result = score(folder / "r", folder / "h")
    assert result.boundary_errors == pytest.approx([0.01, 0.03, 0, 0])
    assert (result.error_rate, result.within(0.01), result.mean_boundary_error) == (0, 0.75, pytest.approx(0.01))


def test_a_ctm_of_segments_counts_from_their_starts(make):
    corpus = {"c/r.wav": 3, "c/wav.scp": "r r.wav", "c/segments": "u r 2 3", "c/phones.ctm": "r 1 2.25 0.5 AA"}
    folder = make(corpus | {"h.ctm": "u 1 0.25 0.5 AA"})
    assert score(folder / "c", folder / "h.ctm").boundary_errors == [0, 0]


def test_plain_transcripts_are_a_reference(make):
    folder = make({"r/a.txt": "the cat", "c/a.txt": "the cat", "c/a.wav": 1, "h": "a the hat"})
    assert score(folder / "r", folder / "h").total == score(folder / "c/a.txt", folder / "h").total == (2, 1, 0, 0)


TIMIT = ["h#", "q", "ix", "tcl", "t", "ao", "pau", "bcl", "b", "h#"]  # folded: sil ih sil t aa sil sil b sil


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("r", {"r": "u " + " ".join(TIMIT)}),
        ("r", {"r/u.wav": 1, "r/u.PHN": "".join(f"{1600 * i} {1600 * i + 1600} {p}\n" for i, p in enumerate(TIMIT))}),
        ("r.ctm", {"r.ctm": "".join(f"u 1 {i / 10} 0.1 {phone}\n" for i, phone in enumerate(TIMIT))}),
    ],
)
def test_timit_scoring_counts_silence_as_a_class(make, name, files):
    folder = make(files | {"same": "u sil ih cl t aa epi vcl b sil", "bare": "u IH1 T AA1 P"})
    assert score(folder / name, folder / "same", timit=True).total == (9, 0, 0, 0)
    result = score(folder / name, folder / "bare", timit=True)
    assert (result.total, result.sclite_errors) == ((9, 1, 5, 0), 1)
    assert "with optional silences, as by sclite: 11.11%" in str(result)


def test_case_tells_sampa_phones_apart(make):
    folder = make({"sampa": "u s I S @", "lower": "u s i s @"})
    assert score(folder / "sampa", folder / "lower").total == (4, 2, 0, 0)


def test_sides_without_a_common_id_are_refused(make):
    folder = make({"r": "u1 a b", "h": "v1 a b"})
    with pytest.raises(TractwiseError, match="the reference has u1, and the hypothesis has v1"):
        score(folder / "r", folder / "h")
