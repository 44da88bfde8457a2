"""How far formants and tract lengths move when the same speech passes through a telephone channel.

    python benchmarks/telephone.py --data DATA [--corpora timit hillenbrand] [--channels ...]

Each corpus keeps its own boundaries, and every copy is stored at 16 kHz. A copy is compared with the original, token by
token, at the middle of each vowel. Only the copy's flags decide which tokens count.
"""

import argparse
import logging
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import soxr
from scipy import signal

import tractwise
from tractwise.corpus.records import Corpus, Interval, Utterance

RATE = 16000
BAND_HZ = (300, 3400)
Z_90 = 1.645


def steep(samples):
    """A linear-phase filter whose edges are about 100 Hz wide."""
    return signal.fftconvolve(samples, signal.firwin(511, BAND_HZ, pass_zero=False, fs=RATE), "same")


def gentle(samples):
    """A Butterworth filter that falls by 24 dB an octave at each edge."""
    return signal.sosfilt(signal.butter(4, BAND_HZ, "bandpass", fs=RATE, output="sos"), samples)


def medium(samples):
    """The gentle filter, forwards and backwards."""
    return signal.sosfiltfilt(signal.butter(4, BAND_HZ, "bandpass", fs=RATE, output="sos"), samples)


def mu_law(samples):
    """Quantise to eight bits, with µ = 255."""
    companded = np.sign(samples) * np.log1p(255 * np.abs(samples).clip(0, 1)) / np.log(256)
    quantised = np.round(127 * companded) / 127
    return np.sign(quantised) * np.expm1(np.abs(quantised) * np.log(256)) / 255


def mu_law_at_8_khz(samples):
    return soxr.resample(mu_law(soxr.resample(samples, RATE, 8000)), 8000, RATE)


CHANNELS = {
    "steep": [steep],
    "medium": [medium],
    "gentle": [gentle],
    "steep+mu8": [steep, mu_law_at_8_khz],
    "medium+mu8": [medium, mu_law_at_8_khz],
    "steep+mu16": [steep, mu_law],
    "gentle+mu16": [gentle, mu_law],
}


def timit(data):
    return tractwise.read_corpus(data / "timit")


def hillenbrand(data):
    """One word in each recording, with its hand-placed vowel edges."""
    labels = pd.read_csv(data / "vowels" / "hillenbrand_1995.csv").groupby("vowel").ipa.first()
    utterances = []
    for row in pd.read_csv(data / "hillenbrand" / "segments.csv").itertuples():
        vowel = Interval(row.start_s, row.end_s, labels[row.vowel])
        utterances.append(Utterance(row.file, row.file, row.speaker, data / "hillenbrand" / row.file, phones=(vowel,)))
    return Corpus(utterances)


def first_utterances(folder, count):
    corpus = tractwise.read_corpus(folder)
    return tractwise.with_phones(Corpus([u for own in corpus.by_speaker().values() for u in own[:count]]))


def librispeech(data):
    return first_utterances(data / "librispeech" / "read", 4)


def speechocean(data):
    return first_utterances(data / "speechocean762" / "train", 3)


CORPORA = {corpus.__name__: corpus for corpus in (timit, hillenbrand, librispeech, speechocean)}


def copy_through(channel, corpus, folder):
    """Write each recording through a channel, and return the corpus of the copies."""
    copies = {}
    for number, path in enumerate(dict.fromkeys(utterance.path for utterance in corpus.utterances)):
        samples, rate = soundfile.read(path)
        samples = soxr.resample(samples, rate, RATE)
        for stage in channel:
            samples = stage(samples)
        copies[path] = folder / f"{number}.wav"
        soundfile.write(copies[path], samples / max(np.abs(samples).max(), 1), RATE)
    return Corpus([replace(utterance, path=copies[utterance.path]) for utterance in corpus.utterances])


def compare(original, copy):
    """Compare two vowel tables of the same tokens. Shares are in per cent."""
    unflagged = copy.flag == ""
    scores = {"unflagged": 100 * unflagged.mean()}
    for formant in ("f1", "f2", "f3"):
        change = (copy[formant] / original[formant] - 1)[unflagged].dropna()
        scores[f"{formant} moved"] = 100 * (change.abs() > 0.1).mean()
    scores["has f4"] = 100 * copy.f4.notna().mean()

    before, after = tractwise.tract(original), tractwise.tract(copy)
    change = after.vtl_cm - before.vtl_cm
    scores["length change"] = change.mean()
    scores["absolute"] = change.abs().mean()
    scores["within 90%"] = 100 * (change.abs() < Z_90 * after.vtl_cm_sd).mean()
    scores["sd ratio"] = (after.vtl_cm_sd / before.vtl_cm_sd).mean()
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--corpora", nargs="*", choices=CORPORA, default=["timit", "hillenbrand"])
    parser.add_argument("--channels", nargs="*", choices=CHANNELS, default=list(CHANNELS))
    arguments = parser.parse_args()
    logging.getLogger("tractwise").setLevel(logging.ERROR)
    for name in arguments.corpora:
        corpus = CORPORA[name](arguments.data)
        original = tractwise.measure(corpus)
        scores = {"original": compare(original, original)}
        for channel in arguments.channels:
            with tempfile.TemporaryDirectory() as folder:
                copy = copy_through(CHANNELS[channel], corpus, Path(folder))
                scores[channel] = compare(original, tractwise.measure(copy))
        print(f"{name}, {len(original)} vowels\n{pd.DataFrame(scores).T.round(2).to_string()}", flush=True)


if __name__ == "__main__":
    with tractwise.workers(1):
        main()
