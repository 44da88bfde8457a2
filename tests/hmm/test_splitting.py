from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from tractwise.hmm import splitting
from tractwise.hmm.hmnet import LENGTH, SPEECH, HMnet
from tractwise.hmm.mixtures import Mixtures
from tractwise.hmm.splitting import Limits, TriphoneStatistics, Visits

NET = HMnet.monophones(set("abcd"))
LIMITS = Limits(np.full(2, 1e-6), fewest_frames=1)


def speech(seed, mean_of, states=(SPEECH,), visits=120):
    """Frames, and their visits, when a frame's mean is `mean_of(state, left, right, share of the visit gone)`."""
    rng, frames, table = np.random.default_rng(seed), [], []
    for _ in range(visits):
        key, length = (rng.choice(states), *rng.integers(2, 6, 2)), 2 * rng.integers(2, 5)
        table.append((len(frames), len(frames) + length, *key))
        frames += [mean_of(*key, t / length) + rng.normal(size=2) for t in range(length)]
    return np.array(frames), Visits(*np.transpose(table))


def log_likelihood(x):
    return norm.logpdf(x, x.mean(0), x.std(0)).sum()


@given(st.integers(0, 10**6), st.sampled_from(["left", "right"]))
def test_the_contextual_gain_is_the_best_of_all_partitions(seed, factor):
    effects = 2 * np.random.default_rng(seed).normal(size=6)
    x, visits = speech(seed, lambda state, left, right, _: effects[left if factor == "left" else right])
    context = np.repeat(np.column_stack([visits.left, visits.right]), visits.stop - visits.start, 0)
    sides = [np.array([0, 0, *side], bool)[context[:, c]] for side in product([0, 1], repeat=4) for c in (0, 1)]
    best = max(log_likelihood(x[s]) + log_likelihood(x[~s]) for s in sides if 0 < s.sum() < len(s))
    split = splitting.best_split(NET, SPEECH, TriphoneStatistics.of(x, visits, None), LIMITS)
    assert split.gain == pytest.approx(best - log_likelihood(x))
    assert split.factor == factor


def test_the_temporal_gain_is_that_of_the_true_halves():
    x, visits = speech(0, lambda *key: 40.0 * (key[3] >= 0.5))
    count = len(visits.state)
    late = x[:, 0] > 20
    rough = TriphoneStatistics.of(x, visits, None).halves_by_state(len(NET))
    data = TriphoneStatistics.of(x, visits, Mixtures.single(rough).gaussians)

    def durations(frames):
        return (frames - count) * np.log1p(-count / frames) + count * np.log(count / frames)

    gain = log_likelihood(x[late]) + log_likelihood(x[~late]) - log_likelihood(x)
    data = TriphoneStatistics.of(x, visits, Mixtures.single(data.halves_by_state(len(NET)), 1e-9).gaussians)
    split = splitting.best_split(NET, SPEECH, data, LIMITS)
    assert split.factor == "time"
    assert split.gain == pytest.approx(gain + 2 * durations(len(x) / 2) - durations(len(x)), rel=1e-3)


@given(st.integers(0, 10**6))
def test_every_triphone_keeps_one_whole_chain(seed):
    effects = np.random.default_rng(seed).normal(size=(len(NET), 6, 6, 2))
    x, visits = speech(seed, lambda s, a, b, t: effects[s, a, b] + 6 * t * (s % 2), range(SPEECH, SPEECH + 6), 200)
    net, statistics, _ = splitting.grow(
        NET, TriphoneStatistics.of(x, visits, None), 40, LIMITS._replace(fewest_frames=10)
    )
    assert len(net) == 40 and statistics.count.sum() == pytest.approx(len(x))
    for triphone in product(range(6), repeat=3):
        chain = net.chain(*triphone)
        assert 3 <= len(chain) <= 4
        assert [0, *net.end[chain]] == [*net.begin[chain], LENGTH]
