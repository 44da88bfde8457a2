"""Each speaker's statistics hold their own speech, and only what is not known to be wrong."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile

import tractwise
from tractwise import Corpus
from tractwise.corpus.flags import Flag, FlaggedSpan
from tractwise.corpus.records import Utterance
from tractwise.hmm.hmnet import SPEECH
from tractwise.training.speaker_statistics import state_statistics


@pytest.fixture(scope="module")
def sentences(examples):
    speakers = tractwise.read_corpus(examples).by_speaker()
    return [speakers["man"][0], speakers["child"][1]]


def speech_statistics(utterances):
    return state_statistics(tractwise.load(), Corpus(utterances), tied=True)[:, SPEECH:]


def test_untimed_turns_go_to_their_own_speakers(sentences, tmp_path):
    man, child = sentences
    soundfile.write(tmp_path / "a.wav", np.concatenate([soundfile.read(u.path)[0] for u in sentences]), 16000)
    names = ("man",) * len(man.text) + ("child",) * len(child.text)
    both = Utterance("a", "a", "man", tmp_path / "a.wav", text=man.text + child.text, word_speakers=names)
    found, apart = speech_statistics([both]), speech_statistics(sentences)
    shared_frames = np.minimum(found.count, apart.count).sum(1)
    assert (shared_frames > 0.8 * np.maximum(found.count.sum(1), apart.count.sum(1))).all()


@pytest.mark.parametrize("flag", [Flag.TRANSCRIPT_MISMATCH, Flag.OVERLAPPED])
def test_flagged_words_are_not_counted(sentences, flag):
    [whole] = tractwise.align(Corpus(sentences[:1])).utterances
    span = FlaggedSpan(whole.words[4].start, whole.words[-3].end, flag)
    frames = speech_statistics([replace(whole, flags=(span,))]).count.sum()
    seconds = sum(word.end - word.start for word in whole.words[:4] + whole.words[-2:])
    assert frames == pytest.approx(100 * seconds, rel=0.2)
