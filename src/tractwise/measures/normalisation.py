"""Vowel normalisation: formants with the speaker taken out."""

import numpy as np
import pandas as pd

from tractwise.anatomy import lengths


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
    """The rows on which a speaker's means rest: their stressed tokens or, if they have none, all."""
    stressed = ~table.stress.isin([0]) & table.f1.notna()
    speaker_has_stressed = stressed.groupby(table.speaker).transform("any")
    return stressed | ~speaker_has_stressed


def _lobanov(hz: pd.DataFrame, reference_hz: pd.DataFrame, speakers: pd.Series) -> pd.DataFrame:
    """Lobanov's z-scores: (F − mean) / SD, for each formant of each speaker."""
    by_speaker = reference_hz.groupby(speakers)
    sd = by_speaker.transform("std").replace(0, np.nan)
    return (hz - by_speaker.transform("mean")) / sd


def _nearey(hz: pd.DataFrame, reference_hz: pd.DataFrame, speakers: pd.Series) -> pd.DataFrame:
    """Nearey's log-mean method: log F less the speaker's one mean of log F1-F3."""
    formant_means = np.log(reference_hz).groupby(speakers).transform("mean")
    return np.log(hz).sub(formant_means.mean(axis=1), axis=0)


def _to_reference_tract(hz: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """The Hz that the reference tract would have. It needs no balanced set of vowels."""
    fit = lengths.fit_speakers(table)
    log_shifts = fit.posterior.formant_shifts[fit.speakers.get_indexer(table.speaker), :3]
    return hz / np.exp(log_shifts)
