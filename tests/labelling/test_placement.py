"""The doubting search, on posteriors made from a known sequence of words."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tractwise.labelling.coarse_scores import STEP_S
from tractwise.labelling.likeness import likeness
from tractwise.labelling.placement import place
from tractwise.labelling.script import ScriptWriter
from tractwise.labelling.verification import _mean_of_others
from tractwise.language.lexicon import Lexicon

PHONES = ("sil", "spn", "a", "i", "u", "p", "t", "k", "s", "m", "l")
WORDS = ["pata", "simu", "kuli", "tusa", "mika", "lapu", "sati", "kimi"]
WRITER = ScriptWriter(PHONES, Lexicon({word: [tuple(word)] for word in WORDS}))
SLOT = 24  # frames: a pause, then four phones


def posteriors_of(words):
    said = [phone for word in words for phone in ["sil"] * 4 + [phone for phone in word for _ in range(5)]]
    return np.where(np.array(said)[:, None] == np.array(PHONES), 0.99, 0.001)


@given(st.permutations(WORDS), st.lists(st.sampled_from([0, 1, 1, 2]), min_size=8, max_size=8))
def test_each_word_is_placed_once_where_it_was_said(words, times):
    said = [word for word, count in zip(words, times, strict=True) for _ in range(count)]
    if not said:
        return
    found = place(WRITER.of_words(words), posteriors_of(said), likeness(PHONES))
    assert [word.item for word in found.placed] == [n for n, count in enumerate(times) if count]
    assert all(said[int(word.start / STEP_S // SLOT)] == words[word.item] for word in found.placed)
    assert [aside.repeated for aside in found.asides] == [n for n, count in enumerate(times) if count == 2]


def test_a_word_said_in_place_of_another_is_put_back_with_no_support():
    found = place(WRITER.of_words(["pata", "simu", "kuli"]), posteriors_of(["pata", "ktpk", "kuli"]), likeness(PHONES))
    assert [round(word.posterior) for word in found.placed] == [1, 0, 1] and not found.asides


def test_an_omitted_passage_like_a_later_one_does_not_derail_two_minutes_of_words():
    rng = np.random.default_rng(0)
    later = rng.choice(WORDS[:4], 12).tolist()
    text = [*rng.choice(WORDS[4:], 40).tolist(), *later, *rng.choice(WORDS[4:], 190).tolist()]
    found = place(WRITER.of_words(text), posteriors_of(text[:10] + later + text[10:]), likeness(PHONES))
    slots = [int(word.start / STEP_S // SLOT) for word in found.placed]
    assert slots == [*range(10), *range(22, len(text) + 12)]


def test_near_vowels_are_neighbours_on_the_chart():
    labels = ("sil", "spn", "AA", "AO", "IY", "IH", "D")
    near = likeness(labels).near
    assert [[labels[n] for n in np.flatnonzero(row)] for row in near[2:]] == [
        *[["AA", "AO"]] * 2,
        *[["IY", "IH"]] * 2,
        ["D"],
    ]


@given(st.lists(st.integers(0, 2), min_size=1, max_size=20), st.integers(0, 99))
def test_a_words_context_is_its_neighbours_in_the_same_utterance(utterance, seed):
    utterance = np.sort(utterance)
    values = np.random.default_rng(seed).normal(size=len(utterance))
    for n, found in enumerate(_mean_of_others(values, utterance, -2, 3)):
        others = [values[k] for k in range(len(values)) if -2 <= k - n <= 3 and k != n and utterance[k] == utterance[n]]
        assert np.isclose(found, (sum(others) - 0.2) / (len(others) + 0.2))
