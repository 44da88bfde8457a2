import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import norm

from tractwise.speakers.distances import bhattacharyya, controlled, euclidean
from tractwise.speakers.gaussians import Gaussians
from tractwise.speakers.statistics import Statistics

ROWS, COLUMNS = np.array([2, 0]), np.array([0, 1, 2, 3])


def test_euclidean():
    points = np.random.default_rng(0).normal(size=(4, 2))
    assert euclidean(points)(ROWS, COLUMNS) == pytest.approx(cdist(points[ROWS], points))


def test_bhattacharyya_is_minus_the_log_of_the_overlap():
    rng = np.random.default_rng(0)
    mean, variance, x = rng.normal(size=(4, 3, 5)), rng.uniform(0.2, 3, (4, 3, 5)), np.linspace(-15, 15, 601)
    density = norm.pdf(x, mean[..., None], np.sqrt(variance)[..., None])
    overlap = np.trapezoid(np.sqrt(density[ROWS, None] * density), x)
    table = bhattacharyya(Gaussians(mean, variance))(ROWS, COLUMNS)
    assert table == pytest.approx(-np.log(overlap).sum(3).mean(2), abs=1e-5)
    assert table[0, 2] == table[1, 0] == 0


def test_controlled_variance_never_narrows_and_an_unvisited_unit_stays_pooled():
    x = np.array([[-3.0], [3], [-3], [3], [10], [10.2], [0], [4]])
    own = Statistics.of(x, np.array([0, 0, 0, 0, 2, 2, 3, 3]), 4)[np.arange(4).reshape(2, 2)]
    models = controlled(own, own.total(), prior=1e-6)
    assert models.mean[..., 0] == pytest.approx(np.array([[0, 2], [10.1, 2]]), abs=0.01)
    assert models.variance[..., 0] == pytest.approx(np.array([[x[:6].var(), 4]] * 2), rel=0.01)
