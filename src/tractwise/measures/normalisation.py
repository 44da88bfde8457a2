"""Vowel normalisation: formants with the speaker taken out."""

import numpy as np
import pandas as pd

from tractwise.anatomy import lengths
from tractwise.anatomy.usable import has_flag
from tractwise.corpus.flags import KNOWN_WRONG

_LEAST_SHARE = 0.5  # a formant's mean stands for a speaker only if more than this share of their tokens have it


def normalised(table: pd.DataFrame) -> pd.DataFrame:
    """Normalise F1-F3 of a vowel table by three methods, into columns such as `f1_lobanov`."""
    hz = table[["f1", "f2", "f3"]].astype(float)
    reference_hz = hz.where(_reference_rows(table), axis=0)
    methods = {
        "lobanov": _lobanov(hz, reference_hz, table.speaker).round(3),
        "nearey": _nearey(hz, reference_hz, table.speaker).round(4),
        "tract": _to_reference_tract(hz, table).round(1),
    }
    return pd.concat([values.add_suffix(f"_{method}") for method, values in methods.items()], axis=1)


def _reference_rows(table: pd.DataFrame) -> pd.Series:
    """The rows on which a speaker's means rest: of those not known to be wrong, the stressed ones if there are any."""
    eligible = table.f1.notna() & ~has_flag(table, KNOWN_WRONG)
    stressed = eligible & ~table.stress.isin([0])
    speaker_has_stressed = stressed.groupby(table.speaker).transform("any")
    return stressed.where(speaker_has_stressed, eligible)


def _lobanov(hz: pd.DataFrame, reference_hz: pd.DataFrame, speakers: pd.Series) -> pd.DataFrame:
    """Lobanov's z-scores: (F − mean) / SD, for each formant of each speaker."""
    by_speaker = reference_hz.groupby(speakers)
    sd = by_speaker.transform("std").replace(0, np.nan)
    return (hz - by_speaker.transform("mean")) / sd


def _nearey(hz: pd.DataFrame, reference_hz: pd.DataFrame, speakers: pd.Series) -> pd.DataFrame:
    """Nearey's log-mean method: log F less the speaker's one mean of log F1-F3.

    A mean that lacked a formant would shift all the speaker's values, so they are then missing.
    """
    by_speaker = np.log(reference_hz).groupby(speakers)
    counts = by_speaker.transform("count")
    complete = counts.min(axis=1) > _LEAST_SHARE * counts.max(axis=1)
    return np.log(hz).sub(by_speaker.transform("mean").mean(axis=1).where(complete), axis=0)


def _to_reference_tract(hz: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """The Hz that the reference tract would have. It needs no balanced set of vowels."""
    fit = lengths.fit_speakers(table)
    log_shifts = np.where(fit.token_counts[:, None] > 0, fit.posterior.formant_shifts[:, :3], np.nan)
    return hz / np.exp(log_shifts[fit.speakers.get_indexer(table.speaker)])
