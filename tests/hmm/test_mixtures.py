import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import norm

from tractwise.hmm.mixtures import Mixtures
from tractwise.speakers.gaussians import Gaussians
from tractwise.speakers.statistics import Statistics
from tractwise.training.transforms import semi_tied


@given(st.integers(0, 10**6))
def test_scores_and_shares_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    state, weight = np.array([0, 0, 0, 1, 2, 2]), np.array([0.2, 0.3, 0.5, 1, 0.9, 0.1])
    mean, variance, x = rng.normal(size=(6, 3)), rng.uniform(0.5, 2, (6, 3)), rng.normal(size=(300, 3))
    mixtures = Mixtures(Gaussians(mean, variance), weight, state)
    densities = norm.logpdf(x[:, None], mean, np.sqrt(variance)).sum(2) + np.log(weight)
    expected = np.transpose([logsumexp(densities[:, state == s], 1) for s in range(3)])
    assert mixtures.scores(x) == pytest.approx(expected, abs=2e-3)
    assert mixtures.scores(x, np.array([0, 2])) == pytest.approx(expected[:, [0, 2]], abs=2e-3)
    frame, gaussian, share = mixtures.posteriors(x, np.arange(300), np.zeros(300, int), np.ones(300))
    assert share == pytest.approx(np.exp(densities - expected[:, :1])[frame, gaussian], abs=0.015)


def test_growth_and_em_recover_known_components():
    rng = np.random.default_rng(0)
    x = np.vstack([rng.normal(-3, 1, (3000, 1)), rng.normal(3, 0.5, (1000, 1))])
    frame, state = np.arange(len(x)), np.zeros(len(x), int)
    single = mixtures = Mixtures.single(Statistics.of(x, state, 1))
    for _ in range(40):
        statistics = mixtures.statistics(x, frame, state, np.ones(len(x)))
        mixtures = mixtures.updated(statistics, 0).grown(statistics.count, 2)
    order = mixtures.gaussians.mean[:, 0].argsort()
    assert mixtures.weight[order] == pytest.approx([0.75, 0.25], abs=0.01)
    assert mixtures.gaussians.mean[order, 0] == pytest.approx([-3, 3], abs=0.1)
    assert mixtures.gaussians.variance[order, 0] == pytest.approx([1, 0.25], rel=0.1)
    assert mixtures.merged().gaussians.variance == pytest.approx(single.gaussians.variance, rel=0.01)


def test_the_semi_tied_matrix_undoes_a_shared_rotation():
    rng = np.random.default_rng(0)
    mixing = np.eye(4) + 0.3 * rng.normal(size=(4, 4))
    covariance = (mixing * rng.uniform(0.2, 3, (10, 1, 4))) @ mixing.T
    turn = semi_tied(np.ones(10), covariance, 200)
    assert turn @ covariance @ turn.T * (1 - np.eye(4)) == pytest.approx(0, abs=1e-3)
