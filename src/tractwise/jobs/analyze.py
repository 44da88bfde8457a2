"""The main job: a folder of recordings in; phones, vowels, vocal tracts and speaker clusters out."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from tractwise.anatomy.usable import usable_formants
from tractwise.corpus.problems import Problem, report_problems
from tractwise.corpus.records import Corpus, Source
from tractwise.errors import TractwiseError
from tractwise.formats.files import write_result
from tractwise.formats.label_output import write_textgrids
from tractwise.formats.output import check_output, write_problems, write_table
from tractwise.formats.read import read_corpus
from tractwise.jobs.labelling import LexiconSource, ModelSource, with_phones
from tractwise.jobs.measure import check_measured
from tractwise.jobs.options import command
from tractwise.jobs.problems import problems_written
from tractwise.jobs.tract import tract_table
from tractwise.labelling.guesses import write_guesses
from tractwise.measures.vowel_table import measure_vowels
from tractwise.measures.vowels import VowelNames, vowel_tokens
from tractwise.problem_kinds import ProblemKind
from tractwise.report.page import render
from tractwise.speakers.length_clusters import tract_clusters


@dataclass(frozen=True, repr=False)
class Analysis:
    """What `analyze` found."""

    corpus: Corpus  # the utterances with their words and phones, and the problems met
    vowels: pd.DataFrame  # as from `measure`
    speakers: pd.DataFrame  # as from `tract`, with `cluster`
    report: Path | None = None  # where the page was written

    def __repr__(self) -> str:
        return (
            f"Speakers: {len(self.speakers)}, clusters: {self.speakers.cluster.nunique()}, vowels: {len(self.vowels)}, "
            f"flagged: {(self.vowels.flag != '').sum()}, problems: {len(self.corpus.problems)}."
        )


@command
def analyze(
    source: str | Path | Corpus,
    output: str | Path | None = None,
    *,
    model: ModelSource = None,
    lexicon: LexiconSource = None,
    vowels: VowelNames = None,
) -> Analysis:
    """Label a corpus, measure its vowels, estimate each speaker's vocal tract and cluster the speakers.

    Phone boundaries that exist are kept, transcripts are aligned, and speech without either is recognised.

    Args:
        output: a folder for `textgrids/`, `vowels.csv`, `speakers.csv`, `problems.csv`, `report.html` and, if any
            pronunciation was guessed, `guessed.dict`.
        vowels: the labels to measure, as in `measure`.
    """
    check_output(output, source, model, lexicon, folder=True)
    given = read_corpus(source)
    with problems_written(output):
        corpus = with_phones(given, model=model, lexicon=lexicon)
    if output is not None:  # now, so that the labels are safe if measuring fails
        write_textgrids(corpus, Path(output, "textgrids"))
        write_guesses(corpus, Path(output, "guessed.dict"), lexicon)
        write_problems(corpus.problems, Path(output, "problems.csv"))

    try:
        table, tracks, problems = measure_vowels(vowel_tokens(corpus, vowels))
    except TractwiseError as error:  # no vowel was found
        _add_problems(corpus, [Problem("", ProblemKind.NO_VOWELS, str(error))], output)
        raise
    corpus = _add_problems(corpus, problems + _speakers_without_vowels(given, corpus, table), output)
    check_measured(table)

    speakers = tract_table(table, given.speaker_names())
    speakers["cluster"] = tract_clusters(speakers)
    if output is None:
        return Analysis(corpus, table, speakers)

    write_table(table, Path(output, "vowels.csv"))
    write_table(speakers, Path(output, "speakers.csv"))
    path = None if isinstance(source, Corpus) else Path(source).expanduser()
    title = path.resolve().name if path else "Corpus"
    folder = path.parent if path and path.is_file() else path
    page = render(title, corpus, _count_recordings(given, corpus), table, tracks, speakers, folder)
    return Analysis(corpus, table, speakers, write_result(page, Path(output, "report.html")))


def _add_problems(corpus: Corpus, problems: list[Problem], output: str | Path | None) -> Corpus:
    """Report further problems, and write all of them at once, so that they are safe if the run ends here."""
    report_problems(problems)
    corpus = replace(corpus, problems=list(dict.fromkeys(corpus.problems + problems)))
    if output is not None:
        write_problems(corpus.problems, Path(output, "problems.csv"))
    return corpus


def _speakers_without_vowels(given: Corpus, labelled: Corpus, table: pd.DataFrame) -> list[Problem]:
    """Name each speaker of the `given` corpus for whom no row counts, with their first recording."""
    first_recordings: dict[str, str] = {}
    for utterance in given.utterances:
        for speaker in utterance.word_speakers or (utterance.speaker,):
            first_recordings.setdefault(speaker, utterance.recording)
    heard = {utterance.speaker for utterance in labelled.utterances if utterance.phones}
    measured = set(table.speaker[table.f1.notna()])
    usable = set(table.speaker[usable_formants(table).notna().any(axis=1)])
    problems = []
    for speaker, recording in first_recordings.items():
        if speaker in usable:
            continue
        if speaker in measured:
            detail = f"Every vowel of {speaker} is overlapped or a mismatch, so none counts. Check their transcripts."
        elif speaker in heard:
            detail = f"No vowel of {speaker} could be measured. Check their TextGrids."
        else:
            detail = f"No speech of {speaker} was found. Check their recordings and transcripts."
        problems.append(Problem(recording, ProblemKind.NO_VOWELS, detail))
    return problems


def _count_recordings(given: Corpus, labelled: Corpus) -> Counter[str]:
    """Count the recordings that got their phones in each way, and those that got none. A later way below prevails."""
    ways = {utterance.recording: "left out" for utterance in given.utterances}
    ways |= {problem.recording: "left out" for problem in given.problems}
    ways |= {u.recording: "aligned" for u in labelled.utterances if u.phones}
    ways |= {u.recording: "already labelled" for u in given.utterances if u.phones}
    ways |= {u.recording: "recognised" for u in labelled.utterances if u.source is Source.RECOGNIZED}
    return Counter(ways.values())
