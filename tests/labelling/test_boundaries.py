import numpy as np
import pytest
import soundfile

import tractwise
from tractwise.hmm.hmnet import HMnet
from tractwise.labelling.boundaries import drawn_to_steps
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
    print(errors)
    assert np.abs(errors).mean() < 0.006
