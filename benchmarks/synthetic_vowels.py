"""Vowels with known formants: glottal pulses through a cascade of moving resonators."""

import numba
import numpy as np
import soundfile
import soxr
from scipy.signal import lfilter

RATE, PAUSE = 48000, 0.05
# F1-F4 of a tube of 17 cm, and where F1 and F2 glide to. Round figures from no corpus.
VOWELS = {
    "IY": (290, 2250, 2950, 3550, 1.0, 1.0),
    "IH": (410, 1950, 2600, 3550, 1.08, 0.93),
    "EY": (470, 2000, 2650, 3500, 0.8, 1.1),
    "EH": (560, 1780, 2520, 3550, 1.0, 0.96),
    "AE": (690, 1650, 2450, 3500, 1.05, 0.92),
    "AA": (740, 1180, 2500, 3450, 1.0, 1.05),
    "AO": (590, 900, 2550, 3350, 1.0, 1.08),
    "OW": (480, 900, 2400, 3300, 0.85, 0.9),
    "UH": (450, 1100, 2350, 3300, 1.05, 1.12),
    "UW": (320, 920, 2250, 3300, 1.0, 1.0),
    "AH": (620, 1220, 2500, 3450, 1.0, 1.08),
    "ER": (470, 1350, 1700, 3250, 1.0, 1.0),
}
# A chain shift, fronted back vowels and three mergers: each label, and what is really said.
SHIFTED = {"AO": "AA", "IH": "EH", "EH": "AH", "AE": "EY", "UW": (330, 1700, 2250, 3300, 1.0, 0.9), "ER": "AH"}


@numba.njit
def resonate(signal, hz, radius):
    """Through a two-pole filter whose frequency moves, with unit gain at 0 Hz."""
    out = np.zeros(len(signal) + 2)
    for n in range(len(signal)):
        b, c = 2 * radius * np.cos(2 * np.pi * hz[n] / RATE), -(radius**2)
        out[n + 2] = (1 - b - c) * signal[n] + b * out[n + 1] + c * out[n]
    return out[2:]


def vowel(hz, f0, seconds, random, rate=16000, snr=45.0):
    """Samples of a vowel between two pauses. `hz` [2, 4] holds F1-F4 at its start and end."""
    count = int(seconds * RATE)
    wobble = np.interp(np.arange(count), np.linspace(0, count, 30), random.normal(0, 0.004, 30))
    phase = np.cumsum(f0 * (np.linspace(1.04, 0.96, count) + wobble) / RATE) % 1
    opened = phase / random.uniform(0.45, 0.75)
    flow = np.where(opened < 1, opened**2 - opened**3, 0)  # Klatt & Klatt's pulse
    tilt = np.exp(-2 * np.pi * random.uniform(1500, 6000) / RATE)
    signal = lfilter([1 - tilt], [1, -tilt], np.diff(flow, prepend=0))
    signal += 0.01 * signal.std() * random.normal(size=count) * (opened < 1)
    spacing = hz[:, 3].mean() / 3.45
    higher = np.arange(hz[:, 3].mean() + spacing, RATE / 2 - spacing / 3, spacing)
    widths = random.uniform(0.7, 1.5, 4 + len(higher))
    for n, (start, end) in reversed(list(enumerate([*hz.T, *zip(higher, higher, strict=True)]))):
        radius = np.exp(-np.pi * widths[n] * (50 + 0.02 * start + 6e-6 * start**2) / RATE)
        signal = resonate(signal, np.linspace(start, end, count), radius)
    signal *= np.minimum(1, np.minimum(np.arange(count), np.arange(count)[::-1]) / (0.01 * RATE))
    signal = soxr.resample(signal, RATE, rate)
    signal = np.pad(0.05 * signal / signal.std(), int(PAUSE * rate))
    return signal + random.normal(0, 0.05 * 10 ** (-snr / 20), len(signal))


def write_textgrid(path, start, end, label, duration):
    """A TextGrid that marks one vowel."""
    spans = [(0, start, ""), (start, end, label), (end, duration, "")]
    body = "".join(f'{a}\n{b}\n"{text}"\n' for a, b, text in spans)
    head = (
        f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n{duration}\n<exists>\n1\n"IntervalTier"\n"phones"\n'
    )
    path.write_text(f"{head}0\n{duration}\n3\n{body}", encoding="utf-8")


def write_speaker(folder, length_cm, f0, random, rate=16000, snr=45.0, shifted=False):
    """One file and TextGrid for each vowel. Returns a row for each with its true formants."""
    folder.mkdir(parents=True)
    rows = []
    for label in VOWELS:
        said = SHIFTED.get(label, label) if shifted else label
        *start, glide1, glide2 = VOWELS.get(said, said)
        start = np.array(start) * np.exp(random.normal(0, [0.05, 0.04, 0.025, 0.025])) * 17 / length_cm
        hz = np.sort([start, start * [glide1, glide2, 1, 1]])
        seconds = random.uniform(0.12, 0.3)
        soundfile.write(folder / f"{label}.wav", vowel(hz, f0, seconds, random, rate, snr), rate)
        write_textgrid(folder / f"{label}.TextGrid", PAUSE, PAUSE + seconds, label, seconds + 2 * PAUSE)
        truth = {f"f{n + 1}_{at}": np.interp(at, [0, 100], hz[:, n]) for at in (20, 50, 80) for n in range(3)}
        where = {"recording": f"{folder.name}/{label}", "path": folder / f"{label}.wav", "speaker": folder.name}
        rows.append(
            {
                **where,
                "vowel": label,
                "start_s": PAUSE,
                "end_s": PAUSE + seconds,
                "f0": f0,
                "length_cm": length_cm,
                **truth,
            }
        )
    return rows


# Each condition's speakers, as (tube length in cm, f0, options).
_USUAL = [(19, 80), (17, 120), (15, 200), (13, 250)]
CONDITIONS = {
    "f0 80-160 Hz": [(19, 80, {}), (17.5, 100, {}), (16, 130, {}), (14, 160, {})],
    "f0 200-280 Hz": [(17, 200, {}), (15, 220, {}), (14, 250, {}), (12.5, 280, {})],
    "f0 300-400 Hz": [(15, 300, {}), (13, 330, {}), (12, 360, {}), (11, 400, {})],
    "tracts of 10-11 cm": [(10, 150, {}), (10, 300, {}), (10.5, 260, {}), (11, 220, {})],
    "noise at 15 dB": [(*voice, {"snr": 15}) for voice in _USUAL],
    "8 kHz audio": [(*voice, {"rate": 8000}) for voice in _USUAL],
    "shifted and merged": [(*voice, {"shifted": True}) for voice in _USUAL],
}


def write_corpus(folder, seed):
    """Every condition in one corpus, so that the shifted speakers meet templates learned from the others."""
    random, rows = np.random.default_rng(seed), []
    for c, (condition, speakers) in enumerate(CONDITIONS.items()):
        for s, (length, f0, options) in enumerate(speakers):
            made = write_speaker(folder / f"s{c}{s}", length, f0, random, **options)
            rows += [{**row, "group": condition, "rate": options.get("rate", 16000)} for row in made]
    return rows
