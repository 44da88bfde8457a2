import pickle

import numpy as np
import pytest
import soundfile
import soxr
from scipy.optimize import minimize

import tractwise
from tractwise.hmm.hmnet import SPEECH
from tractwise.scorers.adaptation import Adaptation, AdaptationStatistics, estimate_fmllr
from tractwise.scorers.speaker import Speaker
from tractwise.speakers.space import SpeakerSpace


def evidence_of(x, state, states):
    return AdaptationStatistics.of(x, np.arange(len(x)), state, np.ones(len(x)), states)


def test_the_closed_form_transform_is_the_numerical_optimum():
    rng = np.random.default_rng(0)
    means, variance, state = 2 * rng.normal(size=(20, 3)), np.array([0.5, 1, 2]), rng.integers(SPEECH, 20, 400)
    x = (means[state] + rng.normal(size=(400, 3))) @ (np.eye(3) + 0.3 * rng.normal(size=(3, 3))) + 1

    def cost(flat):
        a, b = flat.reshape(3, 4)[:, :3], flat[3::4]
        return ((x @ a.T + b - means[state]) ** 2 / variance).sum(1).mean() / 2 - np.linalg.slogdet(a)[1]

    best = minimize(cost, np.eye(3, 4).ravel()).x.reshape(3, 4)
    assert estimate_fmllr(evidence_of(x, state, 20), means, variance, 0) == pytest.approx(best, abs=1e-3)
    assert estimate_fmllr(evidence_of(x, state, 20), means, variance, 1e9) == pytest.approx(np.eye(3, 4), abs=1e-3)


def test_the_posterior_finds_a_known_speaker_whether_heard_at_once_or_in_parts():
    rng = np.random.default_rng(1)
    space = SpeakerSpace(3 * rng.normal(size=(30, 4)), 0.5 * rng.normal(size=(30, 4, 2)), np.ones((30, 4)))
    z, state = np.array([1.0, -0.5]), rng.integers(SPEECH, 30, 3000)
    x = space.means(z)[state] + rng.normal(size=(3000, 4))
    whole, statistics, doubts = Adaptation.estimate(evidence_of(x, state, 30), space), None, []
    for rows in np.split(np.arange(3000), 3):
        statistics = evidence_of(x[rows], state[rows], 30).plus(statistics)
        parts = Adaptation.estimate(statistics, space)
        doubts.append(np.trace(parts.posterior_covariance))
    assert whole.z == pytest.approx(z, abs=0.06)
    assert parts.z == pytest.approx(whole.z, abs=1e-4)
    assert parts.fmllr == pytest.approx(np.eye(4, 5), abs=0.05)
    assert doubts[0] > doubts[1] > doubts[2]


@pytest.mark.parametrize("factor", [0.9, 1.12])
def test_the_warp_follows_a_known_change_of_frequency(examples, factor):
    model, warps = tractwise.load(), []
    for scale in (1, factor):
        speaker = Speaker()
        for path in sorted((examples / "woman").glob("*.flac")):
            samples, rate = soundfile.read(path)
            model.recognize(soxr.resample(samples, rate * scale, rate), rate, speaker=speaker)
            speaker = pickle.loads(pickle.dumps(speaker))
        warps.append(speaker.warp)
    assert warps[1] / warps[0] == pytest.approx(factor, abs=0.04)
