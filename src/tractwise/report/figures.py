"""What each figure shows, in pixels. figures.html draws it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tractwise.acoustics.formants import POINTS
from tractwise.anatomy.usable import has_flag
from tractwise.corpus.flags import KNOWN_WRONG
from tractwise.report.clips import RATE, Clip
from tractwise.report.geometry import Axis, clouds, ellipses
from tractwise.report.review import is_stressed, is_suspect

Row = Any  # a row from `DataFrame.itertuples`, whose type pandas makes at run time

LEFT, RIGHT, TOP, BOTTOM = 50, 470, 8, 360  # the frame of a plot
Z_90 = 1.645  # half a 90% interval, in standard deviations
VOWEL_COVERAGE = 0.68
_TRACT_COVERAGE = 0.9
_TRACT_REACH = 2.15  # how far an ellipse of that coverage reaches, in standard deviations
_AXIS_QUANTILES = [0.001, 0.999]  # the axes leave out the wildest tokens
_GOLDEN_ANGLE = 137.5
_SPECTROGRAM_WIDTH, _SPECTROGRAM_HEIGHT = 220, 130


class Plot(NamedTuple):
    """Two axes, and rows with `x` and `y`: single `points`, and `clouds` with an ellipse."""

    x: Axis
    y: Axis
    points: list[Row]
    clouds: list[Row]


class Spectrogram(NamedTuple):
    """A clip, and what is drawn over its spectrogram."""

    clip: Clip
    time: Axis
    hz: Axis
    tracks: list[str]  # an SVG path of dots for each formant


def tract_map(speakers: pd.DataFrame) -> Plot:
    """Plot oral against pharyngeal length, with each speaker's 90% region."""
    known = speakers.dropna(subset=["oral_cm", "pharyngeal_cm"])
    x = Axis.around(_extremes(known, "oral_cm"), LEFT, RIGHT)
    y = Axis.around(_extremes(known, "pharyngeal_cm"), BOTTOM, TOP)
    covariance = known.oral_pharyngeal_correlation * known.oral_cm_sd * known.pharyngeal_cm_sd
    regions = ellipses(
        xx=known.oral_cm_sd**2 * x.slope**2,
        yy=known.pharyngeal_cm_sd**2 * y.slope**2,
        xy=covariance * x.slope * y.slope,
        coverage=_TRACT_COVERAGE,
    )
    points = known.assign(x=x(known.oral_cm), y=y(known.pharyngeal_cm)).join(regions)
    return Plot(x, y, list(points.itertuples()), [])


def length_axis(speakers: pd.DataFrame) -> Axis:
    """Make the scale of the bars in the table of speakers."""
    return Axis.around(_extremes(speakers, "vtl_cm"), 0, 100)


def vowel_spaces(tokens: pd.DataFrame, marked: pd.Index, dots: int) -> dict[str, Plot]:
    """Plot each speaker's F1 against F2: up to `dots` tokens besides the `marked` ones, and a cloud for each vowel.

    All speakers share their axes, so that a difference in size shows. A token beyond them is drawn on the frame.
    """
    tokens = tokens.dropna(subset=["f1", "f2"])
    representative = _representative(tokens)
    in_view = tokens[representative | ~is_suspect(tokens)] if representative.any() else tokens
    x = Axis.around(in_view.f2.quantile(_AXIS_QUANTILES), RIGHT, LEFT, log=True)
    y = Axis.around(in_view.f1.quantile(_AXIS_QUANTILES), TOP, BOTTOM, log=True)
    tokens = tokens.assign(x=x(tokens.f2), y=y(tokens.f1), unstressed=~is_stressed(tokens), hue=_hues(tokens))

    by_speaker = tokens.groupby("speaker", sort=False)
    evenly_sampled = (by_speaker.cumcount() * dots) % by_speaker.x.transform("size") < dots
    shown = tokens[evenly_sampled | tokens.index.isin(marked)]
    shown = shown.assign(x=x.clip(shown.x), y=y.clip(shown.y))

    plots = {speaker: Plot(x, y, [], []) for speaker in shown.speaker.unique()}
    for point in shown.itertuples():
        plots[point.speaker].points.append(point)
    for cloud in clouds(tokens[representative], ["speaker", "vowel", "hue"], VOWEL_COVERAGE).itertuples():
        plots[cloud.speaker].clouds.append(cloud)
    return plots


def spectrogram(clip: Clip, start: float, end: float, formants: np.ndarray) -> Spectrogram:
    """Place the `formants` [point, formant] of the vowel from `start` to `end` over its clip."""
    time = Axis(clip.start, clip.end, 0, _SPECTROGRAM_WIDTH)
    hz = Axis(0, RATE / 2, _SPECTROGRAM_HEIGHT, 0)
    xs = time(start + POINTS * (end - start))
    tracks = []
    for ys in hz(formants.T):
        dots = (f"M{x:g} {y:g}h0" for x, y in zip(xs, ys, strict=True) if y >= 0)  # not if missing, or above the top
        tracks.append("".join(dots))
    return Spectrogram(clip, time, hz, tracks)


def _extremes(speakers: pd.DataFrame, length: str) -> np.ndarray:
    """The lowest and highest values of a length that the speakers' regions reach."""
    reach = _TRACT_REACH * speakers[f"{length}_sd"]
    return np.concatenate([speakers[length] - reach, speakers[length] + reach])


def _representative(tokens: pd.DataFrame) -> pd.Series:
    """The tokens that stand for a speaker's vowel: the stressed ones, if it has any, and of those the unsuspected.

    Where half or more are suspect, they all count: that may be the speaker's accent, which the figure must show. A
    token that is known to be wrong never counts.
    """
    speaker_vowel = tokens.groupby(["speaker", "vowel"]).ngroup()
    usable = ~has_flag(tokens, KNOWN_WRONG)
    stressed = is_stressed(tokens) & usable
    eligible = (stressed | ~stressed.groupby(speaker_vowel).transform("any")) & usable
    unsuspected = eligible & ~is_suspect(tokens)
    eligible_count = eligible.groupby(speaker_vowel).transform("sum")
    unsuspected_count = unsuspected.groupby(speaker_vowel).transform("sum")
    return unsuspected.where(unsuspected_count > eligible_count / 2, eligible)


def _hues(tokens: pd.DataFrame) -> pd.Series:
    """Give each token its vowel's hue. Neighbours around the vowel space are a golden angle apart."""
    centres = np.log(tokens[["f1", "f2"]]).groupby(tokens.vowel).mean()
    centres -= centres.mean()
    order = np.arctan2(centres.f1, centres.f2).rank(method="first")
    return tokens.vowel.map((order * _GOLDEN_ANGLE % 360).astype(int))
