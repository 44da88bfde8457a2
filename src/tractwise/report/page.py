"""The report: one HTML page that holds its own figures and sounds."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from tractwise.corpus.problems import Problem
from tractwise.corpus.records import Corpus, Source, Utterance
from tractwise.parallel import parallel_map
from tractwise.report import clips, figures
from tractwise.report.doubts import doubts, worth_a_look

# The page stays light whatever the corpus: the more speakers, the less of each. The CSV files hold everything.
SECTIONS = 1000  # speakers with a section of their own
CLIPS, CLIPS_EACH = 1500, 6
DOTS, DOTS_EACH = 25_000, 500
PROBLEMS_EACH = 200

CLUSTER_HUES = (30, 255, 145, 320, 80)

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_templates.filters["shown"] = lambda value, form="": "–" if pd.isna(value) else format(value, form)
_templates.tests["known"] = lambda value: not pd.isna(value)
_templates.globals.update(figures=figures, clips=clips)


def render(
    title: str,
    corpus: Corpus,
    sources: Mapping[str, int],
    vowels: pd.DataFrame,
    tracks: np.ndarray,
    speakers: pd.DataFrame,
) -> str:
    """The page for a labelled corpus, its tables, and the formant `tracks` [token, point, formant] of its vowels.

    `sources` counts the recordings by how they got their phones.
    """
    columns = ["recording", "speaker", "word", "vowel", "stress", "start_s", "end_s", "duration_s", "f0"]
    tokens = vowels[[*columns, "f1", "f2", "f3"]].assign(flag=vowels.flag.fillna(""), word=vowels.word.fillna(""))
    tokens = tokens.join(doubts(vowels))
    speakers = _described(speakers, tokens, corpus)
    detailed = speakers.nlargest(SECTIONS, "doubtful").sort_index()
    speakers["linked"] = speakers.index.isin(detailed.index)
    theirs, count = tokens[tokens.speaker.isin(detailed.speaker)], max(len(detailed), 1)
    chosen = worth_a_look(theirs, min(CLIPS // count, CLIPS_EACH))
    return _templates.get_template("page.html").render(
        title=title,
        sources=sources,
        seconds=sum(phone.end - phone.start for utterance in corpus.utterances for phone in utterance.phones),
        vowels=len(tokens),
        flagged=(tokens.flag != "").sum(),
        flags=Counter(reason for flag in tokens.flag if flag for reason in flag.split("; ")).most_common(),
        problems=_by_kind(corpus.problems),
        problems_each=PROBLEMS_EACH,
        speakers=list(speakers.itertuples()),
        detailed=list(detailed.itertuples()),
        facts=sorted({name for facts in corpus.speaker_facts.values() for name in facts}),
        clusters=list(_clusters(speakers).itertuples()),
        length=figures.length_axis(speakers),
        tracts=figures.tract_map(speakers),
        spaces=figures.vowel_spaces(theirs, chosen.index, min(DOTS // count, DOTS_EACH)),
        examples=_examples(chosen, tracks, corpus),
    )


def _described(speakers: pd.DataFrame, tokens: pd.DataFrame, corpus: Corpus) -> pd.DataFrame:
    """The table of speakers, with what the page says of each."""
    names = speakers.speaker
    doubtful = ((tokens.flag != "") | (tokens.rival != "")).groupby(tokens.speaker)
    guessed = {utterance.speaker for utterance in corpus.utterances if utterance.source is Source.RECOGNIZED}
    return speakers.assign(
        vowels=doubtful.size().reindex(names, fill_value=0).to_numpy(),
        doubtful=doubtful.sum().reindex(names, fill_value=0).to_numpy(),
        recognized=names.isin(guessed),
        facts=[corpus.speaker_facts.get(name, {}) for name in names],
        hue=[
            0 if pd.isna(cluster) else CLUSTER_HUES[(cluster - 1) % len(CLUSTER_HUES)] for cluster in speakers.cluster
        ],
    ).reset_index(drop=True)


def _clusters(speakers: pd.DataFrame) -> pd.DataFrame:
    groups = speakers.groupby(["cluster", "hue"])
    return groups[["vtl_cm", "oral_cm", "pharyngeal_cm"]].mean().assign(speakers=groups.size()).reset_index()


def _by_kind(problems: list[Problem]) -> dict[str, list[Problem]]:
    kinds: dict[str, list[Problem]] = defaultdict(list)
    for problem in dict.fromkeys(problems):
        kinds[problem.problem].append(problem)
    return kinds


def _examples(chosen: pd.DataFrame, tracks: np.ndarray, corpus: Corpus) -> dict[str, list[tuple[Any, figures.Picture]]]:
    """Each speaker's chosen tokens, with their pictures."""
    spoken: dict[tuple[str, str], list[Utterance]] = defaultdict(list)
    for utterance in sorted((u for u in corpus.utterances if u.phones), key=lambda u: u.phones[0].start):
        spoken[utterance.recording, utterance.speaker].append(utterance)
    spans = []
    for token in chosen.sort_index().itertuples():  # recording by recording, so that an MP3 is decoded once
        own = spoken[token.recording, token.speaker]
        place = bisect_right(own, (token.start_s + token.end_s) / 2, key=lambda u: u.phones[0].start)
        spans.append((own[place - 1], token.start_s, token.end_s))
    cut = dict(zip(sorted(chosen.index), parallel_map(clips.cut, spans, "Cutting clips"), strict=True))
    examples = defaultdict(list)
    for token in chosen.itertuples():
        picture = figures.picture(cut[token.Index], token.start_s, token.end_s, tracks[token.Index])
        examples[token.speaker].append((token, picture))
    return examples
