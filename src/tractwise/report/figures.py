"""What each figure shows, in pixels. figures.html draws it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tractwise.acoustics.formants import POINTS
from tractwise.report.clips import RATE, Clip
from tractwise.report.doubts import is_stressed
from tractwise.report.geometry import Axis, clouds, ellipses

LEFT, RIGHT, TOP, BOTTOM = 50, 470, 8, 360  # the frame of a plot
Z_90 = 1.645  # half a 90% interval, in standard deviations
VOWEL_COVERAGE = 0.68


class Plot(NamedTuple):
    """Rows with `x` and `y`: single `points`, and `clouds` with an ellipse."""

    x: Axis
    y: Axis
    points: list[Any]
    clouds: list[Any]


def tract_map(speakers: pd.DataFrame) -> Plot:
    """Oral against pharyngeal length, with each speaker's 90% region."""
    known = speakers.dropna(subset=["oral_cm", "pharyngeal_cm"])
    x = Axis.around(_ends(known, "oral_cm"), LEFT, RIGHT)
    y = Axis.around(_ends(known, "pharyngeal_cm"), BOTTOM, TOP)
    oral, pharyngeal = known.oral_cm_sd**2, known.pharyngeal_cm_sd**2
    shared = known.oral_pharyngeal_correlation * known.oral_cm_sd * known.pharyngeal_cm_sd
    regions = ellipses(oral * x.slope**2, pharyngeal * y.slope**2, shared * x.slope * y.slope, 0.9)
    return Plot(x, y, list(known.assign(x=x(known.oral_cm), y=y(known.pharyngeal_cm)).join(regions).itertuples()), [])


def length_axis(speakers: pd.DataFrame) -> Axis:
    """The scale of the bars in the table of speakers."""
    return Axis.around(_ends(speakers, "vtl_cm"), 0, 100)


def _ends(speakers: pd.DataFrame, length: str) -> np.ndarray:
    half = 2.15 * speakers[f"{length}_sd"]  # the reach of a 90% ellipse
    return np.concatenate([speakers[length] - half, speakers[length] + half])


def vowel_spaces(tokens: pd.DataFrame, marked: pd.Index, dots: int) -> dict[str, Plot]:
    """Each speaker's F1 against F2: up to `dots` tokens besides the `marked` ones, and a cloud for each vowel.

    All speakers share their axes, so that a difference in size shows. A token beyond them is drawn on the frame.
    """
    tokens = tokens.dropna(subset=["f1", "f2"])
    typical = _typical(tokens)
    usual = tokens[typical | (tokens.flag == "")]
    x = Axis.around(usual.f2.quantile([0.001, 0.999]), RIGHT, LEFT, log=True)
    y = Axis.around(usual.f1.quantile([0.001, 0.999]), TOP, BOTTOM, log=True)
    tokens = tokens.assign(x=x(tokens.f2), y=y(tokens.f1), weak=~is_stressed(tokens), hue=_hues(tokens))
    centres = clouds(tokens[typical], ["speaker", "vowel", "hue"], VOWEL_COVERAGE)

    speakers = tokens.groupby("speaker", sort=False)
    evenly = (speakers.cumcount() * dots) % speakers.x.transform("size") < dots
    shown = tokens[evenly | tokens.index.isin(marked)]
    shown = shown.assign(x=x.nearest(shown.x), y=y.nearest(shown.y))
    plots = {speaker: Plot(x, y, [], []) for speaker in shown.speaker.unique()}
    for point in shown.itertuples():
        plots[point.speaker].points.append(point)
    for cloud in centres.itertuples():
        plots[cloud.speaker].clouds.append(cloud)
    return plots


def _typical(tokens: pd.DataFrame) -> pd.Series:
    """The tokens that stand for a speaker's vowel: the stressed ones, if it has any, and of those the unflagged.

    Where half or more are flagged, they all count: that may be the speaker's accent, which the figure must show.
    """
    cells, stressed = tokens.groupby(["speaker", "vowel"]).ngroup(), is_stressed(tokens)
    eligible = stressed | ~stressed.groupby(cells).transform("any")
    clean = eligible & (tokens.flag == "")
    return clean.where(2 * clean.groupby(cells).transform("sum") > eligible.groupby(cells).transform("sum"), eligible)


def _hues(tokens: pd.DataFrame) -> pd.Series:
    """A hue for each token's vowel. Neighbours around the vowel space are a golden angle apart."""
    centres = np.log(tokens[["f1", "f2"]]).groupby(tokens.vowel).mean()
    centres -= centres.mean()
    place = np.arctan2(centres.f1, centres.f2).rank(method="first")
    return tokens.vowel.map((place * 137.5 % 360).astype(int))


class Picture(NamedTuple):
    """What is drawn over a spectrogram: `tracks` holds an SVG path of dots for each formant."""

    clip: Clip
    time: Axis
    hz: Axis
    tracks: list[str]


def picture(clip: Clip, start: float, end: float, track: np.ndarray) -> Picture:
    """The formants `track` [point, formant] of the vowel from `start` to `end`, over its clip."""
    time, hz = Axis(clip.start, clip.end, 0, 220), Axis(0, RATE / 2, 130, 0)
    xs = time(start + POINTS * (end - start))
    paths = ["".join(f"M{x:g} {y:g}h0" for x, y in zip(xs, ys, strict=True) if y >= 0) for ys in hz(track.T)]
    return Picture(clip, time, hz, paths)
