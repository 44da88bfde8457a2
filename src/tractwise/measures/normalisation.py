"""Formants with the speaker taken out."""

import numpy as np
import pandas as pd

from tractwise.anatomy import lengths


def normalised(table: pd.DataFrame) -> pd.DataFrame:
    """F1-F3 of a vowel table by three methods, as columns such as `f1_lobanov`.

    Lobanov's z-scores and Nearey's log differences (from one mean for F1-F3) rest on a speaker's stressed tokens, if
    they have any. `tract` gives the Hz that the reference tract would have, and needs no balanced set of vowels.
    """
    hz = table[["f1", "f2", "f3"]].astype(float)
    stressed = ~table.stress.isin([0]) & hz.f1.notna()
    basis = hz.where(stressed | ~stressed.groupby(table.speaker).transform("any"), axis=0)
    speakers, (names, _, tracts) = basis.groupby(table.speaker), lengths.fit(table)
    log_mean = np.log(basis).groupby(table.speaker).transform("mean").mean(axis=1)
    methods = {
        "lobanov": ((hz - speakers.transform("mean")) / speakers.transform("std").replace(0, np.nan)).round(3),
        "nearey": np.log(hz).sub(log_mean, axis=0).round(4),
        "tract": (hz / np.exp(tracts.shifts[names.get_indexer(table.speaker), :3])).round(1),
    }
    return pd.concat([values.add_suffix(f"_{method}") for method, values in methods.items()], axis=1)
