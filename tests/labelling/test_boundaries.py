import numpy as np
import pytest
import soundfile

import tractwise
from tractwise.hmm.hmnet import HMnet
from tractwise.labelling import boundaries
from tractwise.labelling.boundaries import drawn_to_steps, expected_places
from tractwise.labelling.decoding import BestPath
from tractwise.scorers.manners import lenient_scores


def test_a_boundary_goes_to_a_step_nearby_but_leaves_each_phone_three_frames():
    loudness = np.repeat(np.array([[1, 0], [0, 1]], np.float32), 20, 0)
    assert drawn_to_steps(np.array([0, 17.6, 40]), loudness) == pytest.approx([0, 20, 40])
    assert drawn_to_steps(np.array([0, 8.3, 40]), loudness) == pytest.approx([0, 8.3, 40])
    assert drawn_to_steps(np.array([0, 18, 22, 40.0]), loudness)[1:3] == pytest.approx([18.5, 21.5])


def test_a_wrong_vowel_fits_better_than_a_stop():
    net = HMnet.monophones({"a", "i", "d"})
    scores = lenient_scores(net, np.where(net.centre == net.number["a"], 0, -50).astype(np.float32)[None])[0]
    assert scores[net.centre == net.number["i"]] == pytest.approx(np.log(0.1 * 3 / 6))
    assert scores[net.centre == net.number["d"]].max() < -49


def test_aligned_boundaries_are_drawn_to_an_abrupt_onset_and_offset(examples):
    """A stretch of a vowel is switched on and off between two frames. The model alone misses by more."""
    model = tractwise.load()
    samples, rate = soundfile.read(examples / "man" / "dog.flac")
    vowel = next(phone for phone in model.align(samples[:16000], rate, "The sad dog").phones if phone.label == "AE1")
    burst = samples[round((vowel.start + 0.02) * rate) : round((vowel.end - 0.02) * rate)]
    errors = []
    for before in range(4000, 4160, 40):
        sound = np.pad(burst, (before, 4000)) + np.random.default_rng(0).normal(0, 1e-4, before + len(burst) + 4000)
        [found] = model.align(sound, rate, phones="AE").phones
        errors += [found.start - before / rate, found.end - (before + len(burst)) / rate]
    assert np.abs(errors).mean() < 0.006


def test_a_boundary_is_the_mean_of_its_posterior():
    """The path changes state at frame 3, but frames 3 and 4 fit both states alike: 3, 4 and 5 are equally likely."""
    scores = np.array([[0, -30]] * 3 + [[0, 0]] * 2 + [[-30, 0]] * 3, np.float32)
    path = BestPath(np.repeat([0, 1], [3, 5]), scores, np.arange(2))
    assert expected_places(path, np.array([0, 3, 8]), np.array([1])) == pytest.approx([4])


def test_the_scores_alone_place_boundaries_between_frames(examples, monkeypatch):
    monkeypatch.setattr(boundaries, "drawn_to_steps", lambda places, loudness: places)
    samples, rate = soundfile.read(examples / "man" / "dog.flac")
    phones = tractwise.load().align(samples[:16000], rate, "The sad dog").phones
    frames = np.array([phone.start for phone in phones]) / 0.01
    assert np.abs(frames - frames.round()).mean() > 0.1  # an even spread gives 0.25, and whole frames give 0
