import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from tractwise.speakers.projection import lda, pca
from tractwise.speakers.statistics import Statistics

rng = np.random.default_rng(0)
UNIT = rng.integers(4, size=600)
X = (rng.normal(size=(600, 6)) + rng.normal(size=(4, 6))[UNIT]) @ rng.normal(size=(6, 6))


def test_lda_matches_scikit_learn_and_ignores_a_constant_column():
    x = np.column_stack([X, np.ones(len(X))])
    ours, peer = lda(Statistics.of(x, UNIT, 4, full=True), 3), LinearDiscriminantAnalysis(solver="eigen").fit(X, UNIT)
    np.testing.assert_allclose(abs(ours(x)), abs(peer.transform(X - X.mean(0))), atol=1e-6)
    np.testing.assert_allclose(ours.share, peer.explained_variance_ratio_)


def test_pca_matches_scikit_learn():
    ours, peer = pca(Statistics.of(X, UNIT, 4, full=True), 3), PCA(3).fit(X)
    np.testing.assert_allclose(ours(X), peer.transform(X), atol=1e-8)
    np.testing.assert_allclose(ours.share, peer.explained_variance_ratio_)
