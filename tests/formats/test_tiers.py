"""Which tiers are used, and what becomes of a recording that is only partly segmented."""

from dataclasses import replace

import pytest

from tractwise import TractwiseError, read_corpus
from tractwise.corpus.flags import Flag, FlaggedSpan
from tractwise.corpus.merging import with_given_boundaries
from tractwise.corpus.records import Interval, Source, Tier
from tractwise.formats.label_output import write_textgrids
from tractwise.formats.textgrid import format_textgrid, read_textgrid

TALK = [(0.5, 4.5, "well I went to the shop and I bought a loaf")]
WORDS = [(0.2, 0.4, "at"), (0.4, 0.7, "Zoq"), (0.7, 0.9, "it")]
PHONES = [(0.2, 0.3, "AE1"), (0.3, 0.4, "T"), (0.4, 0.7, "OW1"), (0.7, 0.8, "IH1"), (0.8, 0.9, "T")]


@pytest.fixture
def read(make):
    return lambda *tiers, **options: read_corpus(make({"a.wav": 5, "a.TextGrid": list(tiers)}), **options)


def problems(corpus):
    return [problem.problem for problem in corpus.problems]


def parts(corpus):
    return [(u.start, u.end, " ".join(u.text), " ".join(phone.label for phone in u.phones)) for u in corpus.utterances]


@pytest.mark.parametrize("name", ["Tobi", "Kan", "Mas", "Tone"])
def test_a_speaker_may_have_the_name_of_a_kind_of_tier(read, name):
    assert read(("Ann", [(0, 1, "hello")]), (name, TALK)).speaker_names() == ["Ann", name]
    tiers = [(f"{who} - {role}", row) for who in ("Ann", name) for role, row in (("words", WORDS), ("phones", PHONES))]
    assert read(*tiers).speaker_names() == ["Ann", name]
    corpus = read(("Ann", TALK), (name, [(1, 2, "L+H* L-L%")]))
    assert corpus.speaker_names() == ["a"] and repr(name) in corpus.problems[0].detail


def test_every_tier_with_text_is_used_or_listed(read):
    others = [("Ann's mood", [(0, 1, "calm")]), ("notes", [(0, 1, "door")]), ("pitch", [(1, 1, "H")], True)]
    corpus = read(("words", WORDS), ("phons", PHONES), ("blank", [(0, 1, "")]), *others)
    assert len(corpus.utterances[0].phones) == 5 and problems(corpus) == ["unused tier"]
    assert "text in \"Ann's mood\", 'notes', 'pitch' was not" in corpus.problems[0].detail


def test_maus_is_measured_from_its_phones(read):
    canonical = [(start, end, "{ t") for start, end, _ in WORDS]
    tiers = [("ORT-MAU", WORDS), ("KAN-MAU", canonical), ("KAS-MAU", canonical), ("MAU", PHONES), ("MAS", canonical)]
    assert parts(read(*tiers)) == [(0, None, "at Zoq it", "AE1 T OW1 IH1 T")]


@pytest.mark.parametrize("other", [[(1, 1.5, "mhm"), (3, 3.4, "well")], [(0.6, 4.4, "no you did not go there at all")]])
def test_a_speaker_may_say_everything_during_anothers_talk(read, other):
    assert read(("Ann", TALK), ("Bob", other)).speaker_names() == ["Ann", "Bob"]


@pytest.mark.parametrize(
    "other",
    [
        [(0.5, 4.5, "also ich ging in den Laden und kaufte ein Brot")],
        [(0, 5, "casual")],
        [(0.5 + n / 3, 0.8 + n / 3, word) for n, word in enumerate(TALK[0][2].split())],
    ],
    ids=["translation", "style", "words"],
)
def test_a_tier_that_comments_on_another_is_not_a_speaker(read, other):
    with pytest.raises(TractwiseError, match="cannot tell which tiers"):
        read(("x", TALK), ("y", other))


@pytest.mark.parametrize("start", [0.5, 60, -1])
def test_a_textgrid_that_kept_the_times_of_a_longer_sound_is_shifted(make, start):
    grid = f'"ooTextFile" "TextGrid" {start} {start + 5} <exists> 1 "IntervalTier" "phones" 0 0 1 '
    corpus = read_corpus(make({"a.wav": 5, "a.TextGrid": grid + f'{start + 1} {start + 1.2} "a"'}))
    assert corpus.utterances[0].phones == (Interval(1, 1.2, "a"),) and problems(corpus) == ["shifted times"]


def test_a_textgrid_of_a_part_of_its_sound_is_not_shifted(make):
    grid = '"ooTextFile" "TextGrid" 0.5 5 <exists> 1 "IntervalTier" "phones" 0.5 5 1 1 1.2 "a"'
    corpus = read_corpus(make({"a.wav": 5, "a.TextGrid": grid}))
    assert corpus.utterances[0].phones == (Interval(1, 1.2, "a"),) and not corpus.problems


def test_intervals_without_length_or_inside_others_are_kept_and_listed(make):
    grid = '"ooTextFile" "TextGrid" 0 5 <exists> 1 "IntervalTier" "text" 0 5 3 0 3 "one" 1 2 "two" 4 4 "three"'
    corpus = read_corpus(make({"a.wav": 5, "a.TextGrid": grid}))
    assert [u.text for u in corpus.utterances] == [("one",), ("two",), ("three",)]
    assert problems(corpus) == ["bad interval"] and "'two' at 1 s, 'three' at 4 s" in corpus.problems[0].detail


