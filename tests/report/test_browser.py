"""The page in headless Chromium, opened as a local file."""

import os
import shutil

import numpy as np
import pytest

from tractwise.corpus.problems import Problem
from tractwise.problem_kinds import ProblemKind
from tractwise.report.clips import RATE
from tractwise.report.page import render

webdriver = pytest.importorskip("selenium.webdriver")
WebDriverWait = pytest.importorskip("selenium.webdriver.support.wait").WebDriverWait

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --mute-audio --window-size=1280,900"
)
# The darkness of each row of a token's spectrogram, from the top.
DARKNESS = """
const canvas = arguments[0].querySelector("canvas"), { width, height } = canvas;
const pixels = canvas.getContext("2d").getImageData(width / 2, 0, 1, height).data;
return Array.from({ length: height }, (_, row) => pixels[4 * row + 3]);
"""


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*FLAGS.split(), "--host-resolver-rules=MAP * ~NOTFOUND", *["--no-sandbox"] * root]:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page and gives a function that selects from it. The page must log no error and ask for no resource."""

    def show(given):
        (tmp_path / "report.html").write_text(render(**given), encoding="utf-8")
        browser.get((tmp_path / "report.html").as_uri())
        return lambda selector: browser.find_elements("css selector", selector)

    yield show
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def darkness(browser, token):
    browser.execute_script("arguments[0].scrollIntoView()", token)
    WebDriverWait(browser, 30, 0.05).until(lambda _: max(browser.execute_script(DARKNESS, token)))
    return np.array(browser.execute_script(DARKNESS, token))


def test_a_tone_is_drawn_and_played_at_its_frequency(browser, show, invent):
    given = invent(["A"])
    given["vowels"].loc[4, "flag"] = "F1 jumps"
    given["tracks"][4] = [2000, np.nan, np.nan, np.nan]
    select = show(given)
    [token] = select(".token")
    rows = darkness(browser, token)
    share = (np.average(np.arange(len(rows)), weights=rows**8.0) + 0.5) / len(rows)
    assert (1 - share) * RATE / 2 == pytest.approx(2000, abs=30)
    canvas, track = select("canvas")[0].rect, select(".track")[0].rect
    assert track["y"] + track["height"] / 2 == pytest.approx(canvas["y"] + share * canvas["height"], abs=1.5)
    assert track["x"] + track["width"] / 2 == pytest.approx(canvas["x"] + canvas["width"] / 2, abs=1.5)

    select(".token button")[0].click()
    sound = np.array(browser.execute_script("return [...playing.buffer.getChannelData(0)]"))
    tone = np.sin(2 * np.pi * 2000 * (0.84 + np.arange(len(sound)) / RATE))
    assert len(sound) / RATE == pytest.approx(0.52, abs=0.001)
    assert np.corrcoef(sound[100:-100], tone[100:-100])[0, 1] > 0.999


def test_front_vowels_lie_left_and_close_vowels_high(show, invent):
    places = {label.text: label.rect for label in show(invent(["A"]))(".space text.hue")}
    assert places["i"]["x"] < places["a"]["x"] < places["u"]["x"]
    assert max(places["i"]["y"], places["u"]["y"]) < places["a"]["y"]


def test_names_and_labels_stay_text(show, invent):
    odd = """<i>Zoë</i> & "Al's" </title></script>{{ 1 }}"""
    given = invent([odd, "007", "7", "NA"])
    given["vowels"] = given["vowels"].replace({"word": {"word": odd}, "vowel": {"a": odd}})
    given["vowels"].loc[1, "flag"] = "F1 jumps"
    given["corpus"].problems.append(Problem(odd, ProblemKind.BAD_INPUT, odd))
    given["corpus"].speaker_facts[odd] = {"sex": odd}
    select = show(given | {"title": odd})
    assert not select("i") and len(select("script")) == 1
    assert [name.get_attribute("textContent") for name in select("h1, h3")] == [odd, odd, "007", "7", "NA"]
    assert [cell.text for cell in select("#problems td")] == [odd, odd]
    assert select("figcaption")[0].get_attribute("textContent").count(odd) == 3


def test_five_hundred_speakers_can_be_sorted_searched_and_heard(browser, show, invent):
    given = invent([f"speaker {n}" for n in range(500)], 9)
    given["vowels"].loc[::9, "flag"] = "F1 jumps"
    select = show(given)
    assert len(select(".speaker")) == len(select("#map a")) == 500
    assert len(select("canvas[width]")) < 20  # the rest wait until they are near

    select("#speakers th button")[2].click()
    cells = "return [...document.querySelectorAll('#speakers td:nth-child(3)')].map(c => parseFloat(c.textContent))"
    assert browser.execute_script(cells) == sorted(round(length, 1) for length in given["speakers"].vtl_cm)

    select("nav input")[0].send_keys("R 437")
    assert [found.is_displayed() for found in select("[data-speaker]:not([hidden])")] == [True] * 3
    select("#speakers tr:not([hidden]) a")[0].click()
    assert darkness(browser, select(".speaker:target .token")[0]).max() > 200
