"""From vowel tokens to formants, pitch and flags, a bounded batch of speakers at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tractwise.acoustics import formants, pitch
from tractwise.acoustics.formants import POINTS, RATE, Candidates
from tractwise.anatomy.choice import choose_formants
from tractwise.anatomy.templates import Kind
from tractwise.anatomy.vowels import Token
from tractwise.corpus.audio import read_audio
from tractwise.corpus.records import Problem, Utterance
from tractwise.errors import TractwiseError
from tractwise.parallel import parallel_map

BATCH = 2000  # tokens whose templates are learned together
_TASK, _SPAN_S = 64, 30.0  # tokens analysed, and seconds read, at a time
MIDDLE = len(POINTS) // 2


class Measures(NamedTuple):
    """What was found, by token."""

    hz: np.ndarray  # [token, point, formant]
    widths: np.ndarray  # [token, formant], at the middle
    f0: np.ndarray
    flags: np.ndarray


def measure_tokens(tokens: list[Token]) -> tuple[Measures, list[Problem]]:
    """Measure every token. One that cannot be measured keeps its place, with NaN and a flag."""
    count = len(tokens)
    found = Measures(
        *(np.full((count, *shape), np.nan, np.float32) for shape in ((len(POINTS), 4), (4,), ())),
        np.full(count, "too short", object),
    )
    batches = list(_batches(tokens))
    work, problems = [[tokens[n] for n in batch] for batch in batches], []
    results = parallel_map(_measure_batch, work, "Measuring vowels") if len(work) > 1 else map(_measure_batch, work)
    for batch, (measures, trouble) in zip(batches, results, strict=True):
        problems += trouble
        for whole, part in zip(found, measures, strict=True):
            whole[batch] = part
    return found, list(dict.fromkeys(problems))


def _batches(tokens: list[Token]) -> Iterator[list[int]]:
    """The places of tokens that are long enough. A speaker stays in one batch, or fills several evenly."""
    speakers: dict[str, list[int]] = {}
    for n, token in enumerate(tokens):
        if token.end_s - token.start_s > formants.WINDOW_S - 1e-4:
            speakers.setdefault(token.speaker, []).append(n)
    batch: list[int] = []
    for own in speakers.values():
        for part in np.array_split(own, -(-len(own) // BATCH)):
            if len(batch) + len(part) > BATCH:
                yield batch
                batch = []
            batch += part.tolist()
    if batch:
        yield batch


def _measure_batch(tokens: list[Token]) -> tuple[Measures, list[Problem]]:
    heard = list(parallel_map(_analyse, [tokens[n : n + _TASK] for n in range(0, len(tokens), _TASK)]))
    *poles, periods, peaks = (np.concatenate(parts) for parts in zip(*(arrays for arrays, _ in heard), strict=True))
    speakers = np.unique([token.speaker for token in tokens], return_inverse=True)[1]
    kinds: dict[Kind, int] = {}
    vowels = np.array([kinds.setdefault(Kind(t.vowel, t.ipa, t.stress == 0), len(kinds)) for t in tokens])
    chosen, f0 = (
        choose_formants(Candidates(*poles), speakers, vowels, list(kinds)),
        pitch.choose_pitch(periods, speakers),
    )
    reasons = {"overlapped": np.array([token.overlapped for token in tokens]), "unvoiced": np.isnan(f0)}
    for k in range(3):
        reasons[f"no F{k + 1}"] = np.isnan(chosen.hz[:, MIDDLE, k])
        reasons[f"unusual F{k + 1}"] = np.abs(chosen.surprise[:, MIDDLE, k]) > 4
    names = np.array(list(reasons))
    flags = np.array(["; ".join(names[row]) for row in np.column_stack(list(reasons.values()))], object)
    return Measures(chosen.hz, chosen.widths[:, MIDDLE], f0, flags), [p for _, trouble in heard for p in trouble]


def _analyse(tokens: list[Token]) -> tuple[tuple[np.ndarray, ...], list[Problem]]:
    """Formant candidates, pitch candidates and peak amplitudes of a few tokens."""
    frames, bands = np.zeros((len(tokens), len(POINTS), pitch.FRAME), np.float32), np.full(len(tokens), RATE / 2)
    problems = []
    for span in _spans(tokens):
        first, times = tokens[span][0], np.array([(token.start_s, token.end_s) for token in tokens[span]])
        start = max(round(times.min() - 0.05, 2), 0)
        try:
            samples, rate = read_audio(
                Utterance("", "", "", first.path, start, times.max() + 0.05, first.channel), RATE
            )
        except TractwiseError as error:
            problems.append(Problem(first.recording, error.problem, str(error)))
            continue
        centres = np.rint((times @ [1 - POINTS, POINTS] - start) * RATE).astype(int)
        padded = np.zeros(max(len(samples), centres.max()) + pitch.FRAME, np.float32)
        padded[pitch.FRAME // 2 :][: len(samples)] = samples
        frames[span] = np.lib.stride_tricks.sliding_window_view(padded, pitch.FRAME)[np.maximum(centres, 0)]
        bands[span] = min(rate, RATE) / 2
    hz = np.empty((len(tokens), len(POINTS), formants.POLES, len(formants.SPACINGS)), np.float32)
    poles = Candidates(hz, hz.copy(), hz[:, :, :1].copy())
    for band in np.unique(bands):
        for whole, part in zip(
            poles, formants.find_candidates(frames[bands == band].reshape(-1, pitch.FRAME), 0.95 * band), strict=True
        ):
            whole[bands == band] = part.reshape(-1, *whole.shape[1:])
    periods = pitch.pitch_candidates(frames[:, 2:-2:2].reshape(-1, pitch.FRAME))
    return (*poles, periods.reshape(len(tokens), 3, -1, 2), np.abs(frames[:, MIDDLE]).max(1)), problems


def _spans(tokens: list[Token]) -> Iterator[slice]:
    """Runs of tokens that one short read covers."""
    first = 0
    for n, token in enumerate(tokens):
        opening = tokens[first]
        if (token.path, token.channel) != (opening.path, opening.channel) or abs(token.end_s - opening.end_s) > _SPAN_S:
            yield slice(first, n)
            first = n
    yield slice(first, len(tokens))
