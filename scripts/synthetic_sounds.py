"""Random voices, tunes and noises for train_speech_activity.py. Each function returns samples at RATE, at any level."""

import numpy as np
import scipy.fft
from numpy.random import Generator
from scipy.signal import lfilter

from tractwise.acoustics.spectra import RATE


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def wander(rng: Generator, size: int, per_second: float) -> np.ndarray:
    """A random curve of about unit spread, which turns `per_second` times a second."""
    knots = rng.normal(size=int(size / RATE * per_second) + 2)
    return np.interp(np.arange(size) * per_second / RATE, np.arange(len(knots)), knots)


def resonate(sound: np.ndarray, hz: float, bandwidth: float) -> np.ndarray:
    radius = np.exp(-np.pi * bandwidth / RATE)
    return lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hz / RATE), radius**2], sound)


def fade(sound: np.ndarray, attack: float, release: float) -> np.ndarray:
    """The sound with linear ramps of these many seconds at its ends."""
    times = np.arange(1, len(sound) + 1) / RATE
    return sound * np.minimum(1, times / attack) * np.minimum(1, times[::-1] / release)


def pulses(pitch: np.ndarray) -> np.ndarray:
    """One pulse a period, for a pitch in Hz [sample]. Each is shared between the two samples around its true time."""
    phase = np.cumsum(pitch / RATE)
    at = np.flatnonzero(np.diff(np.floor(phase)))
    early = (phase[at + 1] % 1) * RATE / pitch[at + 1]
    train = np.zeros(len(pitch))
    train[at], train[at + 1] = early, 1 - early
    return train


