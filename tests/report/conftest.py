"""Tables with known contents, from which pages are made without measuring anything."""

import numpy as np
import pandas as pd
import pytest
import soundfile

from tractwise.corpus.records import Corpus, Interval, Utterance

MEANS = {"i": (300, 2300, 3000), "a": (750, 1250, 2500), "u": (330, 850, 2300)}
TONE_HZ = 2000


@pytest.fixture(scope="session")
def invent(tmp_path_factory):
    """Gives `render`'s arguments for these speakers. Each says i, a, u in turn, and the sound of them all is a tone."""
    path = tmp_path_factory.mktemp("audio") / "tone.wav"
    soundfile.write(path, 0.3 * np.sin(2 * np.pi * TONE_HZ * np.arange(8 * 16000) / 16000), 16000)

    def invent(names, tokens=30):
        rng = np.random.default_rng(0)
        phones = tuple(Interval(0.25 * n, 0.25 * n + 0.2, "iau"[n % 3]) for n in range(tokens))
        corpus = Corpus([Utterance(name, name, name, path, phones=phones) for name in names])
        vowels = pd.DataFrame(
            [(name, name, "word", p.label, None, p.start, p.end, 0.2, 120.0, "") for name in names for p in phones],
            columns="recording speaker word vowel stress start_s end_s duration_s f0 flag".split(),  # noqa: SIM905
        )
        length = rng.uniform(9, 18, len(names))
        hz = np.array([(*MEANS[vowel], 3500) for vowel in vowels.vowel]) * np.repeat(15 / length, tokens)[:, None]
        tracks = hz[:, None] * rng.lognormal(0, 0.04, (len(hz), 9, 4))
        for suffix, point in {"_20": 1, "": 4, "_80": 7}.items():
            vowels[[f"f{k}{suffix}" for k in (1, 2, 3)]] = tracks[:, point, :3]
        speakers = pd.DataFrame({"speaker": names, "tokens": tokens, "vtl_cm": length, "vtl_cm_sd": 0.3})
        speakers = speakers.assign(oral_cm=0.55 * length, oral_cm_sd=0.5, pharyngeal_cm=0.45 * length)
        speakers = speakers.assign(oral_pharyngeal_correlation=-0.82).assign(
            pharyngeal_cm_sd=0.5, cluster=pd.array(1 + (length > 14), "Int64")
        )
        sources = {"aligned": len(names)}
        return {"title": "t", "corpus": corpus, "sources": sources} | {
            "vowels": vowels,
            "tracks": tracks,
            "speakers": speakers,
        }

    return invent
