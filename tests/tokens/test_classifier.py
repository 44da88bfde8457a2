import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from tractwise import SpeakerClassifier, TractwiseError
from tractwise.tokens.classifier import METHODS


@pytest.fixture(scope="module")
def space(vowels):
    return SpeakerClassifier().fit(*vowels(30)[:2])


@pytest.mark.parametrize("method", ["space", "p3", "p4"])
def test_scikit_learns_estimator_checks(method):
    check_estimator(SpeakerClassifier(method), on_skip=None)


def test_pipeline_and_grid_search_find_that_the_speaker_helps(vowels):
    X, y, _ = vowels(12)
    scale = make_column_transformer((StandardScaler(), ["f1", "f2"]), remainder="passthrough")
    scale.set_params(verbose_feature_names_out=False).set_output(transform="pandas")
    grid = {"speakerclassifier__method": ["pooled", "space"]}
    search = GridSearchCV(make_pipeline(scale, SpeakerClassifier()), grid, cv=GroupKFold(3))
    assert search.fit(X, y, groups=X["speaker"]).best_params_ == {"speakerclassifier__method": "space"}


def test_unshrunk_groups_are_the_thesiss_gaussians(vowels):
    X, y, scale = vowels(10)
    x, big = X[["f1", "f2"]], scale > 0
    ours = SpeakerClassifier("p1", groups="big", covariance="diagonal", shrinkage=0).fit(X.assign(big=big), y)
    peers = [GaussianNB(var_smoothing=0).fit(x[rows], y[rows]) for rows in (big, ~big)]
    joint = np.tensordot([big.mean(), 1 - big.mean()], [np.exp(peer.predict_joint_log_proba(x)) for peer in peers], 1)
    assert ours.predict_proba(X) == pytest.approx(joint / joint.sum(1, keepdims=True), abs=1e-3)


def test_pooling_uses_the_features_that_a_row_has(vowels):
    X, y, _ = vowels(10)
    ours, x = SpeakerClassifier("pooled", shrinkage=0).fit(X, y), X[["f1", "f2"]].to_numpy()
    for test, kept in ((X, [0, 1]), (X.assign(f1=np.nan), [1])):
        classes = [x[y == c][:, kept] for c in ours.classes_]
        joint = np.array([multivariate_normal.pdf(x[:, kept], c.mean(0), np.cov(c.T, ddof=0)) for c in classes]).T
        assert ours.predict_proba(test) == pytest.approx(joint / joint.sum(1, keepdims=True), abs=1e-3)


def test_shrunk_groups_do_not_collapse(vowels):
    train, test = vowels(12, 2)[:2], vowels(60, 2, seed=1)[:2]
    pooled = SpeakerClassifier("pooled").fit(*train).score(*test)
    assert SpeakerClassifier("p3", groups=12).fit(*train).score(*test) > pooled


