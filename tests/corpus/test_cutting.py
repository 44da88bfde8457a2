from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tractwise.corpus.cutting import (
    LONGEST_S,
    cut_at_quiet_moments,
    cut_between_words,
    cut_to_length,
    split_aligned,
    with_boundaries,
    without_flagged,
)
from tractwise.corpus.flags import Flag, FlaggedSpan
from tractwise.corpus.records import Interval, Utterance

BARE = Utterance("a", "a", "ann", Path("a.wav"))


def spoken(pauses, start=0.0):
    """An utterance with a word of three phones, 0.6 s in all, after each pause."""
    words, phones, time = [], [], start
    for number, pause in enumerate(pauses):
        edges = (time + pause + np.array([0, 0.2, 0.4, 0.6])).tolist()
        words.append(Interval(edges[0], edges[-1], f"w{number}"))
        phones += [Interval(a, b, f"w{number}") for a, b in pairwise(edges)]
        time = edges[-1]
    return with_boundaries(Utterance("a", "a", "ann", Path("a.wav"), start, time), words, phones)


@given(st.integers(0, 10**6), st.sampled_from([0, 0.02, 0.3]))
def test_pieces_are_short_and_hold_every_word_once_with_its_own_phones(seed, pause_chance):
    rng = np.random.default_rng(seed)
    whole = spoken(rng.choice([0.2, 3], 300) * (rng.random(300) < pause_chance), start=7)
    pieces = cut_to_length(whole, whole.end - whole.start)
    assert sum((piece.text for piece in pieces), ()) == whole.text
    assert whole.start <= pieces[0].start and pieces[-1].end <= whole.end
    assert all(a.end <= b.start for a, b in pairwise(pieces))
    for piece in pieces:
        assert piece.phone_text == tuple(np.repeat(piece.text, 3))
        assert piece.start <= piece.phones[0].start < piece.phones[-1].end <= piece.end < piece.start + 32


def test_reading_never_cuts_running_speech_and_leaves_long_pauses_out():
    first, second = split_aligned(spoken([0] * 150 + [10] + [0] * 10))
    assert (len(first.words), first.end, second.start) == pytest.approx((150, 90.25, 99.75))


def test_speech_without_boundaries_is_cut_evenly():
    assert cut_to_length(BARE, 60) == [BARE]
    assert [(piece.start, piece.end) for piece in cut_to_length(BARE, 150)] == [(0, 50), (50, 100), (100, 150)]


def test_sound_is_cut_in_its_pauses_and_not_in_a_stops_closure():
    samples = np.random.default_rng(0).normal(size=60 * 16000)
    for middle, seconds in (10, 0.08), (20, 0.3), (41, 0.3):
        samples[round((middle - seconds / 2) * 16000) : round((middle + seconds / 2) * 16000)] = 0
    pieces = list(cut_at_quiet_moments(lambda start, end: samples[round(start * 16000) : round(end * 16000)], 60))
    assert [start for start, _ in pieces] == pytest.approx([0, 20, 41], abs=0.02)
    assert np.array_equal(np.concatenate([piece for _, piece in pieces]), samples)


@given(st.sets(st.integers(0, 35)), st.sets(st.integers(1, 11)))
def test_exactly_the_words_with_a_flagged_phone_are_cut_out_and_no_flagged_sound_is_left(phones, pauses):
    whole = spoken([0.3 * (word in pauses) for word in range(12)])
    spans = [whole.phones[i][:2] for i in phones] + [(whole.words[i - 1].end, whole.words[i].start) for i in pauses]
    flags = [FlaggedSpan(*span, Flag.TRANSCRIPT_MISMATCH) for span in spans] + [FlaggedSpan(0, 99, Flag.UNSURE_WORD)]
    pieces = without_flagged(replace(whole, flags=tuple(flags)), {Flag.TRANSCRIPT_MISMATCH})
    wrong = {whole.phones[i].label for i in phones}
    assert [word for piece in pieces for word in piece.text] == [word for word in whole.text if word not in wrong]
    for piece in pieces:
        assert piece.phone_text == tuple(np.repeat(piece.text, 3))
        assert all(end <= piece.start or start >= piece.end for start, end in spans)
        assert without_flagged(piece, {Flag.TRANSCRIPT_MISMATCH}) == [piece]


@given(st.lists(st.tuples(st.floats(0, 2.5), st.floats(0.1, 3), st.sampled_from("aaaaaaab")), max_size=60))
def test_pieces_between_words_hold_each_word_once_and_one_speaker(plan):
    words, now = [], 0.0
    for pause, length, speaker in plan:
        words.append(Interval(now + pause, now + pause + length, speaker))
        now += pause + length
    pieces = list(cut_between_words(words, now))
    assert [word for *_, own in pieces for word in words[own]] == words
    for start, end, own in pieces:
        assert len({word.label for word in words[own]}) == 1
        assert start - 0.01 <= words[own][0].start and words[own][-1].end <= end + 0.01
        assert end - start <= LONGEST_S
