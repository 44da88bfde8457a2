"""Telling formants in mel from formants in Hz.

Values in mel lie within the range of values in Hz, but their F2 and F3 are too near F1 for a tract of any length.
"""

import numpy as np
import pandas as pd

from tractwise.anatomy import templates
from tractwise.anatomy.lengths import index_vowel_types
from tractwise.anatomy.usable import usable_formants

_FORMANT_SD = np.array([0.15, 0.15, 0.06])  # of a corpus's log F1-F3 of a vowel, about its scaled template
_SCALE_MEAN, _SCALE_SD = 0.12, 0.15  # of a corpus's log formants over the reference tract's
_FEWEST_VOWELS = 3  # fewer may fit badly by chance
_MISFIT_RATIO, _MISFIT_MARGIN = 2, 4  # mel must fit this much better, as a refusal should be sure

# Whatever the labels are, the upper quartile of so many vowels' F3 is above this in Hz, and below it in mel.
_VOWELS_FOR_F3_RULE, _F3_LIMIT = 6, 2150


def seems_in_mel(table: pd.DataFrame) -> bool:
    """Whether a table's formants are far more like vowels when they are read as mel than when they are read as Hz."""
    vowels, vowel_types = index_vowel_types(table)
    if len(vowel_types) < _FEWEST_VOWELS:
        return False
    medians = usable_formants(table)[["f1", "f2", "f3"]].groupby(vowels).median()
    if medians.f3.count() >= _VOWELS_FOR_F3_RULE and medians.f3.quantile(0.75) < _F3_LIMIT:
        return True

    symbol_weights = np.array([templates.symbol_weights(vowel, np.array([0.5]))[0] for vowel in vowel_types])
    expected = symbol_weights @ templates.LOG_HZ[:, :3] + _SCALE_MEAN
    variance = _FORMANT_SD**2 + np.array([templates.identity_variance(vowel)[:3] for vowel in vowel_types])
    values = medians.to_numpy()
    as_hz = _misfit(np.log(values) - expected, variance)
    as_mel = _misfit(np.log(700 * np.expm1(values / 1127)) - expected, variance)
    return as_hz > _MISFIT_RATIO * as_mel + _MISFIT_MARGIN


def _misfit(residuals: np.ndarray, variance: np.ndarray) -> float:
    """The chi-square of log formants about their templates [vowel, formant], at the scale that suits them best."""
    precision = np.isfinite(residuals) / variance
    residuals = np.nan_to_num(residuals)
    scale = (precision * residuals).sum() / (precision.sum() + _SCALE_SD**-2)
    return float((precision * (residuals - scale) ** 2).sum() + (scale / _SCALE_SD) ** 2)
