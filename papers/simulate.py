"""Write a corpus in TIMIT's layout and formats whose speakers are tubes of known lengths.

The effects that both papers claim are planted in it, so their scripts must find them there.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from scipy.signal import lfilter

from tractwise.anatomy import tube, two_vowels

RATE = 16000
# Each vowel's place on the way from the tube's /a/ to its /i/, and the factor on the area of its lips.
VOWELS = {"iy": (1, 1), "ih": (0.7, 1), "ey": (0.8, 0.4), "eh": (0.5, 1), "ae": (0.3, 1.4), "aa": (0, 1)}
VOWELS |= {"ah": (0.25, 0.3), "ao": (0, 0.25), "ux": (0.6, 0.1), "ax": (0.4, 0.4)}
NOISES = {"s": 5200, "sh": 3000, "hv": 1200, "d": 4000}  # the centre of each in Hz, for the reference speaker
ONSETS = [["s"], ["sh"], ["hv"], ["dcl", "d"], ["q"]]
FORMANTS = 6


def simulate(folder: Path, speakers: tuple[int, int], sentences: int = 8, spread: float = 1.0) -> pd.DataFrame:
    """Write `TRAIN` and `TEST`, with this many speakers, and return their true stretch factors.

    Every other speaker is a woman. With a `spread` of 0, all have the same tract and pitch.
    """
    random, count = np.random.default_rng(0), sum(speakers)
    man = np.arange(count) % 2 == 0
    size = np.where(man, 0.09, -0.09) + random.uniform(-0.09, 0.09, count)
    factors = np.exp(spread * (size[:, None] + random.uniform(-0.05, 0.05, (count, 2))))
    hz = {vowel: _formants(*shape, factors) for vowel, shape in VOWELS.items()}
    names = [f"{'FM'[int(m)]}S{chr(65 + n // 260)}{chr(65 + n // 10 % 26)}{n % 10}" for n, m in enumerate(man)]
    for n, name in enumerate(names):
        own = folder / ("TRAIN" if n < speakers[0] else "TEST") / f"DR{n % 8 + 1}" / name
        own.mkdir(parents=True, exist_ok=True)
        voice = {vowel: table[n] for vowel, table in hz.items()}, factors[n].mean()
        _write(own / "SA1", {"she": ["sh", "iy"], "had": ["hv", "ae", "dcl", "d"]}, *voice, random)
        for k in range(sentences):
            syllables = [[*ONSETS[random.integers(len(ONSETS))], vowel] for vowel in random.permutation(list(VOWELS))]
            words = {"".join(phones): phones for phones in syllables}
            _write(own / f"{'SX' if k % 8 < 5 else 'SI'}{n * sentences + k + 3}", words, *voice, random)
    return pd.DataFrame({"speaker": names, "oral": factors[:, 0], "pharyngeal": factors[:, 1]})


def _formants(place: float, lips: float, factors: np.ndarray) -> np.ndarray:
    along = np.linspace(0, 1, round(np.interp(place, [0, 1], [len(areas) for areas in two_vowels.AREAS])))
    a, i = (np.interp(along, np.linspace(0, 1, len(areas)), areas) for areas in two_vowels.AREAS)
    areas = ((1 - place) * a + place * i) * np.where(along > 0.92, lips, 1)
    lengths = tube.stretched(np.full(len(areas), two_vowels.SECTION_CM), two_vowels.PHARYNGEAL_SECTIONS, factors)
    return tube.formants(areas, lengths, FORMANTS).real


def _sound(phone: str, hz: dict[str, np.ndarray], stretch: float, random: np.random.Generator) -> np.ndarray:
    if phone in VOWELS:
        cycles = np.arange(random.integers(1500, 2400)) * random.uniform(110, 150) / stretch / RATE
        signal = lfilter([1], [1, -0.9], np.diff(cycles // 1, prepend=-1))
        centres = hz[phone] * np.exp(random.normal(0, 0.04, FORMANTS))  # no two tokens are alike
        poles, level = [(centre, 60 + 0.04 * centre) for centre in centres if centre < 7500], 0.05
    elif phone in NOISES:
        signal = random.normal(size=random.integers(700, 1400))
        poles, level = [(NOISES[phone] / stretch * np.exp(random.normal(0, 0.08)), 900)], 0.015
    else:
        return np.zeros(2400 if phone == "h#" else 800)
    for centre, width in poles:
        radius = np.exp(-np.pi * width / RATE)
        signal = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * centre / RATE), radius**2], signal)
    return (signal - signal.mean()) * level / signal.std()


def _write(
    path: Path, words: dict[str, list[str]], hz: dict[str, np.ndarray], stretch: float, random: np.random.Generator
) -> None:
    phones = ["h#", *(phone for word in words.values() for phone in word), "h#"]
    sounds = [_sound(phone, hz, stretch, random) for phone in phones]
    edges = np.cumsum([0, *map(len, sounds)])
    samples = np.concatenate(sounds) + random.normal(0, 3e-4, edges[-1])
    soundfile.write(path.with_suffix(".WAV"), samples, RATE, "PCM_16", format="NIST")
    word_edges = edges[np.cumsum([1, *map(len, words.values())])]
    for suffix, times, labels in (".PHN", edges, phones), (".WRD", word_edges, list(words)):
        lines = (f"{times[k]} {times[k + 1]} {label}\n" for k, label in enumerate(labels))
        path.with_suffix(suffix).write_text("".join(lines))
    path.with_suffix(".TXT").write_text(f"0 {edges[-1]} {' '.join(words).capitalize()}.\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder for TRAIN, TEST and truth.csv")
    parser.add_argument("--spread", type=float, default=1.0, help="how much the speakers differ (0: not at all)")
    given = parser.parse_args()
    simulate(given.output, (40, 20), 10, given.spread).to_csv(given.output / "truth.csv", index=False)
