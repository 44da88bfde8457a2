"""A corpus with phone boundaries becomes a table with a row for each token (Niyogi §3.3.2, §4.2.3)."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tractwise.acoustics.frontends import FRONT_ENDS, FrontEnd
from tractwise.acoustics.spectra import RATE
from tractwise.corpus.problems import Problem
from tractwise.corpus.records import SILENCE, UNKNOWN, Corpus, Interval, Source, Utterance
from tractwise.errors import TractwiseError
from tractwise.formats.audio import read_audio
from tractwise.language.phones import stress, strip_stress
from tractwise.parallel import parallel_map
from tractwise.problem_kinds import ProblemKind
from tractwise.tokens.columns import warped_name

WARPS = (0.79, 0.84, 0.89, 0.945, 1.06, 1.125, 1.19, 1.26)
FACTS = ["recording", "speaker", "word", "phone", "stress", "previous", "next", "start_s", "end_s"]
_FLANK = 0.03  # seconds heard on each side of a five-slice token
_EDGES = {1: slice(2, 4), 3: slice(1, 5), 5: slice(0, 6)}


def token_table(
    corpus: Corpus,
    *,
    front_end: str | FrontEnd = "mel",
    slices: int = 3,
    duration: bool = False,
    warps: Sequence[float] = (),
    phones: Collection[str] | None = None,
    problems: list[Problem] | None = None,
) -> pd.DataFrame:
    """The columns FACTS, then features `x0`, `x1`... and, for each of `warps`, `x0@0.890`...

    Features are mean frames of the middle third (`slices` = 1), of each third (3), or of those and of 30 ms on either
    side (5); `duration` adds the log duration. `phones` keeps only those labels. Recordings that give no tokens, or
    doubtful ones, are added to `problems`.
    """
    if slices not in _EDGES:
        raise TractwiseError(f"slices is {slices}; choose 1, 3 or 5")
    if isinstance(front_end, str) and front_end not in FRONT_ENDS:
        raise TractwiseError(f"there is no front end {front_end!r}; choose from {', '.join(FRONT_ENDS)}")
    front, warps = FRONT_ENDS[front_end] if isinstance(front_end, str) else front_end, sorted({*warps} - {1})
    wanted = None if phones is None else {strip_stress(phone) for phone in phones}
    measure = partial(_measure, front=front, edges=_EDGES[slices], warps=[1.0, *warps], wanted=wanted)
    facts, blocks, found = [], [], [] if problems is None else problems
    for rows, block, problem in parallel_map(measure, corpus.utterances, "Cutting tokens"):
        facts += rows
        blocks += [block] if rows else []
        found += [problem] if problem else []
    if not facts:
        labels = sorted({strip_stress(phone.label) for utterance in corpus.utterances for phone in utterance.phones})
        cause = f"{found[0].recording}: {found[0].detail}" if found else f"its phones are: {' '.join(labels) or 'none'}"
        raise TractwiseError(f"the corpus gives no tokens; {cause}")
    names = [warped_name(f"x{d}", warp) for warp in (1, *warps) for d in range(blocks[0].shape[1] // (1 + len(warps)))]
    table = pd.concat([pd.DataFrame(facts, columns=FACTS), pd.DataFrame(np.vstack(blocks), columns=names)], axis=1)
    if duration:
        table["x_duration"] = np.log((table["end_s"] - table["start_s"]).clip(lower=0.005)).astype(np.float32)
    return table


def feature_columns(table: pd.DataFrame) -> list[str]:
    """The names of a token table's features."""
    return list(table.filter(regex=r"^x(\d+(@[\d.]+)?|_duration)$").columns)


def _measure(
    utterance: Utterance, front: FrontEnd, edges: slice, warps: list[float], wanted: set[str] | None
) -> tuple[list[tuple[Any, ...]], np.ndarray, Problem | None]:
    facts = [row for row in _facts(utterance) if wanted is None or row[0] in wanted]
    if not facts:
        return [], np.empty(0), None
    try:
        samples, rate = read_audio(utterance, RATE)
        analysis = front.analyse(samples)
        if not len(analysis):
            raise TractwiseError(f"{utterance.path} is too short to analyse", ProblemKind.TOO_SHORT)
    except TractwiseError as error:
        return [], np.empty(0), Problem(utterance.recording, error.problem, str(error))
    start, end = np.array([row[-2:] for row in facts]).T - utterance.start
    times = np.vstack([start - _FLANK, np.linspace(start, end, 4), end + _FLANK])[edges].T
    vectors = np.hstack([_means(front.finish(analysis, warp), times / front.step) for warp in warps])
    problem = None
    if (start >= len(samples) / RATE).any():
        vectors[start >= len(samples) / RATE] = np.nan
        problem = Problem(
            utterance.recording, ProblemKind.PAST_THE_END, "some phones lie after the audio; check the boundaries"
        )
    elif rate < RATE:
        detail = f"sampled at {rate} Hz, so it lacks the top of the band; train on recordings of the same kind"
        problem = Problem(utterance.recording, ProblemKind.LOW_SAMPLE_RATE, detail)
    return [row[1:] for row in facts], vectors, problem


def _facts(utterance: Utterance) -> list[tuple[Any, ...]]:
    """Each token's phone, then its FACTS. A recogniser's guess is no label, so it leaves `phone` empty."""
    phones, words, rows = utterance.phones, utterance.words, []
    labels = [strip_stress(phone.label) for phone in phones]
    place = np.searchsorted([word.start for word in words], [(p.start + p.end) / 2 for p in phones], "right") - 1
    for k, phone in enumerate(phones):
        word = words[place[k]].label if place[k] >= 0 and words[place[k]].end > phone.start else ""
        previous = labels[k - 1] if k and _touch(phones[k - 1], phone) else SILENCE
        following = labels[k + 1] if k + 1 < len(phones) and _touch(phone, phones[k + 1]) else SILENCE
        given = (None, None) if utterance.source is Source.RECOGNIZED else (labels[k], stress(phone.label))
        who = utterance.recording, utterance.speaker
        rows.append((labels[k], *who, word, *given, previous, following, phone.start, phone.end))
    return [row for row in rows if row[0] not in (SILENCE, UNKNOWN)]


def _touch(first: Interval, second: Interval) -> bool:
    return second.start - first.end < 0.005


def _means(frames: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The mean frame between each pair of `edges` [token, edge], counted in frames; parts of frames count in part."""
    low = edges[:, :-1].clip(0, len(frames) - 0.002)
    at = np.stack([low, edges[:, 1:].clip(low + 0.001, len(frames))])
    frame = np.minimum(at.astype(int), len(frames) - 1)
    area = frames.cumsum(0, dtype=float)[frame] - (frame + 1 - at)[..., None] * frames[frame]
    return ((area[1] - area[0]) / (at[1] - at[0])[..., None]).reshape(len(edges), -1).astype(np.float32)
