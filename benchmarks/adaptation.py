"""What the speaker is worth: errors against seconds of speech heard, and Naito's two-length warp against one factor.

    python benchmarks/adaptation.py curve TRAIN TEST -o adaptation.png [--default MODEL] [--naito MODEL]
    python benchmarks/adaptation.py warps TRAIN TEST [--default MODEL]

Models that are not given are trained on TRAIN. Both corpora need phone transcripts.
"""

import argparse
from copy import deepcopy
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np
from rapidfuzz.distance import Levenshtein

import tractwise
from tractwise.anatomy import two_vowels
from tractwise.formats.audio import read_audio
from tractwise.scorers import decoding
from tractwise.scorers.warps import warped

HEARD = (0, 1, 2, 4, 8, 14)  # earlier utterances; the rest of a speaker's are tested
SPLITS = np.linspace(-0.12, 0.12, 7)  # how much more the oral part is stretched, and the pharyngeal less


def errors_by_speech_heard(model, corpus):
    """Seconds heard and phone error: with no adaptation, then with HEARD earlier utterances and the tested one."""
    seconds, errors, length, tests = np.zeros(len(HEARD) + 1), np.zeros(len(HEARD) + 1), 0, 0
    for utterances in corpus.by_speaker().values():
        sounds, speaker = [model.sound(read_audio(u, 16000)[0]) for u in utterances], tractwise.Speaker()
        durations, states = [len(sound.samples) / 16000 for sound in sounds], [None, deepcopy(speaker)]
        for first, last in zip(HEARD, HEARD[1:], strict=False):
            list(model.label(sounds[first:last], [None] * (last - first), [model.phone_task] * (last - first), speaker))
            states.append(deepcopy(speaker))
        for u, sound, own in list(zip(utterances, sounds, durations, strict=True))[HEARD[-1] :]:
            for i, state in enumerate(states):
                found = next(model.label([sound], [None], [model.phone_task], deepcopy(state)))
                errors[i] += Levenshtein.distance([phone.label for phone in found.phones], u.phone_text)
            seconds[1:] += [sum(durations[:count]) + own for count in HEARD]
            length, tests = length + len(u.phone_text), tests + 1
    return seconds / tests, 100 * errors / length


def curve(args):
    from matplotlib import pyplot

    full = tractwise.load(args.default or tractwise.train(args.train))
    naito = tractwise.load(args.naito or tractwise.train(args.train, recipe="naito1998"))
    figure, axes = pyplot.subplots(figsize=(6, 3.6), layout="constrained")
    for name, model in (
        ("clusters (naito1998)", naito),
        ("warp alone", replace(full, space=None)),
        ("full speaker", full),
    ):
        seconds, errors = errors_by_speech_heard(model, tractwise.read_corpus(args.test))
        print(name, *(f"{s:.0f} s: {e:.1f}%" for s, e in zip(seconds, errors, strict=True)), sep="; ", flush=True)
        axes.plot(seconds, errors, "o-", label=name)
    axes.set(xlabel="seconds of the speaker heard, with no transcript", ylabel="phone errors (%)")
    axes.legend(frameon=False)
    figure.savefig(args.output, dpi=100)


@cache
def split_knots():
    """The formants of the tube's /a/ and /i/ in rising order, and for each split how far it moves them."""
    plain = two_vowels.forward(np.ones(2))
    factors = np.stack([1 + SPLITS, 1 - SPLITS * np.divide(*two_vowels.REFERENCE_CM)], 1)
    return np.sort(plain), (two_vowels.forward(factors) / plain)[:, plain.argsort()]


def hear_two_lengths(model, sounds, speaker, hear=decoding.hear):
    """After the usual factor, choose the split of it between the oral and pharyngeal lengths by the same likelihood."""
    hear(model, sounds, speaker)
    hz, moves = split_knots()
    knots = [tuple(zip(hz.tolist(), (speaker.warp * move).tolist(), strict=True)) for move in moves]
    frames = warped(sounds, "mel", knots)
    centred = (frames - frames.mean(1, keepdims=True))[..., : model.warps.voice.gaussians.mean.shape[1]]
    best = np.argmax([model.warps.voice.scores(own).sum() for own in centred])
    speaker.warp, speaker.mean = knots[best], speaker.mean + (frames[best] - frames[len(SPLITS) // 2]).mean(0)


def warps(args):
    def error_rate(model):
        return tractwise.score(args.test, tractwise.recognize(args.test, model=model)).error_rate

    print(f"one factor: {error_rate(args.default or tractwise.train(args.train)):.2%}", flush=True)
    with patch.object(decoding, "hear", hear_two_lengths):
        print(f"oral and pharyngeal: {error_rate(tractwise.train(args.train)):.2%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["curve", "warps"])
    for name in ("train", "test", "--default", "--naito"):
        parser.add_argument(name)
    parser.add_argument("-o", "--output", default="adaptation.png")
    arguments = parser.parse_args()
    {"curve": curve, "warps": warps}[arguments.part](arguments)
