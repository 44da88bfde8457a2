"""The table of vowels: a row for each token, with its context, its measurements and its flags."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tractwise.corpus.flags import format_flags
from tractwise.corpus.problems import Problem
from tractwise.corpus.tokens import Token
from tractwise.measures.formants import BRIEF_TRACK_COLUMNS, TRACK_COLUMNS, stack_tracks
from tractwise.measures.measurement import VOWEL_MEASURES, measure_tokens
from tractwise.measures.normalisation import normalised
from tractwise.measures.protocol import Measurements


class MeasuredVowels(NamedTuple):
    """The vowel table, and what else was found while measuring."""

    table: pd.DataFrame
    tracks: np.ndarray  # [row, point, formant]: F1-F4 in Hz at 10 to 90% of each vowel
    problems: list[Problem]


def measure_vowels(tokens: Sequence[Token], *, tracks: bool = False) -> MeasuredVowels:
    """Measure vowel tokens. With `tracks`, the table holds F1-F4 at every tenth of each vowel."""
    found = measure_tokens(tokens, VOWEL_MEASURES)
    left_out = set() if tracks else TRACK_COLUMNS.keys() - BRIEF_TRACK_COLUMNS
    measured = {
        name: found.columns[name].astype(float).round(decimals)
        for measure in VOWEL_MEASURES
        for name, decimals in measure.columns.items()
        if name not in left_out
    }
    fields = pd.DataFrame(tokens, columns=Token._fields)
    table = pd.concat([_context_columns(fields), pd.DataFrame(measured)], axis=1)
    provenance = _provenance_columns(fields).assign(flag=_flag_column(tokens, found))
    table = pd.concat([table, normalised(table.assign(flag=provenance.flag)), provenance], axis=1)
    return MeasuredVowels(table, stack_tracks(found.columns), list(found.problems))


def _context_columns(fields: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "recording": fields.recording,
        "speaker": fields.speaker,
        "word": fields.word,
        "vowel": fields.phone,
        "ipa": fields.ipa,
        "stress": fields.stress.astype("Int64"),
        "previous": fields.previous,
        "next": fields.next,
        "start_s": fields.start,
        "end_s": fields.end,
        "duration_s": fields.end - fields.start,
    }
    return pd.DataFrame(columns).round(6)


def _provenance_columns(fields: pd.DataFrame) -> pd.DataFrame:
    confidence = fields.confidence.astype(float).round(3)
    return pd.DataFrame(
        {"token": fields.id, "source": [source.value for source in fields.source], "confidence": confidence}
    )


def _flag_column(tokens: Sequence[Token], found: Measurements) -> list[str]:
    """Join the flags that each token came with to those that the measures gave it."""
    flags = [token.flags for token in tokens]
    for flag, applies in found.flags.items():
        for row in np.flatnonzero(applies):
            flags[row] |= {flag}
    cells = {combination: format_flags(combination) for combination in set(flags)}
    return [cells[combination] for combination in flags]
