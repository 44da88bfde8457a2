import numpy as np
import pandas as pd
import pytest
import soundfile

from tractwise.acoustics.frontends import FrontEnd
from tractwise.corpus.records import Corpus, Interval, Utterance
from tractwise.tokens.correlation import AUTOCORRELATION, speaker_correlation
from tractwise.tokens.lookalikes import lookalikes
from tractwise.tokens.representatives import representative_vectors
from tractwise.tokens.vectors import feature_columns, token_table


def test_tokens_are_means_over_their_slices(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.random.default_rng(0).normal(0, 0.1, 16_000), 16_000)
    clock = FrontEnd(0.01, lambda samples: np.arange(0.005, 1, 0.01)[:, None], lambda frames, warp: frames * warp)
    phones = Interval(0.1, 0.4, "HH"), Interval(0.4, 0.7, "IY1"), Interval(0.8, 0.9, "spn")
    spoken = [
        Utterance(name, name, "ann", tmp_path / f"{name}.wav", phones=phones, words=(Interval(0.1, 0.7, "he"),))
        for name in ("a", "absent")
    ]
    problems = []
    table = token_table(Corpus(spoken), front_end=clock, warps=[2], problems=problems)
    assert table[["word", "phone", "previous", "next"]].values.tolist() == [
        ["he", "HH", "sil", "IY"],
        ["he", "IY", "HH", "sil"],
    ]
    assert table.loc[1, feature_columns(table)].tolist() == pytest.approx([0.45, 0.55, 0.65, 0.9, 1.1, 1.3], abs=1e-4)
    assert [problem.recording for problem in problems] == ["absent"]
    middle = token_table(Corpus(spoken), front_end=clock, slices=1, phones=["IY"])
    assert middle[feature_columns(middle)].values.tolist() == [[pytest.approx(0.55)]]


def test_the_four_representative_vectors():
    tokens = [[0.0], [3.0], [9.0], [5.0]], ["i", "i", "a", "i"], ["ann", "ann", "ann", "bob"]
    found = [representative_vectors(*tokens, kind)[0].tolist() for kind in ("tokens", ["i"], ["a"], "classes")]
    assert found == [[4, 5], [1.5, 5], [9, 9], [5.25, 5]]


def test_the_autocorrelation_of_a_tone_is_the_cosine_of_its_step():
    frames = AUTOCORRELATION(np.sin(2 * np.pi * 2000 * np.arange(4000) / 16_000))
    assert frames[5:-5] == pytest.approx(np.cos(np.pi / 4), abs=0.005)


def test_the_correlation_is_between_speakers_means(vowels):
    X, y, _ = vowels(40)
    found = speaker_correlation(X["f1"], y, X["speaker"], "i", "a")
    first, second = (X[y == vowel].groupby("speaker")["f1"].mean() for vowel in "ia")
    r = np.corrcoef(first, second)[0, 1]
    assert (found.slope, found.intercept) == pytest.approx(tuple(np.polyfit(first, second, 1)))
    assert (found.r_squared, found.t) == pytest.approx((r**2, r * np.sqrt(38 / (1 - r**2))))


def test_a_mislabelled_token_looks_like_its_true_class(vowels):
    X, y, _ = vowels(10)
    X.loc[5, "f2"] = np.nan
    p = lookalikes(X[["f1", "f2"]], y.mask(y.index == 30, "a"), X["speaker"])
    assert p.loc[30].idxmax() == y[30] == "i"
    assert pd.Series.eq(p.idxmax(axis=1), y).mean() > 0.95