@pytest.mark.parametrize("repeats", [2, 10])
def test_space_nears_knowing_the_speaker_and_is_calibrated(space, vowels, known_speaker, repeats):
    X, y, scale = vowels(100 // repeats, repeats, seed=1)
    p, alone = space.predict_proba(X), space.predict_proba(X.assign(speaker=None))
    right, right_alone = (np.mean(space.classes_[q.argmax(1)] == y) for q in (p, alone))
    assert right > np.mean(known_speaker(X, scale) == y) - 0.015 > right_alone + 0.03
    assert (p.max(1).mean(), alone.max(1).mean()) == pytest.approx((right, right_alone), abs=0.05)


def test_the_posterior_and_the_normalised_features_recover_the_scale(space, vowels):
    X, _, scale = vowels(20, seed=1)
    assert (space.transform(X) - X[["f1", "f2"]].to_numpy() + scale[:, None]).std() < 0.03
    many, one = space.posterior(X), space.posterior(X.groupby("speaker").head(1))
    assert many.speakers == list(X["speaker"].unique())
    assert abs(np.corrcoef(many.mean.T, scale[::24])[-1, :-1]).max() > 0.95
    assert (np.linalg.det(many.covariance) < np.linalg.det(one.covariance)).all()


def test_groups_normalise_features_too(vowels):
    X, y, scale = vowels(30)
    moved = SpeakerClassifier("p4").fit_transform(X, y) - X[["f1", "f2"]].to_numpy()
    assert (moved + scale[:, None]).std() < scale.std() / 2


def test_neither_row_order_nor_other_speakers_matter(space, vowels):
    X = pd.concat([vowels(2, seed=1)[0], vowels(2, 10, seed=2)[0]], ignore_index=True)
    some = X[X["speaker"] != "s1-0"].sample(frac=1, random_state=0)
    assert space.predict_proba(some) == pytest.approx(space.predict_proba(X)[some.index], abs=1e-5)


@pytest.mark.parametrize("projection", [None, "pca"])
@pytest.mark.parametrize("method", METHODS)
def test_a_token_gets_the_same_result_in_any_order_and_company(method, projection):
    """On warped spectra of many classes, with ties, duplicates, gaps and tokens that have no speaker."""
    rng = np.random.default_rng(0)
    speaker, y = np.arange(600) // 60, rng.integers(9, size=600)
    x = rng.normal(0, 0.4, (9, 14))[y] + rng.normal(0, 0.3, (10, 14))[speaker] + rng.normal(size=(600, 14))
    x[:, :3] = x[:, :3].round()
    x[::50, 5] = np.nan
    X = pd.DataFrame(x).add_prefix("x")
    X = pd.concat([X, (0.9 * X).add_suffix("@0.900")], axis=1).assign(speaker=speaker)
    model = SpeakerClassifier(method, projection=projection, groups=2).fit(X, y)

    X = pd.concat([X[:150], X[:5], X[200:237].assign(speaker=None)], ignore_index=True)
    probabilities, normalised = model.predict_proba(X), model.transform(X)
    for some in X.sample(frac=1, random_state=0), X[X["speaker"] == 1][::-1], X[-1:], X[-8:-1]:
        np.testing.assert_array_equal(model.predict_proba(some), probabilities[some.index])
        np.testing.assert_allclose(model.transform(some), normalised[some.index], rtol=0, atol=1e-12)


def test_a_known_label_moves_the_speakers_other_tokens(space):
    X = pd.DataFrame({"speaker": "new", "f1": np.log([485, 490]), "f2": np.log([1900, 1890])})
    assert space.predict(X, ["ɪ", None]).tolist() == ["ɪ", "ɪ"]
    assert space.predict(X, ["ɛ", None]).tolist() == ["ɛ", "ɛ"]
    with pytest.raises(TractwiseError, match="'e' in the known labels"):
        space.predict(X, ["e", None])


@pytest.mark.parametrize("repeats", [1, 6])
def test_a_word_list_removes_errors(vowels, repeats):
    train, (X, y, _) = vowels(15)[:2], vowels(60 // repeats, repeats, seed=1)
    X, model = X.assign(f1=X["f1"] + np.random.default_rng(0).normal(0, 0.06, len(X))), SpeakerClassifier().fit(*train)
    errors = 1 - model.score(X, y)
    assert 1 - model.set_params(word_list="balanced").score(X, y) < 0.85 * errors
    assert set(model.set_params(word_list={"i": 1, "a": 2}).predict(X)) == {"i", "a"}


def test_rows_with_gaps_are_used_and_classified(vowels, known_speaker):
    (X, y, _), (test, truth, scale) = vowels(20), vowels(20, 5, seed=1)
    X.loc[::7, "f1"] = test.loc[::5, "f2"] = np.nan
    assert SpeakerClassifier().fit(X, y).score(test, truth) > np.mean(known_speaker(test, scale) == truth) - 0.04


def test_context_undoes_coarticulation(vowels):
    def spoken(seed):
        X, y, _ = vowels(15, seed=seed)
        nasal = np.random.default_rng(seed).random(len(X)) < 0.5
        return X.assign(f1=X["f1"] + 0.3 * nasal, next=np.where(nasal, "n", "t")), y

    (X, y), (test, truth) = spoken(0), spoken(1)
    told = SpeakerClassifier(context=["next"]).fit(X, y)
    assert told.score(test, truth) > SpeakerClassifier().fit(X.drop(columns="next"), y).score(test, truth) + 0.04
    assert told.score(test.assign(next="unseen"), truth) > 0.7


def test_spectra_are_unwarped_and_freed_of_their_channel():
    def spectra(seed):
        rng, peaks, bins = np.random.default_rng(seed), np.log([500, 600, 720, 860, 1500]), np.linspace(5.7, 7.8, 16)
        speaker, y = np.repeat(np.arange(12), 60), rng.integers(5, size=720)
        warp, channel = rng.permutation([0.83, 1, 1.2] * 4), rng.normal(0, 0.3, (12, 16))[speaker]
        columns, noise = {"speaker": speaker}, rng.normal(0, 0.15, (720, 16))
        for name, tried in {"": 1, "@0.830": 0.83, "@1.200": 1.2}.items():
            x = np.exp(-(((bins - (peaks[y] + np.log(warp[speaker] / tried))[:, None]) / 0.15) ** 2)) + channel + noise
            columns |= {f"x{d}{name}": x[:, d] for d in range(16)}
        return pd.DataFrame(columns), y, warp

    (X, y, _), (test, truth, warp) = spectra(0), spectra(1)
    model = SpeakerClassifier().fit(X, y)
    assert model.posterior(test).warp == pytest.approx(warp)
    assert model.score(test, truth) > 0.97 > 0.8 > SpeakerClassifier("pooled").fit(X, y).score(test, truth)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("method", "scorer"),
    [
        ("p3", MLPClassifier(8, solver="lbfgs", max_iter=60, random_state=0)),
        ("vote", LinearDiscriminantAnalysis()),
        ("space", LinearSVC()),
    ],
)
def test_any_scorer_gains_from_the_speaker(vowels, method, scorer):
    train, test = vowels(30)[:2], vowels(40, seed=1)[:2]
    pooled = SpeakerClassifier("pooled", scorer=scorer).fit(*train).score(*test)
    assert SpeakerClassifier(method, scorer=scorer, groups=2).fit(*train).score(*test) > pooled + 0.02


@given(st.sampled_from(METHODS), st.sampled_from([None, "lda", "pca"]), st.integers(0, 1000))
def test_almost_no_data_still_gives_probabilities(method, projection, seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(4, 30)
    x = rng.normal(size=(rows, 3))
    x[3:][rng.random((rows - 3, 3)) < 0.2] = np.nan
    X = pd.DataFrame(x).add_prefix("x").assign(constant=1.0, speaker=rng.integers(rng.integers(1, 9), size=rows))
    y = np.r_[0, 0, 1, rng.integers(5, size=rows - 3)]
    p = SpeakerClassifier(method, projection=projection).fit(X, y).predict_proba(X)
    assert p.min() >= 0
    assert p.sum(1) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    ("options", "extra", "message"),
    [
        ({"method": "p9"}, {}, "choose from space"),
        ({"speaker": "talker"}, {}, "'speaker' is not numeric"),
        ({}, {"f3": np.inf}, "'f3' holds infinity"),
        ({}, {"f3": np.nan}, "'f3' is missing from every"),
        ({"method": "p4", "groups": {"s0-0": "m"}}, {}, "'s0-1' needs exactly one group"),
        ({"word_list": {"e": 1}}, {}, "'e' in the word list"),
    ],
)
def test_mistakes_are_named(vowels, options, extra, message):
    X, y, _ = vowels(3)
    with pytest.raises(TractwiseError, match=message):
        SpeakerClassifier(**options).fit(X.assign(**extra), y)
