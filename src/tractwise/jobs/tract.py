"""Each speaker's vocal tract length, and its oral and pharyngeal parts."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd

from tractwise.anatomy import lengths
from tractwise.anatomy.vowels import Names
from tractwise.corpus.output import check_output, write_table
from tractwise.corpus.read import is_table, read_corpus
from tractwise.corpus.records import Corpus
from tractwise.corpus.tables import read_table
from tractwise.corpus.text import listing
from tractwise.errors import TractwiseError

METHODS = {"all-vowels": lengths.from_all_vowels, "two-vowels": lengths.from_two_vowels}

log = logging.getLogger("tractwise")


def tract(
    source: str | Path | Corpus | pd.DataFrame,
    output: str | Path | None = None,
    *,
    model: Any = None,
    lexicon: str | Path | None = None,
    vowels: Names = None,
    method: str = "all-vowels",
) -> pd.DataFrame:
    """A row for each speaker of a corpus, or of a table with `speaker`, `vowel`, `f1`, `f2` and perhaps `f3`, `f4`.

    Lengths are in cm on the anatomical scale, each with its standard deviation.

    Args:
        vowels: the labels to use, as in `measure`.
        method: "all-vowels", a posterior from every token, or "two-vowels", Naito's inverse from /a/ and /i/.
    """
    if method not in METHODS:
        raise TractwiseError(f"--method is {method!r}. Give {' or '.join(METHODS)}.")
    check_output(output, source, model, lexicon)
    if isinstance(source, pd.DataFrame) or (not isinstance(source, Corpus) and is_table(source)):
        table = read_table(source, required=["speaker", "vowel", "f1", "f2"], text=["ipa"], numeric=lengths.FORMANTS)
        everyone = table.speaker.unique()
    else:
        from tractwise.jobs.measure import measure

        corpus = read_corpus(source)
        table, everyone = measure(corpus, model=model, lexicon=lexicon, vowels=vowels), list(corpus.by_speaker())
    speakers = pd.DataFrame({"speaker": everyone}).merge(METHODS[method](table), "left", "speaker")
    speakers = speakers.fillna({"tokens": 0}).astype({"tokens": int}).round(3)
    if unknown := speakers.speaker[speakers.vtl_cm.isna()].tolist():
        log.warning("No length for %s, for want of vowels with formants.", listing(unknown))
    if output is not None:
        write_table(speakers, output)
    return speakers
