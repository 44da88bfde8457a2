import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tractwise.report.figures import LEFT, RIGHT, tract_map, vowel_spaces
from tractwise.report.geometry import Axis, clouds


def inside(x, y, cloud):
    """Whether points lie in an ellipse, as SVG would draw it."""
    turned = ((x - cloud.x) + 1j * (y - cloud.y)) * np.exp(-1j * np.radians(cloud.angle))
    return (turned.real / cloud.major) ** 2 + (turned.imag / cloud.minor) ** 2 <= 1


@given(st.lists(st.floats(50, 5000), min_size=1), st.booleans())
def test_an_axis_holds_its_values_and_ticks(values, log):
    axis = Axis.around([*values, np.nan], 400, 20, log)
    assert all(20 < pixel < 400 for pixel in axis(values))
    assert 2 <= len(axis.ticks) <= 15
    assert all(20 <= pixel <= 400 and pixel == axis(value) for value, pixel in axis.ticks)


def test_a_log_axis_gives_each_octave_the_same_room():
    assert Axis(250, 2000, 0, 300, log=True)([250, 500, 1000, 2000]).tolist() == [0, 100, 200, 300]


@pytest.mark.parametrize("correlation", [-0.9, 0, 0.6])
def test_an_ellipse_covers_what_it_claims(correlation):
    covariance = [[900, 600 * correlation], [600 * correlation, 400]]
    x, y = np.random.default_rng(0).multivariate_normal([200, 100], covariance, 20_000).T
    cloud = clouds(pd.DataFrame({"vowel": "a", "x": x, "y": y}), ["vowel"], 0.68).iloc[0]
    assert inside(x, y, cloud).mean() == pytest.approx(0.68, abs=0.01)


def test_two_tokens_have_a_centre_but_no_ellipse():
    cloud = clouds(pd.DataFrame({"vowel": "a", "x": [1.0, 3], "y": [2.0, 6]}), ["vowel"], 0.68).iloc[0]
    assert (cloud.x, cloud.y) == (2, 4) and np.isnan(cloud.major)


def test_a_tract_region_holds_nine_tenths_of_the_posterior():
    oral, pharyngeal = np.random.default_rng(0).multivariate_normal([8, 7], [[0.3, -0.3], [-0.3, 0.4]], 20_000).T
    draws = {"oral_cm": oral, "pharyngeal_cm": pharyngeal}
    row = {name: x.mean() for name, x in draws.items()} | {f"{name}_sd": x.std() for name, x in draws.items()}
    plot = tract_map(pd.DataFrame([row]).assign(oral_pharyngeal_correlation=np.corrcoef(oral, pharyngeal)[0, 1]))
    assert inside(plot.x(oral), plot.y(pharyngeal), plot.points[0]).mean() == pytest.approx(0.9, abs=0.01)


def test_a_stray_token_is_left_out_of_its_vowel_but_an_accent_is_shown(invent):
    tokens = invent(["A"])["vowels"]
    tokens.loc[0, ["f2", "flag"]] = 600, "unusual F2"  # one i
    tokens.loc[tokens.vowel == "u", ["f2", "flag"]] = 2000, "unusual F2"
    plot = vowel_spaces(tokens, pd.Index([]), 100)["A"]
    found = {cloud.vowel: cloud for cloud in plot.clouds}
    assert [found[vowel].tokens for vowel in "iau"] == [9, 10, 10]
    assert found["u"].x == plot.x(2000)
    assert len(plot.points) == 30 and all(LEFT <= point.x <= RIGHT for point in plot.points)


def test_wrong_tokens_never_enter_a_mean_and_recognised_ones_do(invent):
    tokens = invent(["A"])["vowels"]
    tokens.loc[:23, "flag"] = "transcript mismatch"
    tokens.loc[tokens.vowel == "u", "flag"] = "overlapped"
    tokens.loc[[24, 27], "flag"] = "recognized", "recognized"
    tokens.loc[25, "flag"] = "guessed pronunciation"
    plot = vowel_spaces(tokens, pd.Index([]), 100)["A"]
    assert {cloud.vowel: cloud.tokens for cloud in plot.clouds} == {"i": 2, "a": 2}
