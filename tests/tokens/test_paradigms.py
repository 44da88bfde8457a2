import itertools

import numpy as np
import pytest
from scipy.stats import norm

from tractwise.tokens.paradigms import PARADIGMS, best_labelling, group_probabilities, p1, p2, p3, p4, vote


def problem(seed):
    rng = np.random.default_rng(seed)
    tokens, groups, classes = rng.integers(1, 6), rng.integers(1, 5), rng.integers(2, 5)
    return rng.normal(0, rng.choice([0.3, 1, 4]), (tokens, groups, classes)), rng.dirichlet(np.ones(groups))


def exhaustive(scores, prior):
    """Every labelling, and π_i·Π_j a(j,i,C_j) for each of them and each group."""
    labellings = np.array(list(itertools.product(range(scores.shape[2]), repeat=len(scores))))
    return labellings, prior * np.exp(scores)[np.arange(len(scores)), :, labellings].prod(1)


def test_paradigms_2_3_and_4_equal_exhaustive_search():
    differ = 0
    for seed in range(300):
        scores, prior = problem(seed)
        labellings, joint = exhaustive(scores, prior)
        best = labellings[joint.sum(1).argmax()]
        assert (best_labelling(scores, prior) == best).all()
        assert (p2(scores, prior).argmax(1) == best).all()
        assert (p3(scores, prior).argmax(1) == labellings[joint.max(1).argmax()]).all()
        weights = joint.sum(0) / joint.sum()
        assert group_probabilities(scores, prior)[0] == pytest.approx(weights)
        mixed = np.einsum("i,jic->jc", weights, np.exp(scores))
        assert p4(scores, prior) == pytest.approx(mixed / mixed.sum(1, keepdims=True))
        differ += (best != labellings[joint.max(1).argmax()]).any()
    assert differ > 20  # the problems are hard enough to tell Paradigm 2 from 3


def test_paradigm_2_is_paradigm_1_for_lone_tokens():
    scores, prior = np.random.default_rng(0).normal(size=(50, 3, 4)), np.array([0.2, 0.3, 0.5])
    mixed = np.einsum("i,jic->jc", prior, np.exp(scores))
    assert p1(scores, prior) == pytest.approx(mixed / mixed.sum(1, keepdims=True))
    assert p2(scores, prior, np.arange(50)) == pytest.approx(p1(scores, prior))


def test_a_search_cut_short_says_so(caplog):
    scores = np.random.default_rng(0).normal(0, 0.05, (60, 8, 5))
    assert len(best_labelling(scores, np.ones(8) / 8, expansions=5)) == 60
    assert "may not be the best" in caplog.text


@pytest.mark.parametrize("name", PARADIGMS)
def test_speakers_are_labelled_apart(name):
    rng, paradigm = np.random.default_rng(1), PARADIGMS[name]
    scores, prior, speaker = rng.normal(size=(30, 3, 4)), np.array([0.2, 0.3, 0.5]), rng.integers(4, size=30)
    for s in range(4):
        assert paradigm(scores, prior, speaker)[speaker == s] == pytest.approx(paradigm(scores[speaker == s], prior))


def test_two_mild_votes_beat_a_strong_one():
    scores, prior = np.log([[[3, 1], [1, 2]], [[3, 1], [1, 2]], [[3, 1], [1, 900]]]), np.array([0.5, 0.5])
    assert vote(scores, prior).argmax(1).tolist() == [0, 0, 0]
    assert p3(scores, prior).argmax(1).tolist() == [1, 1, 1]


@pytest.mark.parametrize(("second", "expected"), [((0.8, 5), (97.24, 98.17)), ((1.6, 6), (94.80, 98.35))])
def test_the_toy_example_meets_its_expected_accuracies(second, expected):
    rng, means, shares = np.random.default_rng(0), np.array([(0, 4), second]), np.array([0.3, 0.7])
    sets = np.repeat(np.arange(1000), 200)
    label = rng.choice(2, len(sets), p=shares)
    x = rng.normal(means[sets % 2, label])
    scores = norm.logpdf(x[:, None, None], means) + np.log(shares)
    found = [100 * (paradigm(scores, np.array([0.5, 0.5]), sets).argmax(1) == label).mean() for paradigm in (p1, p3)]
    assert found == pytest.approx(expected, abs=0.15)