def glottal_source(rng: Generator, size: int, pitch: float) -> np.ndarray:
    """Pulses with a flat spectrum: steady as a synthesiser's, or with a speaker's drift, jitter and breath."""
    if rng.random() < 0.2:
        return np.diff(np.arange(size + 1) * pitch // RATE)
    drift = log_uniform(rng, 0.002, 0.1) * wander(rng, size, rng.uniform(0.5, 4))
    jitter = log_uniform(rng, 0.001, 0.02) * wander(rng, size, 60)
    source = pulses(pitch * np.exp(drift + jitter))
    return source + source.std() * log_uniform(rng, 0.01, 0.4) * rng.normal(size=size)


def voiceless_or_creaky_source(rng: Generator) -> np.ndarray:
    size = 8 * RATE
    if rng.random() < 0.6:
        return rng.normal(size=size)
    return pulses(rng.uniform(30, 70) * np.exp(rng.uniform(0.05, 0.3) * wander(rng, size, 30)))


def formant_voice(rng: Generator) -> np.ndarray:
    """Source-filter speech: one sustained vowel, or a string of short vowels and fricatives."""
    scale = rng.uniform(0.85, 1.4)  # on a man's formants
    pitch = rng.uniform(75, 190) * scale**2
    count = 1 if rng.random() < 0.6 else rng.integers(2, 16)
    tilt = rng.choice([0, 0.9, 0.97])
    widths = log_uniform(rng, 50, 200) * rng.uniform(0.8, 1.3, 5) * (1 + rng.uniform(0, 0.5) * np.arange(5))
    formant_count = rng.integers(3, 6)
    phones = []
    for _ in range(count):
        size = int(RATE * (rng.uniform(0.2, 3) if count == 1 else rng.uniform(0.06, 0.25)))
        if count > 1 and rng.random() < 0.35:
            sound = rng.normal(size=size)
            formants = rng.uniform(2200, 5200) + np.cumsum([0, *rng.uniform(500, 1100, 2)])
        else:
            sound = lfilter([1], [1, -tilt], glottal_source(rng, size, pitch))
            f1 = rng.uniform(250, 800)
            f2 = rng.uniform(f1 + 300, 2750 - 1.3 * f1)
            f3 = max(f2 + 350, rng.uniform(2100, 3000))
            formants = scale * np.array([f1, f2, f3, rng.uniform(3300, 3800), rng.uniform(4200, 4800)])
        for hz, width in zip(formants[:formant_count], widths, strict=False):
            sound = resonate(sound, hz, width)
        phones.append((sound - sound.mean()) / sound.std())
    voice = np.concatenate(phones)
    voice *= np.exp(log_uniform(rng, 0.01, 0.25) * wander(rng, len(voice), 3))
    return fade(voice, log_uniform(rng, 0.001, 0.08), log_uniform(rng, 0.001, 0.15))


def tune(rng: Generator) -> np.ndarray:
    """Notes or chords on one instrument, whose partials follow its pitch as a voice's formants do not."""
    partials = np.arange(1, rng.choice([2, 3, 4, 6, 9, 16, 30]))
    amplitudes = partials ** -rng.uniform(0.3, 2) * np.exp(rng.choice([0, 0.5]) * rng.normal(size=len(partials)))
    amplitudes[1::2] *= rng.choice([1, 1, 0.05])
    cycle = np.linspace(0, 2 * np.pi, 2048, endpoint=False)
    beat, tonic = log_uniform(rng, 0.1, 0.7), log_uniform(rng, 80, 900)
    vibrato = rng.choice([0, log_uniform(rng, 0.003, 0.03)])
    decay = rng.choice([0, log_uniform(rng, 1, 12)])
    attack, release = log_uniform(rng, 0.002, 0.1), log_uniform(rng, 0.002, 0.2)
    voices, held = rng.choice([1, 1, 2, 3, 4]), rng.choice([0.6, 1, 1, 1.5])
    samples, start = np.zeros(8 * RATE), 0
    while start < 4 * RATE:
        length = int(RATE * beat * rng.choice([1, 1, 2]))
        times = np.arange(int(length * held)) / RATE
        phase = times + vibrato * np.sin(35 * times) / 35  # 5.6 Hz
        for semitones in rng.integers(-5, 8) + np.array([0, 7, rng.integers(3, 5), -12])[:voices]:
            hz = tonic * 2 ** (semitones / 12)
            waveform = (amplitudes * (partials * hz < RATE / 2)) @ np.sin(np.outer(partials, cycle), dtype=np.float32)
            note = waveform[(hz * phase * len(cycle)).astype(int) % len(cycle)] * np.exp(-decay * times)
            samples[start : start + len(note)] += fade(note, attack, release)
        start += length
    return samples[:start]


def noise(rng: Generator) -> np.ndarray:
    """Noise of any colour: steady, swelling, throbbing or in bursts."""
    size = 4 * RATE
    hz = np.maximum(scipy.fft.rfftfreq(size, 1 / RATE), 20)
    colour = hz ** rng.uniform(-1.3, 0.5)
    if rng.random() < 0.25:
        colour /= 1 + (np.log(hz / log_uniform(rng, 100, 6000)) / log_uniform(rng, 0.05, 1)) ** 2
    sound = scipy.fft.irfft(colour * scipy.fft.rfft(rng.normal(size=size)))
    cycles = np.arange(size) / RATE * log_uniform(rng, 0.3, 12)
    envelopes = [1, 1, np.exp(0.6 * wander(rng, size, 2)), 1.1 + np.sin(2 * np.pi * cycles), cycles % 1 < 0.5]
    return sound * envelopes[rng.integers(len(envelopes))]


def hum(rng: Generator) -> np.ndarray:
    """The hum or buzz of the mains or a motor."""
    pitch = rng.choice([50, 60, 100, 120, log_uniform(rng, 25, 200)])
    phase = (2 * np.pi * pitch * np.arange(3 * RATE) / RATE).astype(np.float32)
    harmonics = np.arange(1, log_uniform(rng, 2, 40), rng.choice([1, 2]), dtype=np.float32)
    amplitudes = harmonics ** -rng.uniform(0, 2) * np.exp(rng.choice([0, 0.7]) * rng.normal(size=len(harmonics)))
    return amplitudes @ np.sin(np.outer(harmonics, phase))


def beeps(rng: Generator) -> np.ndarray:
    """One or two pure tones, or a square wave: steady, keyed on and off, swept or wailing."""
    times = np.arange(3 * RATE) / RATE
    bends = [0 * times, 0 * times, rng.uniform(-1, 1) * (times - 1.5), 0.3 * np.sin(log_uniform(rng, 2, 25) * times)]
    phase = 2 * np.pi * np.cumsum(log_uniform(rng, 100, 3500) * np.exp(bends[rng.integers(len(bends))])) / RATE
    sound = np.sin(phase) + rng.choice([0, 1]) * np.sin(rng.uniform(1.05, 2) * phase)
    if rng.random() < 0.2:
        sound = np.sign(sound)
    return sound * (times * log_uniform(rng, 0.5, 8) % 1 < rng.choice([0.2, 0.5, 0.7, 1]))


def clicks(rng: Generator) -> np.ndarray:
    """Ticks, knocks or typing: short bursts that ring, at regular or random times."""
    size = 4 * RATE
    gaps = np.exp(rng.choice([0, 0.7]) * rng.normal(size=100)) / log_uniform(rng, 1, 14)
    starts = (RATE * (np.cumsum(gaps) - gaps[0])).astype(int)
    starts = starts[starts < size]
    strikes = np.zeros(size)
    strikes[starts] = np.exp(0.5 * rng.normal(size=len(starts)))
    bursts = lfilter([1], [1, -np.exp(-1 / RATE / log_uniform(rng, 0.0005, 0.04))], strikes) * rng.normal(size=size)
    modes = [resonate(bursts, log_uniform(rng, 100, 7000), log_uniform(rng, 20, 2000)) for _ in range(3)]
    return sum(mode / mode.std() for mode in modes)
