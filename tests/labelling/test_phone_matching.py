import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tractwise.labelling.phone_matching import AWAY, match, unsaid


@given(st.integers(0, 10**6))
def test_matching_recovers_after_omitted_and_added_passages(seed):
    rng = np.random.default_rng(seed)
    said = rng.integers(30, size=5000)
    heard = np.where(rng.random(5000) < 0.35, rng.integers(30, size=5000), said)
    omitted, added = rng.integers(100, 2800, 2)
    truth = np.concatenate(
        [np.arange(800), np.arange(800 + omitted, 4000), np.full(added, AWAY), np.arange(4000, 5000)]
    )
    place = match(np.where(truth == AWAY, rng.integers(30, size=len(truth)), said[truth]), heard)
    assert (abs(place - truth) <= 3).mean() > 0.98


def test_nothing_heard_matches_nothing():
    assert match(np.arange(3), np.arange(0)).tolist() == [AWAY] * 3


def test_only_text_with_too_little_speech_counts_as_unsaid():
    place = np.concatenate([np.arange(10), [AWAY] * 30, np.arange(40, 50), [AWAY] * 30, np.arange(52, 60)])
    assert np.flatnonzero(unsaid(place, 60)).tolist() == list(range(50, 80))
