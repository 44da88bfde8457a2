import numpy as np
import pytest

from tractwise.speakers.space import SpeakerSpace
from tractwise.speakers.statistics import Statistics


def simulate(full, speakers=150, units=4, each=10):
    rng = np.random.default_rng(0)
    mean, loading = 3 * rng.normal(size=(units, 3)), rng.normal(size=(3, 2)) + 0.4 * rng.normal(size=(units, 3, 2))
    z = rng.normal(size=(speakers, 2))
    z = (z - z.mean(0)) @ np.linalg.inv(np.linalg.cholesky(np.cov(z.T))).T
    cell = np.repeat(np.arange(speakers * units), each)
    x = (mean + np.einsum("udk,sk->sud", loading, z)).reshape(-1, 3)[cell] + 0.5 * rng.normal(size=(len(cell), 3))
    return (
        Statistics.of(x, cell, speakers * units, full=full)[np.arange(speakers * units).reshape(-1, units)],
        mean,
        loading,
    )


def between(loading):
    rows = loading.reshape(-1, loading.shape[2])
    return rows @ rows.T


@pytest.mark.parametrize("full", [False, True])
def test_fit_recovers_the_model_that_made_the_data(full):
    statistics, mean, loading = simulate(full)
    space = SpeakerSpace.fit(statistics, 2)
    np.testing.assert_allclose(space.mean, mean, atol=0.05)
    np.testing.assert_allclose(between(space.loading), between(loading), atol=0.15)
    np.testing.assert_allclose(space.variance - 0.25 * (np.eye(3) if full else 1), 0, atol=0.03)


def test_posterior_equals_conditioning_the_joint_gaussian():
    space = SpeakerSpace.fit(simulate(True)[0], 2)
    units, x = [0, 2, 2], np.random.default_rng(1).normal(size=(3, 3))
    w = np.vstack(space.loading[units])
    joint = w @ w.T
    for i, u in enumerate(units):
        joint[3 * i : 3 * i + 3, 3 * i : 3 * i + 3] += space.variance[u]
    seen = Statistics.of(x, np.array(units), 4)
    z, covariance = space.posterior(seen.count, seen.sum)
    np.testing.assert_allclose(z, w.T @ np.linalg.solve(joint, (x - space.mean[units]).ravel()))
    np.testing.assert_allclose(covariance, np.eye(2) - w.T @ np.linalg.solve(joint, w), atol=1e-10)


def test_strong_shrinkage_gives_every_unit_one_loading():
    loading = SpeakerSpace.fit(simulate(False)[0], 2, shrinkage=1e9).loading
    np.testing.assert_allclose(loading - loading[0], 0, atol=1e-4)


@pytest.mark.parametrize("speakers", [1, 2, 5])
def test_few_speakers_and_an_unseen_unit_give_a_finite_model(speakers):
    space = SpeakerSpace.fit(simulate(True)[0][:speakers] * np.array([1.0, 1, 1, 0]), 30)
    assert space.directions < speakers
    assert np.isfinite(space.gaussians(np.zeros(space.directions), np.eye(space.directions)).coefficients).all()
