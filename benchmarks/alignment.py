"""Alignment against hand-placed boundaries, on an hour of speech, and on one clip.

    python benchmarks/alignment.py DATA [hillenbrand voxangeles hour clip]

`hillenbrand` runs PocketSphinx beside ours, and needs `pip install pocketsphinx`.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from rapidfuzz.distance import LCSseq

import tractwise
from tractwise.corpus.records import Interval, Utterance
from tractwise.formats.audio import read_audio
from tractwise.formats.textgrid import read_textgrid
from tractwise.language.lexicon import Lexicon

VOWELS = {"ae": "AE", "ah": "AA", "aw": "AO", "eh": "EH", "ei": "EY", "er": "ER"}
VOWELS |= {"ih": "IH", "iy": "IY", "oa": "OW", "oo": "UH", "uh": "AH", "uw": "UW"}


def show(name, errors):
    errors = np.abs(errors)
    print(f"{name}: {np.mean(errors <= 0.02 + 1e-9):.1%} within 20 ms, mean error {1000 * np.nanmean(errors):.1f} ms")


def hillenbrand(data):
    """The two edges of each vowel. Both aligners are told the word's three phones."""
    from pocketsphinx import Decoder

    table = pd.read_csv(data / "hillenbrand/segments.csv")
    truth, speech = table[["start_s", "end_s"]].to_numpy(), 0.0
    lexicon = Lexicon({name: [("HH", vowel, "D")] for name, vowel in VOWELS.items()})
    utterances = [
        Utterance(row.file, row.file, row.speaker, data / "hillenbrand" / row.file, text=(row.vowel,))
        for row in table.itertuples()
    ]
    for adapt in ("utterance", "speaker"):
        start = time.process_time()
        found = {
            u.id: u.phones[1][:2]
            for u in tractwise.align(tractwise.Corpus(utterances), lexicon=lexicon, adapt=adapt).utterances
        }
        ours = time.process_time() - start
        errors = np.array([found.get(u.id, (np.nan, np.nan)) for u in utterances]) - truth
        show(f"ours, --adapt {adapt}", errors)
    print("  median signed error of starts and of ends, ms:", np.round(1000 * np.nanmedian(errors, 0), 1))

    start, edges = time.process_time(), np.full(truth.shape, np.nan)
    decoder = Decoder(lm=None, samprate=16000, bestpath=False, loglevel="FATAL")
    for vowel in VOWELS.values():
        decoder.add_word(f"word_{vowel}", f"HH {vowel} D")
    for row, u in zip(edges, utterances, strict=True):
        sound = soundfile.read(u.path, dtype="int16")[0]
        speech += len(sound) / 16000
        try:
            for prepare in (lambda u=u: decoder.set_align_text(f"word_{VOWELS[u.text[0]]}"), decoder.set_alignment):
                prepare()
                decoder.start_utt()
                decoder.process_raw(sound.tobytes(), full_utt=True)
                decoder.end_utt()
        except RuntimeError:
            continue
        for phone in decoder.get_alignment().phones():
            if phone.name == VOWELS[u.text[0]]:
                row[:] = phone.start / 100, (phone.start + phone.duration) / 100
    show("PocketSphinx", edges - truth)
    print(
        f"CPU ms/s: PocketSphinx {1000 * (time.process_time() - start) / speech:.1f}, ours {1000 * ours / speech:.1f}"
    )


def voxangeles(data):
    """The default recipe, trained from the words' phone labels alone, aligns those same words."""
    rows = pd.read_csv(data / "voxangeles/phones.csv", keep_default_na=False)
    marks = {name: tuple(map(Interval, own.start_s, own.end_s, own.phone)) for name, own in rows.groupby("utt")}
    corpus = tractwise.read_corpus(data / "voxangeles")
    told = [replace(u, text=(), phone_text=tuple(p.label for p in marks[u.id])) for u in corpus.utterances]
    found = tractwise.align(tractwise.Corpus(told), model=tractwise.train(tractwise.Corpus(told)))
    truth = tractwise.Corpus([replace(u, phones=marks[u.id]) for u in told])
    show("VoxAngeles", tractwise.score(truth, found).boundary_errors)


def hour(data):
    """An hour of read sentences in one file with one transcript: whole, then with passages omitted and added."""
    native, learners = (
        tractwise.read_corpus(data / name).utterances for name in ("librispeech/read", "speechocean762/dev")
    )
    for name, spoken, other in (("LibriSpeech", native, learners), ("speechocean762", learners, native)):
        print(name)
        _hour(spoken, [word for u in other for word in u.text])


def _hour(utterances, spare):
    with tempfile.TemporaryDirectory() as folder:
        edges, audio = [0.0], Path(folder, "hour.wav")
        with soundfile.SoundFile(audio, "w", 16000, 1) as file:
            while edges[-1] < 3600 and len(edges) <= len(utterances):
                file.write(read_audio(utterances[len(edges) - 1], 16000)[0].clip(-1, 1))
                edges.append(file.frames / 16000)
        tenth = len(edges) // 10
        omitted = {tenth, *range(3 * tenth, 3 * tenth + 3), *range(5 * tenth, 6 * tenth)}
        added = {2 * tenth: spare[:10], 4 * tenth: spare[100:160], 8 * tenth: spare[500:1500]}
        for name, left_out, extra in (("whole", set(), {}), ("with passages", omitted, added)):
            told = [(i, u) for i, u in enumerate(utterances[: len(edges) - 1]) if i not in left_out]
            audio.with_suffix(".txt").write_text("\n".join(" ".join([*extra.get(i, ()), *u.text]) for i, u in told))
            seconds, peak = command("align", audio, "-o", Path(folder, name))
            tiers = {tier.name: tier for tier in read_textgrid(Path(folder, name, "textgrids/hour.TextGrid")).tiers}
            words = [word for word in tiers["words"].intervals if word.label]
            sentence = np.searchsorted(edges, [(word.start + word.end) / 2 for word in words]) - 1
            placed = pd.Series([word.label for word in words]).groupby(sentence).agg(list)
            inside = sum(LCSseq.similarity(u.text, placed.get(i, [])) for i, u in told)
            total = sum(len(u.text) for _, u in told)
            print(
                f"{name}: {inside / total:.2%} of {total} spoken words in their own sentence,",
                f"{len(words) - inside} placed elsewhere; {seconds:.1f} CPU s, {peak:.0f} MiB",
            )


def clip(data):
    """Three seconds from Python with the model loaded, and through the whole command."""
    u = next(
        u for u in tractwise.read_corpus(data / "speechocean762/dev").utterances if len(read_audio(u)[0]) // 1600 == 30
    )
    samples, model, times = read_audio(u)[0], tractwise.load(), []
    for _ in range(50):
        start = time.perf_counter()
        model.align(samples, 16000, " ".join(u.text))
        times.append(time.perf_counter() - start)
    with tempfile.TemporaryDirectory() as folder:
        soundfile.write(Path(folder, "clip.wav"), samples, 16000)
        Path(folder, "clip.txt").write_text(" ".join(u.text))
        seconds = min(command("align", Path(folder, "clip.wav"), "-o", Path(folder, "out"))[0] for _ in range(3))
    print(f"clip: {1000 * np.median(times):.1f} ms from Python, {seconds:.2f} CPU s for the command")


def command(*arguments):
    """The CPU seconds and peak MiB of a whole command."""
    process = subprocess.Popen([sys.executable, "-m", "tractwise", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


if __name__ == "__main__":
    parts = {part.__name__: part for part in (hillenbrand, voxangeles, hour, clip)}
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]))
