"""Giving a corpus's utterances their phones, a speaker at a time: by alignment or by recognition."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from tractwise.acoustics.spectra import RATE
from tractwise.corpus.cutting import LONGEST_S
from tractwise.corpus.flags import Flag, FlaggedSpan
from tractwise.corpus.problems import Problem, as_problem
from tractwise.corpus.records import Corpus, Interval, Source, Utterance
from tractwise.errors import TractwiseError
from tractwise.formats.audio import read_audio
from tractwise.labelling.aligner import align_long, align_sounds, is_short
from tractwise.labelling.alignment import Alignment
from tractwise.labelling.decoding import Decoder
from tractwise.labelling.recognizer import Vocabulary, recognize_long, recognize_sounds
from tractwise.labelling.script import FRAMES_PER_PHONE, Script, place_of, too_short
from tractwise.labelling.shares import seconds_of, speaker_shares
from tractwise.labelling.verdicts import OTHER_SOUND
from tractwise.labelling.vocabulary import vocabulary_problems
from tractwise.labelling.word_spans import words_over
from tractwise.parallel import parallel_map
from tractwise.problem_kinds import ProblemKind
from tractwise.scorers.sound import Sound
from tractwise.scorers.speaker import Speaker

ADAPTATIONS = ("speaker", "utterance", "none")
_EDGE_S = 1.0  # less other sound than this, at the edge of a timed utterance, is the talk on either side


class Labelled(NamedTuple):
    """What became of one utterance: usually itself with phones, but one for each turn if it held several people."""

    utterances: list[Utterance]
    problems: list[Problem]


class _Work(NamedTuple):
    """An utterance and, unless it is to be recognised, its script."""

    utterance: Utterance
    script: Script | None


def aligned(
    decoder: Decoder, utterances: Sequence[Utterance], *, by_words: bool, adapt: str
) -> tuple[list[Labelled], list[Problem]]:
    """Align each utterance with its transcript. Also return the problems of their vocabulary.

    With `by_words`, words are preferred to a phone transcript.
    """
    scripts = decoder.script_writer.scripts(utterances, by_words=by_words)
    problems = vocabulary_problems(utterances, scripts)
    work = list(map(_Work, utterances, scripts))
    return _by_speaker(partial(_label_share, decoder, None, adapt), work, adapt, "Aligning"), problems


def recognized(decoder: Decoder, utterances: Sequence[Utterance], vocabulary: Vocabulary, adapt: str) -> list[Labelled]:
    """Recognise each utterance, without looking at any transcript."""
    work = [_Work(utterance, None) for utterance in utterances]
    return _by_speaker(partial(_label_share, decoder, vocabulary, adapt), work, adapt, "Recognising")


def _by_speaker(
    label_share: Callable[[list[_Work]], list[Labelled]], work: list[_Work], adapt: str, description: str
) -> list[Labelled]:
    if adapt not in ADAPTATIONS:
        raise TractwiseError(f"--adapt is {adapt!r}. Choose from {', '.join(ADAPTATIONS)}.")
    shares = [share.places for share in speaker_shares(Corpus([own.utterance for own in work]))]
    results = parallel_map(label_share, [[work[place] for place in places] for places in shares], description)
    done: dict[int, Labelled] = {}
    for places, labelled in zip(shares, results, strict=True):
        done |= zip(places, labelled, strict=True)
    return [done[place] for place in range(len(work))]


def _label_share(decoder: Decoder, vocabulary: Vocabulary | None, adapt: str, share: list[_Work]) -> list[Labelled]:
    """Label a long utterance alone, and the short ones together, so that the speaker is inferred from them all."""
    done: dict[int, Labelled] = {}
    sounds: dict[int, Sound] = {}
    for place, (utterance, script) in enumerate(share):
        try:
            seconds = seconds_of(utterance)
            read = partial(_read_span, utterance)
            if script and not script.items:  # only marks that take no time
                done[place] = Labelled([], [])
            elif script and not is_short(seconds, script, utterance.word_speakers):
                found = align_long(decoder, read, seconds, script, _speaker(adapt), utterance.word_speakers)
                done[place] = _with_alignment(decoder, utterance, script, found)
            elif vocabulary and seconds > LONGEST_S:
                done[place] = _with_heard(
                    utterance, recognize_long(decoder, read, seconds, vocabulary, _speaker(adapt))
                )
            else:
                sounds[place] = _sound_of(decoder, utterance)
        except (TractwiseError, OSError) as error:
            done[place] = Labelled([], [as_problem(utterance.recording, error)])

    groups = [[place] for place in sounds] if adapt == "utterance" or not sounds else [list(sounds)]
    for places in groups:
        own_sounds = [sounds[place] for place in places]
        if vocabulary:
            heard = recognize_sounds(decoder, own_sounds, vocabulary, _speaker(adapt))
            done |= {
                place: _with_heard(share[place].utterance, found) for place, found in zip(places, heard, strict=True)
            }
            continue
        scripts = [script for place in places if (script := share[place].script)]
        alignments = align_sounds(decoder, own_sounds, scripts, _speaker(adapt))
        for place, script, found in zip(places, scripts, alignments, strict=True):
            utterance = share[place].utterance
            if found.phones or script.fits_in(sounds[place].frames):
                done[place] = _with_alignment(decoder, utterance, script, found)
            else:
                done[place] = Labelled([], [as_problem(utterance.recording, too_short(place_of(utterance)))])
    return [done[place] for place in range(len(share))]


def _speaker(adapt: str) -> Speaker | None:
    return None if adapt == "none" else Speaker()


def _sound_of(decoder: Decoder, utterance: Utterance) -> Sound:
    sound = decoder.sound(read_audio(utterance, RATE)[0])
    if sound.frames < FRAMES_PER_PHONE:
        raise too_short(place_of(utterance))
    return sound


def _read_span(utterance: Utterance, start: float, end: float) -> np.ndarray:
    return read_audio(replace(utterance, start=utterance.start + start, end=utterance.start + end), RATE)[0]


def _with_heard(utterance: Utterance, found: Alignment) -> Labelled:
    words, phones, *_ = found.moved(utterance.start)
    flags = (FlaggedSpan(phones[0].start, phones[-1].end, Flag.RECOGNIZED),) if phones else ()
    problems = []
    if not phones:
        detail = f"No speech was found in {place_of(utterance)}. {ProblemKind.NO_SPEECH.remedy}"
        problems.append(Problem(utterance.recording, ProblemKind.NO_SPEECH, detail))
    return Labelled([replace(utterance, words=words, phones=phones, source=Source.RECOGNIZED, flags=flags)], problems)


def _with_alignment(decoder: Decoder, utterance: Utterance, script: Script, found: Alignment) -> Labelled:
    found = found.moved(utterance.start)
    problems = [
        Problem(
            utterance.recording,
            ProblemKind.TRANSCRIPT_MISMATCH,
            f"{doubt.start:.1f} to {doubt.end:.1f} s: {doubt.label}",
        )
        for doubt in found.doubts
        if not _is_talk_beside(utterance, found, doubt)
    ]
    if not found.phones:
        return Labelled([], problems)
    words = found.words
    if utterance.text and not script.has_words:
        words = words_over(found.phones, decoder.script_writer.of_words(utterance.text), decoder.script_writer)
    whole = replace(utterance, words=words, phones=found.phones, source=Source.ALIGNED, flags=found.flags)
    return Labelled(list(_turns(whole, found.places)) if whole.word_speakers and found.places else [whole], problems)


def _is_talk_beside(utterance: Utterance, found: Alignment, doubt: Interval) -> bool:
    if utterance.end is None or doubt.label != OTHER_SOUND or not found.phones:
        return False
    at_an_edge = doubt.start < found.phones[0].start or doubt.end > found.phones[-1].end
    return at_an_edge and doubt.end - doubt.start < _EDGE_S


def _turns(whole: Utterance, places: Sequence[int]) -> Iterator[Utterance]:
    """Cut an aligned utterance where its speaker changes. `places` holds each word's place in its text."""
    turns = groupby(zip(whole.words, places, strict=True), key=lambda pair: whole.word_speakers[pair[1]])
    flag_starts = [span.start for span in whole.flags]
    phone_starts = [phone.start for phone in whole.phones]
    for number, (speaker, turn) in enumerate(turns, 1):
        words = tuple(word for word, _ in turn)
        start, end = words[0].start, words[-1].end
        yield replace(
            whole,
            id=f"{whole.id}#{number:04}",
            speaker=speaker,
            start=start,
            end=end,
            text=tuple(word.label for word in words),
            word_speakers=(),
            words=words,
            phones=whole.phones[bisect_left(phone_starts, start) : bisect_left(phone_starts, end)],
            flags=whole.flags[bisect_left(flag_starts, start) : bisect_left(flag_starts, end)],
        )
