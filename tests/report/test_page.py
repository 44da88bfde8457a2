import base64
import re
from dataclasses import replace
from html import unescape
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import soundfile

from tractwise.corpus.flags import Flag
from tractwise.corpus.problems import Problem
from tractwise.corpus.records import Interval, Source, Utterance
from tractwise.problem_kinds import ProblemKind
from tractwise.report import page
from tractwise.report.clips import LONGEST_S, RATE, VowelPlace, cut
from tractwise.report.page import render


def elements(html, tag):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda name, attributes: name == tag and found.append(dict(attributes))
    parser.feed(html)
    return found


def test_a_speaker_with_nothing_measured_is_still_listed(invent):
    given = invent(["heard", "mute", "absent"])
    vowels, speakers = given["vowels"], given["speakers"]
    vowels.loc[vowels.speaker == "mute", vowels.filter(regex=r"^f\d").columns] = np.nan
    vowels.loc[vowels.speaker == "mute", "flag"] = "too short"
    given["tracks"][30:] = np.nan
    speakers.loc[1:, speakers.filter(like="cm").columns] = np.nan
    speakers.loc[1:, "cluster"] = pd.NA
    html = render(**given | {"vowels": vowels[:60]})
    assert [row["data-speaker"] for row in elements(html, "tr") if row] == ["heard", "mute", "absent"]
    assert html.count("No vowel could be measured") == 2
    assert not re.search(r"\b(nan|None|NA)\b", re.sub(r'data-sound="[^"]*"', "", html))


def test_the_page_is_bounded_however_much_there_is(invent, monkeypatch):
    for name, value in {"MOST_SECTIONS": 4, "MOST_CLIPS": 8, "MOST_DOTS": 40, "PROBLEMS_PER_KIND": 3}.items():
        monkeypatch.setattr(page, name, value)
    given = invent(list("ABCDEFGH"))
    given["vowels"].loc[120:, "flag"] = "F1 jumps"
    given["corpus"].problems += [Problem(f"r{n}", ProblemKind.NO_AUDIO, f"detail {n}") for n in range(10)]
    html = render(**given)
    assert [s["data-speaker"] for s in elements(html, "section") if "id" in s] == list("EFGH")
    assert len(elements(html, "canvas")) == 8
    assert 40 <= sum(circle["r"] == "2.6" for circle in elements(html, "circle")) <= 48
    assert "10 recordings" in html and "detail 2" in html and "detail 3" not in html and "holds 7 more" in html
    targets = set(re.findall(r' id="([^"]+)"', html))
    assert set(re.findall(r'href="#([^"]+)"', html)) <= targets


def test_a_clip_stays_inside_its_recording(invent, tmp_path):
    path = invent(["A"])["corpus"].utterances[0].path
    phones = (Interval(0, 0.1, "a"), Interval(0.1, 7.9, "i"), Interval(7.9, 8, "u"))
    first, long, last = (cut(VowelPlace(Utterance("u", "r", "s", path, phones=phones), p.start, p.end)) for p in phones)
    assert first.start == 0 and [p.label for p in first.phones] == ["a", "i"] and first.phones[1].end == first.end
    assert np.allclose([long.start, long.end], [4 - LONGEST_S / 2, 4 + LONGEST_S / 2], atol=1e-3)
    assert abs(last.end - 8) < 1e-3
    assert cut(VowelPlace(Utterance("u", "r", "s", tmp_path / "gone.wav"), 1, 1.1)).sound == ""


def test_each_speaker_of_an_interview_is_heard_on_their_own_channel(invent, tmp_path):
    given, hz = invent(["A", "B"]), [500, 1500]
    soundfile.write(tmp_path / "talk.wav", 0.3 * np.sin(2 * np.pi * np.outer(np.arange(64000), hz) / 8000), 8000)
    given["vowels"] = given["vowels"].assign(recording="talk")
    given["vowels"].loc[[20, 50], "flag"] = "overlapped"
    given["corpus"].utterances = [
        Utterance(f"{u.id}{first}", "talk", u.speaker, tmp_path / "talk.wav", channel=n, phones=u.phones[first:][:15])
        for n, u in enumerate(given["corpus"].utterances)
        for first in (15, 0)
    ]
    html = render(**given)
    sounds = [np.frombuffer(base64.b64decode(b["data-sound"]), np.int8) for b in elements(html, "button") if b]
    assert np.allclose([np.abs(np.fft.rfft(sound, RATE)).argmax() for sound in sounds], hz, atol=2)
    assert re.findall(r'y="142">(.)<', html) == list("aui" * 2)


def test_flags_problems_and_recognised_labels_are_explained(invent):
    given = invent(["A"])
    corpus = given["corpus"]
    given["vowels"]["flag"] = "recognized"
    given["vowels"].loc[3, "flag"] = "recognized; clipped"
    corpus.problems.append(Problem("A", ProblemKind.NARROW_BAND, "detail"))
    for label, is_english in ("AA1", True), ("ɑ", False):
        phones = tuple(phone._replace(label=label) for phone in corpus.utterances[0].phones)
        corpus.utterances[0] = replace(corpus.utterances[0], phones=phones, source=Source.RECOGNIZED)
        text = unescape(render(**given | {"sources": {"recognised": 1}}))
        assert ("English phones" in text) == is_english
    for member in Flag.RECOGNIZED, Flag.CLIPPED, ProblemKind.NARROW_BAND:
        assert f"{member.meaning} {member.remedy}" in text


def test_paths_are_relative_to_the_corpus_or_to_its_audio(invent, tmp_path):
    given, folder = invent(["A"]), tmp_path / "my corpus"
    audio = given["corpus"].utterances[0].path
    for detail in f"Cannot read {folder / 'a.txt'}.", f"{audio} is short.", f"Nothing is in {folder}.":
        given["corpus"].problems.append(Problem("A", ProblemKind.BAD_INPUT, detail))
    html = render(**given, folder=folder)
    assert str(tmp_path.parent) not in html
    assert all(
        f"<td>{text}</td>" in html for text in ("Cannot read a.txt.", "tone.wav is short.", "Nothing is in my corpus.")
    )
