import re

import numpy as np
import pytest

from tractwise.corpus.flags import Flag
from tractwise.corpus.records import Corpus, Interval, Utterance
from tractwise.measures import excerpts
from tractwise.measures.measurement import VOWEL_MEASURES, measure_tokens
from tractwise.measures.protocol import Measurements
from tractwise.measures.tokens import build_tokens, phone_sets


class Level:
    """A measure of any phone: the RMS of its middle 10 ms."""

    columns = {"rms": 3}
    shortest_s = 0.01

    def analyse(self, sound):
        return {"rms": excerpts.cut_frames(sound, np.array([0.5]), 160)[:, 0].std(axis=1)}

    def decide(self, tokens, evidence):
        return Measurements(evidence, {Flag.CLIPPED: evidence["rms"] > 0.5})


@pytest.fixture
def tokens(make):
    """Three consonants of a tone whose amplitude steps from 0.1 to 0.9 at half a second."""
    time = np.arange(16000) / 16000
    path = make({"a.wav": np.where(time < 0.5, 0.1, 0.9) * np.sin(2 * np.pi * 500 * time)}) / "a.wav"
    phones = Interval(0.1, 0.12, "S"), Interval(0.12, 0.125, "T"), Interval(0.6, 0.9, "Z")
    corpus = Corpus([Utterance("a", "a", "ann", path, phones=phones)])
    return build_tokens(corpus, phone_sets(corpus), lambda phone: True)[0]


def test_a_new_measure_gives_its_columns_and_flags_for_any_phone(tokens):
    found = measure_tokens(tokens, [Level()])
    assert found.columns["rms"] == pytest.approx(np.array([0.1, np.nan, 0.9]) / 2**0.5, rel=0.01, nan_ok=True)
    assert found.flags[Flag.TOO_SHORT].tolist() == [False, True, False]
    assert found.flags[Flag.CLIPPED].tolist() == [False, False, True]


def test_all_measures_share_one_reading_of_the_audio(tokens, monkeypatch):
    reads, read_audio = [], excerpts.read_audio
    monkeypatch.setattr(excerpts, "read_audio", lambda *span: reads.append(span) or read_audio(*span))
    found = measure_tokens(tokens, [*VOWEL_MEASURES, Level()])
    assert found.columns["f0"][2] == pytest.approx(500, rel=0.01)
    assert len(reads) == 1


def test_the_manual_explains_every_flag_in_the_words_of_the_enum(examples):
    manual = (examples.parent / "docs" / "formants.md").read_text(encoding="utf-8")
    section = manual.partition("## Flags")[2].partition("\n## ")[0]
    rows = re.findall(r"(?m)^\| (`.*`) \| (.*) \| (.*) \|$", section)
    listed = {name: (meaning, remedy) for names, meaning, remedy in rows for name in re.findall("`(.*?)`", names)}
    assert listed == {flag: (flag.meaning, flag.remedy) for flag in Flag}
