"""Formants, pitch and duration of every vowel."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from tractwise.acoustics.formants import POINTS
from tractwise.corpus.problems import Problem
from tractwise.corpus.records import Corpus
from tractwise.errors import TractwiseError, listing
from tractwise.formats.output import check_output, write_table
from tractwise.formats.read import read_corpus
from tractwise.jobs.options import command
from tractwise.measures.measurement import MIDDLE, measure_tokens
from tractwise.measures.normalisation import normalised
from tractwise.measures.vowels import Names, Token, find_tokens

if TYPE_CHECKING:
    from tractwise.jobs.labelling import LexiconSource, ModelSource

log = logging.getLogger("tractwise")


class Measured(NamedTuple):
    """The vowel table, F1-F4 in Hz [row, point, formant] at 10 to 90% of each vowel, and what went wrong."""

    table: pd.DataFrame
    tracks: np.ndarray
    problems: list[Problem]


@command
def measure(
    source: str | Path | Corpus,
    output: str | Path | None = None,
    *,
    model: "ModelSource" = None,
    lexicon: "LexiconSource" = None,
    vowels: Names = None,
    tracks: bool = False,
) -> pd.DataFrame:
    """A row for each vowel of a corpus, which is aligned or recognised first where it has no phone boundaries.

    Args:
        vowels: the labels to measure, each with its IPA if wanted: `"a,ii=iː"`. The default is every vowel in ARPAbet,
            IPA or SAMPA.
        tracks: give F1-F4 at every tenth of the vowel, in columns `f1_10` to `f4_90`.
    """
    check_output(output, source, model, lexicon)
    corpus = read_corpus(source)
    if not all(utterance.phones for utterance in corpus.utterances):
        from tractwise.jobs.labelling import with_phones

        corpus = with_phones(corpus, model=model, lexicon=lexicon)
    table, _, problems = measure_labelled(corpus, vowels=vowels, tracks=tracks)
    for problem in problems:
        log.warning("%s: %s", problem.recording, problem.detail)
    if wordless := corpus.by_speaker().keys() - set(table.speaker):
        log.warning("No label of %s counts as a vowel. --vowels names those that do.", listing(sorted(wordless)))
    if table.f1.isna().all():
        raise TractwiseError(f"No vowel could be measured: {table.flag.mode()[0]}. Check the audio and its boundaries.")
    if output is not None:
        write_table(table, output)
    return table


def measure_labelled(corpus: Corpus, *, vowels: Names = None, tracks: bool = False) -> Measured:
    """As `measure`, for the utterances that have phone boundaries. The problems are those met here only."""
    tokens = find_tokens(corpus, vowels)
    found, problems = measure_tokens(tokens)
    table = pd.DataFrame(tokens, columns=Token._fields).loc[:, :"end_s"].astype({"stress": "Int64"})
    table = table.assign(duration_s=table.end_s - table.start_s).round(6)
    hz = {"f0": found.f0}
    hz |= {f"f{k + 1}": found.hz[:, MIDDLE, k] for k in range(4)}
    hz |= {f"b{k + 1}": found.widths[:, k] for k in range(4)}
    for point in range(len(POINTS)) if tracks else (1, MIDDLE, 7):
        hz |= {f"f{k + 1}_{100 * POINTS[point]:.0f}": found.hz[:, point, k] for k in range(4 if tracks else 3)}
    table = pd.concat([table, pd.DataFrame(hz, dtype=float).round(1)], axis=1)
    return Measured(pd.concat([table, normalised(table)], axis=1).assign(flag=found.flags), found.hz, problems)
