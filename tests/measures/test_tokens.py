from dataclasses import replace
from pathlib import Path

import pytest

from tractwise.corpus.flags import Flag, FlaggedSpan, format_flags
from tractwise.corpus.records import Corpus, Interval, Source, Utterance
from tractwise.measures.vowels import vowel_tokens

PRONUNCIATIONS = {"the": "DH AH0", "a": "AH0", "banana": "B AH0 N AE1 N AH0", "big": "B IH1 G"}


def spoken(text, start=0.0, speaker="ann"):
    """An utterance in which every phone lasts a tenth of a second."""
    words, phones, time = [], [], start
    for word in text.split():
        word_start = time
        for label in PRONUNCIATIONS[word.lower().strip(",.")].split():
            phones.append(Interval(time, time + 0.1, label))
            time += 0.1
        words.append(Interval(word_start, time, word))
    return Utterance(text, "talk", speaker, Path("talk.wav"), words=tuple(words), phones=tuple(phones))


def ids(*utterances, vowels=None):
    return [token.id for token in vowel_tokens(Corpus(list(utterances)), vowels)]


def test_an_id_names_the_word_its_occurrence_and_the_phone():
    assert ids(spoken("The big,"), spoken("the", 5), spoken("the", 9, "bob")) == [
        "talk:ann:the.1.2",
        "talk:ann:big.1.2",
        "talk:ann:the.2.2",
        "talk:bob:the.1.2",
    ]


def test_ids_survive_moved_boundaries_other_words_and_a_choice_of_vowels():
    before = ids(spoken("the banana"))
    assert ids(spoken("a big banana.", 0.37))[2:] == before[1:]
    assert ids(spoken("the banana"), vowels="AE") == [before[2]]


def test_ids_without_words_are_unique():
    wordless = replace(spoken("the banana"), words=())
    assert len(set(ids(wordless, wordless))) == 8


def test_a_token_takes_the_flags_of_every_span_that_holds_its_middle():
    spans = FlaggedSpan(0, 0.36, Flag.GUESSED_PRONUNCIATION), FlaggedSpan(0.3, 0.54, Flag.TRANSCRIPT_MISMATCH)
    tokens = vowel_tokens(Corpus([replace(spoken("the banana"), flags=spans)]))
    assert [format_flags(token.flags) for token in tokens] == [
        "guessed pronunciation",
        "transcript mismatch; guessed pronunciation",
        "",
        "",
    ]


def test_neighbours_reach_into_the_speakers_touching_utterance_only():
    corpus = Corpus([spoken("a", 0.2), spoken("the"), spoken("a", 0.3, "bob"), spoken("a", 0.5)])
    assert [(token.previous, token.next) for token in vowel_tokens(corpus)] == [
        ("AH0", "sil"),
        ("DH", "AH0"),
        ("sil", "sil"),
        ("sil", "sil"),
    ]


@pytest.mark.parametrize(
    ("text", "flags", "is_overlapped"),
    [
        ("the big", (), False),
        ("the (laughs) big", (), False),
        ("the yellow big", (), True),
        ("yellow the big", (), False),
        ("the big", (FlaggedSpan(2, 2.3, Flag.TRANSCRIPT_MISMATCH),), True),
    ],
)
def test_a_gap_in_the_other_speakers_turn_is_speech_if_their_words_are_in_doubt(text, flags, is_overlapped):
    first, second = spoken("the", 0, "bob"), spoken("big", 2, "bob")
    rows = {"words": first.words + second.words, "phones": first.phones + second.phones}
    bob = replace(first, end=2.3, text=tuple(text.split()), source=Source.ALIGNED, flags=flags, **rows)
    anns_vowel = vowel_tokens(Corpus([spoken("a", 1), bob]))[0]
    assert (Flag.OVERLAPPED in anns_vowel.flags) == is_overlapped
