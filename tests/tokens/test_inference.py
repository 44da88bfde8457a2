"""The sampler and the beam, against sums over every labelling."""

import itertools

import numpy as np
import pytest
from scipy.stats import multivariate_t
from scipy.stats import t as student_t

from tractwise.speakers.space import SpeakerSpace
from tractwise.tokens.arrays import SpeakerTokens
from tractwise.tokens.beam_search import OUTLIER_ODDS, OUTLIER_VARIANCE, sum_over_labellings
from tractwise.tokens.gibbs import OVERFLOW_ODDS, TOKEN_DEGREES_OF_FREEDOM, Schedule
from tractwise.tokens.sampler import Sampler
from tractwise.tokens.speaker_types import SPEAKER_DEGREES_OF_FREEDOM, SpeakerTypes

LONG = Schedule(chains=24, burn_in=6, draws=2000)


def covariances(rng, *shape):
    root = rng.normal(size=(*shape, shape[-1] + 3))
    return root @ root.mT / root.shape[-1]


@pytest.mark.parametrize("places", [None, np.array([2.0, 1.0, 0.0])])
@pytest.mark.parametrize("seed", range(3))
def test_the_beam_sums_over_all_labellings(seed, places):
    rng = np.random.default_rng(seed)
    scale, share = np.array([0.8, 1.5]), np.array([0.3, 0.7])
    types = SpeakerTypes(rng.normal(size=(2, 6)), covariances(rng, 6), covariances(rng, 3, 2) / 2, scale, np.log(share))
    x, prior, expected = rng.normal(size=(3, 2)), rng.dirichlet(np.ones(3), 3), np.zeros((3, 3))
    x[1, 0] = np.nan
    seen = ~np.isnan(x.ravel())
    for labels, outliers in itertools.product(*(itertools.product(range(n), repeat=3) for n in (3, 2))):
        index = (2 * np.array(labels)[:, None] + [0, 1]).ravel()
        covariance, weight = types.covariance[np.ix_(index, index)], prior[range(3), labels].prod()
        for j, (c, outlier) in enumerate(zip(labels, outliers, strict=True)):
            covariance[2 * j : 2 * j + 2, 2 * j : 2 * j + 2] += types.noise[c] * OUTLIER_VARIANCE**outlier
            weight *= OUTLIER_ODDS**outlier
            if places is not None:
                weight *= max(places[c] - labels[:j].count(c), 0) + OVERFLOW_ODDS * places[c]
        expected[range(3), labels] += weight * sum(
            p
            * multivariate_t.pdf(
                x.ravel()[seen], mean[index][seen], s * covariance[seen][:, seen], SPEAKER_DEGREES_OF_FREEDOM
            )
            for mean, s, p in zip(types.mean, scale, share, strict=True)
        )
    found = sum_over_labellings(types, SpeakerTokens(x, np.log(prior), word_list=places), acoustic_scale=1.0)
    assert found == pytest.approx(expected / expected.sum(1, keepdims=True), abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_the_sampler_agrees_with_integration_over_the_speaker(seed):
    rng = np.random.default_rng(seed)
    space = SpeakerSpace(rng.normal(size=(3, 2)), rng.normal(size=(3, 2, 1)), covariances(rng, 3, 2))
    x, prior, z = rng.normal(size=(4, 2)), rng.dirichlet(np.ones(3), 4), np.linspace(-5, 5, 201)
    away = x[:, None] - space.means(z[:, None])[:, None]
    density = [
        multivariate_t.pdf(away[:, :, c], shape=space.variance[c], df=TOKEN_DEGREES_OF_FREEDOM) for c in range(3)
    ]
    joint = prior * np.stack(density, -1)
    weight = np.exp(-(z**2) / 2) * joint.sum(2).prod(1)
    weight /= weight.sum()
    sampler = Sampler(space, habit_share=0.0)
    draws = sampler.draw(SpeakerTokens(x, np.log(prior)), LONG)
    assert draws.probabilities == pytest.approx(np.tensordot(weight, joint / joint.sum(2)[..., None], 1), abs=0.03)
    assert sampler.speaker_posterior(draws)[0][0] == pytest.approx(weight @ z, abs=0.1)


def test_the_sampler_leaves_a_missing_feature_out():
    rng = np.random.default_rng(0)
    mean, variance, x, prior = (
        rng.normal(size=(4, 3)),
        covariances(rng, 4, 3),
        rng.normal(size=(5, 3)),
        np.zeros((5, 4)),
    )
    whole = Sampler(SpeakerSpace(mean, np.zeros((4, 3, 0)), variance), 0.0)
    part = Sampler(SpeakerSpace(mean[:, 1:], np.zeros((4, 2, 0)), variance[:, 1:, 1:]), 0.0)
    x[:, 0] = np.nan
    expected = part.draw(SpeakerTokens(x[:, 1:], prior)).probabilities
    assert whole.draw(SpeakerTokens(x, prior)).probabilities == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("word_list", [None, np.array([3.0, 1.0])])
def test_the_sampler_agrees_with_simulation_of_habits_and_a_word_list(word_list):
    """In one dimension, with the speaker and their habits drawn from the prior, every labelling can be weighed."""
    rng = np.random.default_rng(0)
    habit_share = 0.6
    mean, loading = np.array([-1.0, 1.0]), np.array([0.5, 0.8])
    x = np.array([-0.4, -0.2, 0.3, 2.0])
    speakers = mean + loading * rng.normal(size=(40_000, 1)) + rng.normal(0, habit_share**0.5, (40_000, 2))
    density = student_t.pdf(x[:, None, None], TOKEN_DEGREES_OF_FREEDOM, speakers.T, (1 - habit_share) ** 0.5)
    expected = np.zeros((4, 2))
    for labels in itertools.product(range(2), repeat=4):
        weight = density[range(4), labels].prod(0).mean()
        for j, c in enumerate(labels if word_list is not None else ()):
            weight *= max(word_list[c] - labels[:j].count(c), 0) + OVERFLOW_ODDS * word_list[c]
        expected[range(4), labels] += weight

    sampler = Sampler(SpeakerSpace(mean[:, None], loading[:, None, None], np.ones((2, 1, 1))), habit_share)
    found = sampler.draw(SpeakerTokens(x[:, None], np.zeros((4, 2)), word_list=word_list), LONG).probabilities
    assert found == pytest.approx(expected / expected.sum(1, keepdims=True), abs=0.03)


def test_the_speakers_other_tokens_tell_the_sampler_which_class_a_token_is():
    """This speaker says the first class exactly as the average speaker says the second."""
    mean = np.array([[0.0, 0], [1, 0], [0, 2], [0, -2]])
    loading = np.tile([[1.0], [0]], (4, 1, 1))
    sampler = Sampler(SpeakerSpace(mean, loading, np.tile(0.2**2 * np.eye(2), (4, 1, 1))), habit_share=0.1)
    label = np.arange(60) % 4
    x = mean[label] + [1, 0] + np.random.default_rng(0).normal(0, 0.15, (60, 2))
    tokens = SpeakerTokens(x, np.zeros((60, 4)))
    draws = sampler.draw(tokens)
    assert (draws.probabilities.argmax(1) == label).all()
    assert sampler.speaker_posterior(draws)[0] == pytest.approx([1], abs=0.1)
    assert (sampler.without_speaker.draw(tokens).probabilities[label == 0].argmax(1) == 1).all()
