"""The sampler and the beam, against sums over every labelling."""

import itertools

import numpy as np
import pytest
from scipy.stats import multivariate_t

from tractwise.speakers.space import SpeakerSpace
from tractwise.tokens import few, sampling
from tractwise.tokens.kinds import FREEDOM, Kinds
from tractwise.tokens.sampling import FREEDOM as TOKEN_FREEDOM
from tractwise.tokens.sampling import SLACK, Sampler


def covariances(rng, *shape):
    root = rng.normal(size=(*shape, shape[-1] + 3))
    return root @ root.mT / root.shape[-1]


@pytest.mark.parametrize("places", [None, np.array([2.0, 1.0, 0.0])])
@pytest.mark.parametrize("seed", range(3))
def test_the_beam_sums_over_all_labellings(seed, places):
    rng = np.random.default_rng(seed)
    scale, share = np.array([0.8, 1.5]), np.array([0.3, 0.7])
    kinds = Kinds(rng.normal(size=(2, 6)), covariances(rng, 6), covariances(rng, 3, 2) / 2, scale, np.log(share))
    x, prior, expected = rng.normal(size=(3, 2)), rng.dirichlet(np.ones(3), 3), np.zeros((3, 3))
    x[1, 0] = np.nan
    seen = ~np.isnan(x.ravel())
    for labels, strays in itertools.product(*(itertools.product(range(n), repeat=3) for n in (3, 2))):
        index = (2 * np.array(labels)[:, None] + [0, 1]).ravel()
        covariance, weight = kinds.covariance[np.ix_(index, index)], prior[range(3), labels].prod()
        for j, (c, stray) in enumerate(zip(labels, strays, strict=True)):
            covariance[2 * j : 2 * j + 2, 2 * j : 2 * j + 2] += kinds.noise[c] * few._STRAY_VARIANCE**stray
            weight *= few._STRAY**stray
            if places is not None:
                weight *= max(places[c] - labels[:j].count(c), 0) + SLACK * places[c]
        expected[range(3), labels] += weight * sum(
            p * multivariate_t.pdf(x.ravel()[seen], mean[index][seen], s * covariance[seen][:, seen], FREEDOM)
            for mean, s, p in zip(kinds.mean, scale, share, strict=True)
        )
    found = few.sum_over_labellings(kinds, 1.0, x, np.log(prior), None, places)
    assert found == pytest.approx(expected / expected.sum(1, keepdims=True), abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_the_sampler_agrees_with_integration_over_the_speaker(seed, monkeypatch):
    kernel = sampling._gibbs
    monkeypatch.setattr(sampling, "_gibbs", lambda *given: kernel(*given[:-1], 5000))  # long chains
    rng = np.random.default_rng(seed)
    space = SpeakerSpace(rng.normal(size=(3, 2)), rng.normal(size=(3, 2, 1)), covariances(rng, 3, 2))
    x, prior, z = rng.normal(size=(4, 2)), rng.dirichlet(np.ones(3), 4), np.linspace(-5, 5, 201)
    away = x[:, None] - space.means(z[:, None])[:, None]
    density = [multivariate_t.pdf(away[:, :, c], shape=space.variance[c], df=TOKEN_FREEDOM) for c in range(3)]
    joint = prior * np.stack(density, -1)
    weight = np.exp(-(z**2) / 2) * joint.sum(2).prod(1)
    weight /= weight.sum()
    sampler = Sampler(space, habit=0.0)
    draws = sampler.draw(x, np.log(prior))
    assert draws.probabilities == pytest.approx(np.tensordot(weight, joint / joint.sum(2)[..., None], 1), abs=0.03)
    assert sampler.speaker(draws)[0][0] == pytest.approx(weight @ z, abs=0.1)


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
    assert whole.draw(x, prior).probabilities == pytest.approx(part.draw(x[:, 1:], prior).probabilities, abs=1e-5)
