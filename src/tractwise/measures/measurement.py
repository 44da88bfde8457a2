"""From vowel tokens to formants, pitch and flags, a bounded batch of speakers at a time."""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np

from tractwise.acoustics import formants, pitch
from tractwise.acoustics.formants import POINTS, RATE, Candidates
from tractwise.anatomy.templates import Kind
from tractwise.corpus.problems import Problem
from tractwise.corpus.records import Utterance
from tractwise.errors import TractwiseError
from tractwise.formats.audio import read_audio
from tractwise.measures import flags
from tractwise.measures.choice import choose_formants
from tractwise.measures.vowels import Token
from tractwise.parallel import parallel_map

BATCH = 2000  # tokens whose templates are learned together
_TASK, _SPAN_S = 64, 30.0  # tokens analysed, and seconds read, at a time
_MARGIN_S = 0.05
_CORE = slice(pitch.FRAME // 2 - 160, pitch.FRAME // 2 + 160)  # the middle 20 ms of a frame
MIDDLE = len(POINTS) // 2


class Measures(NamedTuple):
    """What was found, by token."""

    hz: np.ndarray  # [token, point, formant]
    widths: np.ndarray  # [token, formant], at the middle
    f0: np.ndarray
    flags: np.ndarray


def measure_tokens(tokens: list[Token]) -> tuple[Measures, list[Problem]]:
    """Measure every token. One that cannot be measured keeps its place, with NaN and a flag."""
    found = _unmeasured(np.full(len(tokens), "too short", object))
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
    tasks = [tokens[n : n + _TASK] for n in range(0, len(tokens), _TASK)]
    arrays, problems = zip(*parallel_map(_analyse, tasks), strict=True)
    *poles, periods, faults = (np.concatenate(parts) for parts in zip(*arrays, strict=True))
    heard = (faults == "") | (faults == "clipped")
    measures = _unmeasured(faults)
    if tokens := list(compress(tokens, heard)):
        speakers = np.unique([token.speaker for token in tokens], return_inverse=True)[1]
        kinds: dict[Kind, int] = {}
        vowels = np.array([kinds.setdefault(Kind(t.vowel, t.ipa, t.stress == 0), len(kinds)) for t in tokens])
        found = choose_formants(Candidates(*(x[heard] for x in poles)), speakers, vowels, list(kinds))
        f0 = pitch.choose_pitch(periods[heard], speakers)
        reasons = {
            "overlapped": np.array([token.overlapped for token in tokens]),
            "transcript mismatch": np.array([token.mismatched for token in tokens]),
            "clipped": faults[heard] == "clipped",
        }
        text = flags.as_text(reasons | flags.doubts(found, f0))
        for whole, part in zip(measures, (found.hz, found.widths[:, MIDDLE], f0, text), strict=True):
            whole[heard] = part
    return measures, [problem for some in problems for problem in some]


def _unmeasured(reasons: np.ndarray) -> Measures:
    hz, widths, f0 = (np.full((len(reasons), *shape), np.nan, np.float32) for shape in ((len(POINTS), 4), (4,), ()))
    return Measures(hz, widths, f0, reasons)


def _analyse(tokens: list[Token]) -> tuple[tuple[np.ndarray, ...], list[Problem]]:
    """For a few tokens: the formant candidates, the pitch candidates and any fault in the sound."""
    frames, faults = np.zeros((len(tokens), len(POINTS), pitch.FRAME), np.float32), np.full(len(tokens), "", object)
    bands, problems = np.full(len(tokens), RATE / 2), []
    for span in _spans(tokens):
        try:
            frames[span], rate = _frames(tokens[span])
            bands[span] = formants.usable_band(frames[span, 1::3], rate)
        except TractwiseError as error:
            problems.append(Problem(tokens[span][0].recording, error.problem, str(error)))
            faults[span] = error.problem
    core = frames[:, MIDDLE, _CORE]
    faults[(np.ptp(core, axis=1) == 0) & (faults == "")] = "silent"
    faults[(np.abs(np.abs(core) - 1) < 0.01).mean(1) > 0.02] = "clipped"
    poles = formants.find_candidates(formants.power_spectra(frames), bands)
    periods = pitch.pitch_candidates(frames[:, 2:-2:2].reshape(-1, pitch.FRAME))
    return (*poles, periods.reshape(len(tokens), 3, -1, 2), faults), problems


def _frames(tokens: list[Token]) -> tuple[np.ndarray, int]:
    """The samples [token, point, sample] around each point of tokens that lie close together, and the file's rate."""
    first, times = tokens[0], np.array([(token.start_s, token.end_s) for token in tokens])
    start = max(round(times.min() - _MARGIN_S, 2), 0)
    samples, rate = read_audio(Utterance("", "", "", first.path, start, times.max() + _MARGIN_S, first.channel), RATE)
    centres = np.rint((times @ [1 - POINTS, POINTS] - start) * RATE).astype(int).clip(0, len(samples) + pitch.FRAME)
    padded = np.zeros(len(samples) + 2 * pitch.FRAME, np.float32)
    padded[pitch.FRAME // 2 :][: len(samples)] = samples
    return np.lib.stride_tricks.sliding_window_view(padded, pitch.FRAME)[centres], rate


def _spans(tokens: list[Token]) -> Iterator[slice]:
    """Runs of tokens that one short read covers."""
    first = 0
    for n, token in enumerate(tokens):
        opening = tokens[first]
        if (token.path, token.channel) != (opening.path, opening.channel) or abs(token.end_s - opening.end_s) > _SPAN_S:
            yield slice(first, n)
            first = n
    yield slice(first, len(tokens))
