from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import butter, lfilter, sosfilt

from tractwise.acoustics import speech_activity
from tractwise.acoustics.spectra import BANDS, RATE, STEP, band_powers
from tractwise.acoustics.speech_activity import speech_probability

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*/dog.flac"))
THRESHOLD = 0.1
TIMES = np.arange(4 * RATE) / RATE


def probability(samples):
    return speech_probability(band_powers(samples))


def loud_frames(samples):
    level = (samples[: len(samples) // STEP * STEP].reshape(-1, STEP) ** 2).mean(axis=1)
    return level > level.max() / 30


def noise(slope=0.0):
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=len(TIMES)))
    return np.fft.irfft(spectrum * np.maximum(np.arange(len(spectrum)), 80) ** (slope / 2))


def chords():
    """Four seconds of plucked major triads."""
    times = TIMES[: RATE // 2]
    bars = []
    for root in (220, 294, 330, 220, 247, 294, 196, 220):
        partials = [(root * ratio * n, 1 / n) for ratio in (1, 1.26, 1.5) for n in range(1, 7)]
        bars.append(np.exp(-4 * times) * sum(size * np.sin(2 * np.pi * hz * times) for hz, size in partials))
    return np.concatenate(bars)


OTHER_SOUNDS = {
    "digital silence": 0 * TIMES,
    "white noise": noise(),
    "pink noise": noise(-1),
    "brown noise": noise(-2),
    "hum": sum(np.sin(2 * np.pi * 50 * n * TIMES) / n for n in range(1, 8)),
    "tone": np.sin(2 * np.pi * 440 * TIMES),
    "beeps": np.sin(2 * np.pi * 1000 * TIMES) * (TIMES % 0.5 < 0.2),
    "clicks": noise() * np.exp(-300 * (TIMES % 0.23)),
    "chords": chords(),
}


@pytest.fixture(params=EXAMPLES, ids=lambda path: path.parent.name)
def sentence(request):
    return soundfile.read(request.param)[0]


@pytest.mark.parametrize("name", OTHER_SOUNDS)
def test_other_sounds_are_rejected(name):
    assert np.mean(probability(OTHER_SOUNDS[name]) < THRESHOLD) > 0.95


def test_speech_passes_clean_and_by_telephone(sentence):
    telephone = sosfilt(butter(8, [300, 3400], "bandpass", fs=RATE, output="sos"), sentence)
    for version in (sentence, telephone):
        assert probability(version)[loud_frames(sentence)].min() > THRESHOLD


@pytest.mark.parametrize("name", ["pink noise", "chords"])
def test_nearly_all_speech_passes_6_db_over_a_background(sentence, name):
    background = np.resize(OTHER_SOUNDS[name], len(sentence))
    mixture = sentence + 0.5 * background * sentence.std() / background.std()
    assert np.mean(probability(mixture)[loud_frames(sentence)] > THRESHOLD) > 0.97


@pytest.mark.parametrize("seconds", [0.2, 2])
@pytest.mark.parametrize(("pitch", "scale"), [(100, 1.0), (210, 1.17), (280, 1.3)])
@pytest.mark.parametrize("formants", [(730, 1100, 2450), (280, 2250, 3000), (310, 870, 2250), (500, 1500, 2500)])
def test_a_steady_synthetic_vowel_passes(formants, pitch, scale, seconds):
    vowel = np.diff(np.arange(seconds * RATE + 1) * pitch // RATE)
    for hz in formants:
        vowel = lfilter([1], [1, -1.96 * np.cos(2 * np.pi * hz * scale / RATE), 0.98**2], vowel)
    assert probability(vowel - vowel.mean()).min() > THRESHOLD


def test_speech_is_found_where_the_music_stops(sentence):
    sentence = sentence[STEP * np.argmax(loud_frames(sentence)) :]
    music = chords() * sentence.std() / chords().std()
    first = np.argmax(probability(np.concatenate([music, sentence])) > THRESHOLD)
    assert 3.7 <= first * STEP / RATE <= 4


def test_the_gain_does_not_matter(sentence):
    for gain in (1e-4, 3e4):
        np.testing.assert_allclose(probability(gain * sentence), probability(sentence), atol=1e-3)


def test_blocks_leave_no_trace(monkeypatch):
    sounds = [soundfile.read(path)[0] for path in EXAMPLES]
    powers = band_powers(np.concatenate([*sounds[:2], 0.1 * chords(), *sounds[2:]]))
    monkeypatch.setattr(speech_activity, "_BLOCK", 10**6)
    at_once = speech_probability(powers)
    monkeypatch.setattr(speech_activity, "_BLOCK", 80)
    np.testing.assert_allclose(speech_probability(powers), at_once, atol=1e-4)


@pytest.mark.parametrize("frames", [0, 1, 7, 8, 9, 20, 4096, 4097])
def test_every_frame_gets_a_probability_and_the_powers_are_left_alone(frames):
    powers = np.random.default_rng(frames).exponential(size=(frames, BANDS)).astype(np.float32)
    powers.flags.writeable = False
    result = speech_probability(powers)
    assert result.shape == (frames,)
    assert ((result >= 0) & (result <= 1)).all()
