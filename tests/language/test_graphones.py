import random
from itertools import product

import numpy as np
import pytest

from tractwise.language.english.letter_to_sound import MODEL_FILE, guess
from tractwise.language.graphone_training import count_ngrams, train_graphones
from tractwise.language.graphones import EDGE, GraphoneModel


def kneser_ney(sequences, order, discounts, context, symbol):
    """Chen & Goodman's recursion, straight from the text."""
    padded = [(EDGE, *sequence, EDGE) for sequence in sequences]

    def count(gram):
        places = [(s, n) for s in padded for n in range(len(s)) if s[n : n + len(gram)] == gram and n + len(gram) > 1]
        if len(gram) == order or (len(gram) > 1 and gram[0] == EDGE):
            return len(places)
        return len({s[n - 1] for s, n in places})

    probability = 1 / 4
    for length in range(min(order, len(context) + 1)):
        history = context[len(context) - length :]
        counts = np.array([count((*history, following)) for following in range(4)])
        if counts.any():
            taken = discounts[length + 1][np.minimum(counts, 3)]
            probability = (counts[symbol] - taken[symbol] + taken.sum() * probability) / counts.sum()
    return probability


def test_the_tree_gives_kneser_neys_probabilities():
    generator = random.Random(0)
    sequences = [generator.choices([1, 2, 3], [5, 2, 1], k=generator.randint(1, 6)) for _ in range(30)]
    ngrams = count_ngrams(sequences, 4)
    for history in product([1, 2, 3], repeat=4):
        contexts = ngrams.start()
        for length, symbol in enumerate(history):
            probabilities, following = ngrams.step(contexts, np.arange(4))
            expected = kneser_ney(sequences, 4, ngrams.discounts, (EDGE, *history[:length]), symbol)
            assert probabilities[0, symbol] == pytest.approx(expected, rel=1e-4)
            assert probabilities.sum() == pytest.approx(1, rel=1e-4)
            contexts = following[:, symbol]


def test_the_rules_of_an_invented_spelling_are_learned(tmp_path):
    """c is soft before i, x is two phones, sh is one, and the last vowel has the stress."""
    onsets = {"c": "K", "x": "K S", "sh": "SH", "s": "S", "t": "T", "m": "M"}
    entries = []
    for syllables in product(product(onsets, "aiu"), repeat=3):
        phones = []
        for place, (onset, vowel) in enumerate(syllables):
            phones += ["CH"] if onset + vowel == "ci" else onsets[onset].split()
            phones.append(vowel.upper() + ("1" if place == 2 else "0"))
        entries.append(("".join(map("".join, syllables)), tuple(phones)))
    random.Random(0).shuffle(entries)
    train_graphones(entries[:1500]).save(tmp_path / "model.npz")
    model = GraphoneModel.load(tmp_path / "model.npz")
    assert [model.guess(word)[0].phones for word, _ in entries[-50:]] == [phones for _, phones in entries[-50:]]


@pytest.mark.parametrize(
    ("word", "phones"),
    [("blick", "B L IH1 K"), ("snope", "S N OW1 P"), ("phlimming", "F L IH1 M IH0 NG"), ("glorbation", "EY1 SH AH0 N")],
)
def test_the_bundled_model_reads_invented_words_as_english(word, phones):
    assert " ".join(guess(word)[0]).endswith(phones) and len(guess(word)) <= 3


def test_the_bundled_model_is_small_and_reads_latin_letters_only():
    assert MODEL_FILE.stat().st_size < 3e6
    assert guess("blïck") == guess("blick") and guess("блик") == guess("b2") == ()