@pytest.mark.parametrize("name", ["utterances", "Ann"])
def test_turns_without_phones_are_left_to_be_aligned(read, name):
    turns = [(0.1, 1, "at Zoq it"), (2, 3, "not yet")]
    corpus = read((name, turns), ("words", WORDS), ("phones", PHONES))
    assert parts(corpus) == [(0, 2, "at Zoq it", "AE1 T OW1 IH1 T"), (2, 3, "not yet", "")] and not corpus.problems


def test_a_tier_of_vowels_is_not_meant_to_cover_the_words(read):
    assert parts(read(("words", WORDS), ("vowels", PHONES[:1]))) == [(0, None, "at Zoq it", "AE1")]


@pytest.mark.parametrize("middle", [[(0.4, 0.7, "spn")], []], ids=["placeholder", "nothing"])
def test_a_word_without_phones_is_left_to_be_aligned(read, middle):
    corpus = read(("words", WORDS), ("phones", PHONES[:2] + middle + PHONES[3:]))
    assert parts(corpus) == [(0, 0.4, "at", "AE1 T"), (0.4, 0.7, "Zoq", ""), (0.7, None, "it", "IH1 T")]


def test_the_users_phones_for_part_of_a_turn_are_kept_in_its_alignment(read):
    (turn,) = read(("text", [(0, 2, "at Zoquette it")]), ("phones", [(0.42, 0.72, "o")])).utterances
    assert not turn.phones and turn.text == ("at", "Zoquette", "it")
    words, phones = (tuple(Interval(*item, 0.5) for item in row) for row in (WORDS, PHONES))
    pieces = with_given_boundaries(replace(turn, words=words, phones=phones, source=Source.ALIGNED))
    assert [(u.source, u.text, [phone[:3] for phone in u.phones]) for u in pieces] == [
        ("aligned", ("at",), PHONES[:2]),
        ("given", ("Zoq", "it"), [(0.42, 0.72, "o")]),
        ("aligned", ("it",), [(0.72, 0.8, "IH1"), PHONES[4]]),
    ]
    assert [u.phone_text for u in with_given_boundaries(turn)] == [("o",)]


@pytest.fixture
def copy_back(make):
    """Write a result with these changes, put its TextGrid beside the audio with any new phones, and read that."""

    def copy_back(phones=PHONES, **changes):
        folder = make({"in/a.wav": 1})
        corpus = read_corpus(folder / "in")
        rows = {"words": tuple(Interval(*w) for w in WORDS), "phones": tuple(Interval(*p) for p in PHONES)}
        write_textgrids(replace(corpus, utterances=[replace(corpus.utterances[0], **rows, **changes)]), folder / "out")
        tiers = read_textgrid(folder / "out/a.TextGrid").tiers
        tiers[1] = Tier("phones", [Interval(*phone) for phone in phones])
        return read_corpus(make({"in/a.TextGrid": format_textgrid(tiers, 1)}) / "in")

    return copy_back


@pytest.mark.parametrize(
    ("vowel", "flagged"),
    [((0.2, 0.3, "AE1"), [0.2, 0.3]), ((0.2, 0.3, "EH1"), [0.3]), ((0.22, 0.3, "AE1"), [0.3])],
    ids=["untouched", "relabelled", "moved"],
)
def test_flags_stay_on_the_phones_that_nobody_corrected(copy_back, tmp_path, vowel, flagged):
    flags = (FlaggedSpan(0.2, 0.4, Flag.TRANSCRIPT_MISMATCH),)
    corpus = copy_back([vowel, *PHONES[1:]], flags=flags, source=Source.ALIGNED)
    assert [(span.start, span.flag) for span in corpus.utterances[0].flags] == [(t, flags[0].flag) for t in flagged]
    write_textgrids(corpus, tmp_path / "again")
    _, _, flag_tier = read_textgrid(tmp_path / "again/a.TextGrid").tiers
    assert [item.start for item in flag_tier.intervals if item.label] == flagged and not corpus.problems


def test_recognized_phones_stay_recognized(copy_back):
    (utterance,) = copy_back(source=Source.RECOGNIZED).utterances
    assert utterance.source is Source.RECOGNIZED and len(utterance.flags) == len(PHONES)


def test_an_uncorrected_guess_is_aligned_again(copy_back):
    corpus = copy_back(flags=(FlaggedSpan(0.4, 0.7, Flag.GUESSED_PRONUNCIATION),))
    assert parts(corpus)[1] == (0.4, 0.7, "Zoq", "")


def test_flags_stay_in_a_turn_of_which_most_words_were_not_heard(read):
    turn = [(0, 2, "at Zoq it and a great many words that nobody said")]
    flags = [(0.4, 0.7, "transcript mismatch (OW1)")]
    (utterance,) = read(("text", turn), ("words", WORDS), ("phones", PHONES), ("flags", flags)).utterances
    (kept,) = with_given_boundaries(utterance)
    assert len(kept.phones) == 5 and kept.flags == (FlaggedSpan(0.4, 0.7, Flag.TRANSCRIPT_MISMATCH),)
