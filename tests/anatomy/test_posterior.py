import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag

from tractwise.anatomy import posterior, templates


@given(st.integers(0, 1000))
def test_the_posterior_is_that_of_one_large_regression(seed):
    random, speakers, count, parameters = np.random.default_rng(seed), 3, 8, 2
    slopes, cells = random.normal(size=(count, parameters)), random.normal(size=(speakers, count))
    weights = random.uniform(0, 5, cells.shape) * (random.random(cells.shape) > 0.3)
    own, shared = random.uniform(0.1, 1, parameters), random.uniform(0.1, 1, parameters + count)
    design = np.hstack([slopes, np.eye(count)])
    found = posterior._solve(cells, weights, design, own, shared)
    x = np.hstack([block_diag(*[slopes] * speakers), np.tile(design, (speakers, 1))])
    covariance = np.linalg.inv(x.T * weights.ravel() @ x + np.diag(1 / np.r_[np.tile(own, speakers), shared]))
    assert np.r_[found.theta.ravel(), found.shared] == pytest.approx(covariance @ x.T @ (weights * cells).ravel())
    assert found.shared_covariance == pytest.approx(covariance[-len(shared) :, -len(shared) :])


def test_the_slopes_of_the_lengths_are_their_derivatives():
    mean = np.random.default_rng(0).normal(0, 0.2, (1, 9))
    cm, slopes = posterior.tube_lengths(mean)
    assert pytest.approx(slopes[0], abs=1e-4) == (posterior.tube_lengths(mean + 1e-6 * np.eye(9))[0] - cm).T / 1e-6


@pytest.mark.parametrize(
    ("label", "symbols"),
    [("AY1", "aɪ"), ("iː", "i"), ("ã", "a"), ("FLEECE", "i"), ("{", "æ"), ("ɜ˞", "ɝ"), ("hod", ""), ("", "")],
)
def test_labels_find_their_templates(label, symbols):
    assert templates.qualities(templates.ipa_by_label([label])[label]) == symbols
