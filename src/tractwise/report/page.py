"""The report: one HTML page that holds its own figures and sounds."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np
import pandas as pd

from tractwise.corpus.flags import Flag, parse_flags
from tractwise.corpus.problems import Problem
from tractwise.corpus.records import Corpus, Source, Utterance
from tractwise.measures.tokens import phone_sets
from tractwise.parallel import parallel_map
from tractwise.problem_kinds import ProblemKind
from tractwise.report import clips, figures
from tractwise.report.paths import problems_with_relative_paths
from tractwise.report.review import classify_labels, worth_a_look

# The page stays light whatever the corpus: the more speakers, the less of each. The CSV files hold everything.
MOST_SECTIONS = 1000  # speakers with a section of their own
MOST_CLIPS, CLIPS_PER_SPEAKER = 1500, 6
MOST_DOTS, DOTS_PER_SPEAKER = 25_000, 500
PROBLEMS_PER_KIND = 200

_CLUSTER_HUES = (30, 255, 145, 320, 80)
_TOKEN_COLUMNS = ["recording", "speaker", "vowel", "stress", "start_s", "end_s", "duration_s", "f0", "f1", "f2", "f3"]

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


class _Example(NamedTuple):
    token: figures.Row
    spectrogram: figures.Spectrogram


def render(
    title: str,
    corpus: Corpus,
    sources: Mapping[str, int],
    vowels: pd.DataFrame,
    tracks: np.ndarray,
    speakers: pd.DataFrame,
    folder: Path | None = None,
) -> str:
    """Make the page for a labelled corpus and its tables of vowels and speakers.

    Args:
        sources: how many recordings got their phones in each way.
        tracks: the formants [token, point, formant] of the rows of `vowels`.
        folder: where the corpus lies. The page is meant to be shared, so its paths leave that out.
    """
    tokens = vowels[_TOKEN_COLUMNS].assign(flag=vowels.flag.fillna(""), word=vowels.word.fillna(""))
    tokens = tokens.join(classify_labels(vowels))
    speakers = _describe_speakers(speakers, tokens, corpus)

    detailed = speakers.nlargest(MOST_SECTIONS, "flagged").sort_index()
    speakers["linked"] = speakers.index.isin(detailed.index)
    detailed_tokens = tokens[tokens.speaker.isin(detailed.speaker)]
    sections = max(len(detailed), 1)
    examples = worth_a_look(detailed_tokens, min(MOST_CLIPS // sections, CLIPS_PER_SPEAKER))
    dots = min(MOST_DOTS // sections, DOTS_PER_SPEAKER)

    return _templates.get_template("page.html").render(
        title=title,
        sources=sources,
        seconds=sum(phone.end - phone.start for utterance in corpus.utterances for phone in utterance.phones),
        vowels=len(tokens),
        flagged=(tokens.flag != "").sum(),
        flags=_count_flags(tokens.flag),
        recognized_in_english=phone_sets(corpus)[Source.RECOGNIZED].is_arpabet,
        problems=_by_kind(problems_with_relative_paths(corpus, folder)),
        problems_each=PROBLEMS_PER_KIND,
        speakers=list(speakers.itertuples()),
        detailed=list(detailed.itertuples()),
        facts=sorted({name for facts in corpus.speaker_facts.values() for name in facts}),
        clusters=list(_cluster_means(speakers).itertuples()),
        length=figures.length_axis(speakers),
        tracts=figures.tract_map(speakers),
        spaces=figures.vowel_spaces(detailed_tokens, examples.index, dots),
        examples=_illustrate(examples, tracks, corpus),
    )


def _describe_speakers(speakers: pd.DataFrame, tokens: pd.DataFrame, corpus: Corpus) -> pd.DataFrame:
    """Add what the page says of each speaker to the table of speakers."""
    names = speakers.speaker
    flagged = (tokens.flag != "").groupby(tokens.speaker)
    recognized = {utterance.speaker for utterance in corpus.utterances if utterance.source is Source.RECOGNIZED}
    hues = [0 if pd.isna(n) else _CLUSTER_HUES[(n - 1) % len(_CLUSTER_HUES)] for n in speakers.cluster]
    return speakers.assign(
        vowels=flagged.size().reindex(names, fill_value=0).to_numpy(),
        flagged=flagged.sum().reindex(names, fill_value=0).to_numpy(),
        recognized=names.isin(recognized),
        facts=[corpus.speaker_facts.get(name, {}) for name in names],
        hue=hues,
    ).reset_index(drop=True)


def _cluster_means(speakers: pd.DataFrame) -> pd.DataFrame:
    clusters = speakers.groupby(["cluster", "hue"])
    return clusters[["vtl_cm", "oral_cm", "pharyngeal_cm"]].mean().assign(speakers=clusters.size()).reset_index()


def _count_flags(cells: pd.Series) -> list[tuple[Flag, int]]:
    """Count the tokens that have each flag, the commonest flag first."""
    counts = Counter(reason for cell in cells if cell for reason in parse_flags(cell))
    return [(Flag(reason), count) for reason, count in counts.most_common()]


def _by_kind(problems: list[Problem]) -> dict[ProblemKind, list[Problem]]:
    kinds = defaultdict(list)
    for problem in dict.fromkeys(problems):
        kinds[problem.problem].append(problem)
    return kinds


def _illustrate(tokens: pd.DataFrame, tracks: np.ndarray, corpus: Corpus) -> dict[str, list[_Example]]:
    """Give these tokens their spectrograms, and list them by speaker."""
    in_corpus_order = tokens.sort_index()  # recording by recording, so that an MP3 is decoded once
    cut = parallel_map(clips.cut, _locate(in_corpus_order, corpus), "Cutting clips")
    clip_of = dict(zip(in_corpus_order.index, cut, strict=True))
    examples = defaultdict(list)
    for token in tokens.itertuples():
        spectrogram = figures.spectrogram(clip_of[token.Index], token.start_s, token.end_s, tracks[token.Index])
        examples[token.speaker].append(_Example(token, spectrogram))
    return examples


def _locate(tokens: pd.DataFrame, corpus: Corpus) -> list[clips.VowelPlace]:
    """Find the utterance in which each token lies."""

    def first_phone_start(utterance: Utterance) -> float:
        return utterance.phones[0].start

    spoken = defaultdict(list)
    for utterance in sorted((u for u in corpus.utterances if u.phones), key=first_phone_start):
        spoken[utterance.recording, utterance.speaker].append(utterance)
    places = []
    for token in tokens.itertuples():
        utterances = spoken[token.recording, token.speaker]
        begun = bisect_right(utterances, (token.start_s + token.end_s) / 2, key=first_phone_start)
        places.append(clips.VowelPlace(utterances[begun - 1], token.start_s, token.end_s))
    return places
