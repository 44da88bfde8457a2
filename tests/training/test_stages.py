"""What the Gaussian stages do to the frames that they train on, and what they say about it."""

import logging
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

import tractwise
from tractwise.acoustics.spectra import log_mel
from tractwise.hmm.hmnet import SPEECH
from tractwise.hmm.mixtures import Mixtures
from tractwise.labelling.decoding import best_path
from tractwise.scorers.features import Features
from tractwise.speakers.gaussians import Gaussians
from tractwise.speakers.projection import Projection
from tractwise.speakers.space import SpeakerSpace
from tractwise.speakers.statistics import Statistics
from tractwise.training import adaptive_training
from tractwise.training.batches import Batch, make_batches
from tractwise.training.diagnostics import Update
from tractwise.training.realignment import store_alignment, stored_features


@pytest.fixture(scope="module")
def model(examples):
    return tractwise.train(examples)


@pytest.fixture
def batches(model, examples, tmp_path):
    utterances = tractwise.read_corpus(examples).utterances
    scripts = model.script_writer.scripts(utterances)
    return make_batches(utterances, scripts, "mel", tmp_path)[0]


def test_stored_boundaries_lie_on_steeper_changes_than_the_searchs_own(model, batches):
    def steps_at_boundaries(sound, states):
        boundaries = np.flatnonzero(np.diff(model.net.centre[states]))
        return np.linalg.norm(np.diff(log_mel(sound.analysis), axis=0), axis=1)[boundaries].tolist()

    stored, searched = [], []
    for batch in batches:
        store_alignment(model.scorer, batch)
        sounds = batch.sounds()
        searches = [script.search(model.net, model.settings) for script in batch.scripts]
        inputs = model.scorer.adapt(tractwise.Speaker(), sounds, searches)
        for sound, states, search, own in zip(sounds, batch.by_utterance("state"), searches, inputs, strict=True):
            stored += steps_at_boundaries(sound, states)
            searched += steps_at_boundaries(sound, search.graph.state[best_path(model.scorer, own, search).node])
    assert np.mean(stored) > 1.04 * np.mean(searched)


def test_adaptive_mixtures_are_narrower_than_the_speech_with_its_speakers_left_in(model, batches):
    mixtures = adaptive_training.train_adaptively(model.scorer, batches, 1, final=True).mixtures
    x = np.vstack([stored_features(model.scorer, batch) for batch in batches])
    raw = Statistics.of(x, np.concatenate([batch.load("state") for batch in batches]), len(model.net))[SPEECH:]
    adaptive = np.average(mixtures.gaussians.variance[SPEECH:].mean(1), weights=raw.count)
    assert adaptive < 0.9 * np.average(raw.variance.mean(1), weights=raw.count)


def test_normalisation_takes_out_a_planted_z_and_a_planted_transform(model, tmp_path):
    rng, states, frames = np.random.default_rng(0), len(model.net), 30_000
    space = SpeakerSpace(3 * rng.normal(size=(states, 4)), rng.normal(size=(states, 4, 1)), np.ones((states, 4)))
    state = rng.integers(SPEECH, states, 2 * frames)
    z = np.repeat([1.5, -1.5], frames)[:, None]
    x = space.mean[state] + z * space.loading[state, :, 0] + rng.normal(size=(2 * frames, 4))
    x[frames:] = x[frames:] @ (np.eye(4) + 0.2 * rng.normal(size=(4, 4))) + 1
    batch = Batch(tmp_path, [], [], np.array([0, 1]), np.array([0, frames, 2 * frames]))
    batch.save("cepstra", x.astype(np.float32))
    batch.save("state", state)
    identity = Features("mel", np.array([0]), Projection(np.zeros(4), np.eye(4), np.zeros(0)))
    adaptive_training._store_normalised_frames(replace(model.scorer, features=identity), space, batch)
    residual = batch.load("features") - space.mean[batch.load("feature_state")]
    assert np.mean(residual**2) == pytest.approx(1 + (0.3 * 1.5) ** 2, abs=0.15)  # 30% of W z is left in on purpose


def test_an_update_reports_its_true_gain_and_the_variance_that_it_floored():
    rng = np.random.default_rng(0)
    state = np.repeat([0, 1], 500)
    x = rng.normal(2, 3, (1000, 2))
    x[state == 1, 0] = 5
    statistics = Statistics.of(x, state, 3)
    before = Mixtures.of_gaussians(Gaussians(np.zeros((3, 2)), np.ones((3, 2))))
    after = before.updated(statistics, prior_frames=0)
    fitted = after.gaussians[state]
    expected = norm.logpdf(x, fitted.mean, np.sqrt(fitted.variance)).sum(1).mean()
    update = Update.of(before, after, statistics)
    assert update.log_likelihood == pytest.approx(expected, abs=1e-3)
    assert update.gain == pytest.approx(expected - norm.logpdf(x).sum(1).mean(), abs=1e-3)
    assert (update.frames, update.floored_variances, update.unvisited_gaussians) == (1000, 1, 1)


def test_each_stage_logs_its_gain(examples, caplog):
    with caplog.at_level(logging.INFO, "tractwise"):
        tractwise.train(examples / "man")
    gains = dict(re.findall(r"^([^,:\n]+).*gain (-?[\d.]+).* variances floored$", "\n".join(caplog.messages), re.M))
    assert {"Flat start", "State tying", "Speaker-adaptive mixtures", "Pooled mixtures"} <= gains.keys()
    assert float(gains["Flat start"]) > 1
