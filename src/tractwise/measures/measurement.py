"""Run measures over tokens, a bounded batch of speakers at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress
from math import ceil
from typing import NamedTuple

import numpy as np

from tractwise.corpus.flags import Flag
from tractwise.corpus.problems import Problem
from tractwise.corpus.tokens import Token
from tractwise.measures.clipping import Clipping
from tractwise.measures.excerpts import read_excerpts
from tractwise.measures.formants import Formants
from tractwise.measures.pitch import Pitch
from tractwise.measures.protocol import Evidence, Measure, Measurements
from tractwise.parallel import parallel_map

# The measures of the vowel table, in the order of their columns. A new measure is one more line here.
VOWEL_MEASURES: tuple[Measure, ...] = (
    Pitch(),
    Formants(),  # needs f0
    Clipping(),
)

BATCH_TOKENS = 2000  # tokens that are decided together; it bounds the memory that their evidence takes
_CHUNK_TOKENS = 64  # tokens whose sound is in memory at once
_ROUNDING_S = 1e-4  # a token of 30 ms may be 29.9999 ms long


class _Chunk(NamedTuple):
    """What is kept of the sound of a few tokens."""

    evidence: list[Evidence]  # for each measure
    silent: np.ndarray  # [token]
    unreadable: np.ndarray  # [token]
    problems: list[Problem]


def measure_tokens(tokens: Sequence[Token], measures: Sequence[Measure]) -> Measurements:
    """Apply the measures to every token. One that cannot be measured keeps its place, with NaN and a flag."""
    columns, flags = _blank_results(len(tokens), measures)
    flags[Flag.TOO_SHORT] = too_short(tokens, measures)
    batches = list(_batches(tokens, ~flags[Flag.TOO_SHORT]))
    batch_tokens = [[tokens[index] for index in batch] for batch in batches]

    measure_batch = partial(_measure_batch, measures)
    if len(batches) > 1:
        results = parallel_map(measure_batch, batch_tokens, "Measuring")
    else:  # the workers share the chunks of the one batch instead
        results = map(measure_batch, batch_tokens)

    problems: list[Problem] = []
    for batch, result in zip(batches, results, strict=True):
        _fill(columns, flags, batch, result)
        problems += result.problems
    return Measurements(columns, flags, list(dict.fromkeys(problems)))


def too_short(tokens: Sequence[Token], measures: Sequence[Measure]) -> np.ndarray:
    """Tell for each token whether it is too short to be measured."""
    shortest_s = max(measure.shortest_s for measure in measures)
    return np.array([token.end - token.start <= shortest_s - _ROUNDING_S for token in tokens], bool)


def _batches(tokens: Sequence[Token], measurable: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the indices of each batch's tokens. A speaker stays in one batch, or fills several evenly."""
    by_speaker: dict[str, list[int]] = defaultdict(list)
    for index in np.flatnonzero(measurable).tolist():
        by_speaker[tokens[index].speaker].append(index)

    batch: list[int] = []
    for indices in by_speaker.values():
        for part in np.array_split(indices, ceil(len(indices) / BATCH_TOKENS)):
            if len(batch) + len(part) > BATCH_TOKENS:
                yield np.array(batch)
                batch = []
            batch += part.tolist()
    if batch:
        yield np.array(batch)


def _measure_batch(measures: Sequence[Measure], tokens: Sequence[Token]) -> Measurements:
    chunk_tokens = [tokens[first : first + _CHUNK_TOKENS] for first in range(0, len(tokens), _CHUNK_TOKENS)]
    chunks = list(parallel_map(partial(_analyse_chunk, measures), chunk_tokens))
    problems = [problem for chunk in chunks for problem in chunk.problems]

    columns, flags = _blank_results(len(tokens), measures)
    flags[Flag.SILENT] = np.concatenate([chunk.silent for chunk in chunks])
    flags[Flag.UNREADABLE_AUDIO] = np.concatenate([chunk.unreadable for chunk in chunks])
    audible = ~(flags[Flag.SILENT] | flags[Flag.UNREADABLE_AUDIO])
    if not audible.any():
        return Measurements(columns, flags, problems)

    audible_tokens = list(compress(tokens, audible))
    earlier_columns: Evidence = {}
    for number, measure in enumerate(measures):
        parts = [chunk.evidence[number] for chunk in chunks]
        evidence = {name: np.concatenate([part[name] for part in parts])[audible] for name in parts[0]}
        result = measure.decide(audible_tokens, earlier_columns | evidence)
        earlier_columns |= result.columns
        _fill(columns, flags, audible, result)
        problems += result.problems
    return Measurements(columns, flags, problems)


def _analyse_chunk(measures: Sequence[Measure], tokens: Sequence[Token]) -> _Chunk:
    excerpts = read_excerpts(tokens)
    unreadable = np.array([excerpt.problem is not None for excerpt in excerpts for _ in excerpt.tokens])
    constant = np.concatenate([np.ptp(excerpt.raw_middles, axis=1) == 0 for excerpt in excerpts])
    return _Chunk(
        evidence=[measure.analyse(excerpts) for measure in measures],
        silent=constant & ~unreadable,
        unreadable=unreadable,
        problems=[excerpt.problem for excerpt in excerpts if excerpt.problem],
    )


def _blank_results(count: int, measures: Sequence[Measure]) -> tuple[dict[str, np.ndarray], dict[Flag, np.ndarray]]:
    """The columns and flags of `count` tokens of which nothing is known yet."""
    columns = {name: np.full(count, np.nan, np.float32) for measure in measures for name in measure.columns}
    return columns, {flag: np.zeros(count, bool) for flag in Flag}


def _fill(columns: dict[str, np.ndarray], flags: dict[Flag, np.ndarray], rows: np.ndarray, part: Measurements) -> None:
    """Copy the measurements of some tokens into their `rows` of the whole."""
    for name, values in part.columns.items():
        columns[name][rows] = values
    for flag, applies in part.flags.items():
        flags[flag][rows] |= applies
