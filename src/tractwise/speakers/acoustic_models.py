"""Each speaker's own Gaussians, between which acoustic clustering measures its distances."""

import numpy as np
import pandas as pd

from tractwise.errors import TractwiseError
from tractwise.speakers.distances import controlled
from tractwise.speakers.gaussians import Gaussians
from tractwise.speakers.statistics import Statistics

FORMANTS = ["f1", "f2", "f3"]
_OBSERVATIONS = 4  # what every speaker has of the average unit after scaling, against one of the pooled model


def formant_statistics(vowels: pd.DataFrame) -> tuple[list[str], Statistics]:
    """Return the speakers of a table of vowels, and their statistics [speaker, unit] of log frequency.

    A unit is one formant of one vowel, so a token that lacks a formant still gives the others.
    """
    speaker, names = pd.factorize(vowels["speaker"])
    vowel, _ = pd.factorize(vowels["vowel"])
    hz = vowels.reindex(columns=FORMANTS).to_numpy(float)
    labelled = (vowels["vowel"] != "").to_numpy()
    token, formant = np.nonzero((hz > 0) & np.isfinite(hz) & labelled[:, None])
    if not len(token):
        raise TractwiseError("No row of the table has a vowel and a formant.")
    units, unit = np.unique(len(FORMANTS) * vowel[token] + formant, return_inverse=True)
    log_hz = np.log(hz[token, formant])[:, None]
    return list(names), Statistics.by_two_keys(log_hz, speaker[token], unit, (len(names), len(units)))


def speaker_gaussians(own: Statistics) -> tuple[np.ndarray, Gaussians]:
    """Return the numbers of the speakers who have any statistics [speaker, unit], and those speakers' Gaussians.

    All speakers are first scaled to one amount of speech, or those who said little would resemble each other.
    That changes `own` in place, since it can be the largest thing in memory.
    """
    amount = own.count.mean(1)
    measured = np.flatnonzero(amount)
    if not len(measured):
        raise TractwiseError("No speech was found. Check the audio.")
    for part in own.count, own.sum, own.square:
        part.T[...] *= _OBSERVATIONS / np.maximum(amount, 1e-10)
    gaussians = controlled(own, own.total())
    return measured, gaussians if len(measured) == len(amount) else gaussians[measured]
