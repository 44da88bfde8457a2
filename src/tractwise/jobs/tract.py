"""Each speaker's vocal tract length, and its oral and pharyngeal parts."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from tractwise.anatomy import lengths
from tractwise.corpus.records import Corpus
from tractwise.errors import TractwiseError, listing
from tractwise.formats.output import check_output, write_table
from tractwise.formats.read import is_table, read_corpus
from tractwise.formats.tables import read_table
from tractwise.jobs.options import command
from tractwise.measures.vowels import Names, select

if TYPE_CHECKING:
    from tractwise.jobs.labelling import LexiconSource, ModelSource

METHODS = {
    "all-vowels": (lengths.from_all_vowels, "a vowel with formants"),
    "two-vowels": (lengths.from_two_vowels, "F1-F3 of both /a/ and /i/"),
}
_LIKELY_HZ = {"f1": (120, 2000), "f2": (400, 5000)}  # a median outside these is in some other unit

log = logging.getLogger("tractwise")


@command
def tract(
    source: str | Path | Corpus | pd.DataFrame,
    output: str | Path | None = None,
    *,
    model: "ModelSource" = None,
    lexicon: "LexiconSource" = None,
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
        table = _read_vowels(source)
        everyone = table.speaker.unique().tolist()
        if vowels:
            ipa = table.vowel.map(select([set(table.vowel)], vowels))
            table = table.assign(ipa=ipa.where(ipa != "", table.get("ipa", "")))[ipa.notna().to_numpy()]
    else:
        from tractwise.jobs.measure import measure

        corpus = read_corpus(source)
        table, everyone = measure(corpus, model=model, lexicon=lexicon, vowels=vowels), list(corpus.by_speaker())
    estimate, needs = METHODS[method]
    speakers = pd.DataFrame({"speaker": everyone}).merge(estimate(table), "left", "speaker")
    speakers = speakers.fillna({"tokens": 0}).astype({"tokens": int}).round(3)
    if unknown := speakers.speaker[speakers.vtl_cm.isna()].tolist():
        if len(unknown) == len(speakers):
            raise TractwiseError(f"No speaker has a length, which needs {needs}.")
        log.warning("No length for %s: it needs %s.", listing(unknown), needs)
    if output is not None:
        write_table(speakers, output)
    return speakers


def _read_vowels(source: str | Path | pd.DataFrame) -> pd.DataFrame:
    table = read_table(source, required=["speaker", "vowel", "f1", "f2"], text=["ipa"], numeric=lengths.FORMANTS)
    table, name = table.reset_index(drop=True), "The table" if isinstance(source, pd.DataFrame) else source
    if table.empty:
        raise TractwiseError(f"{name} has no rows.")
    if (nameless := table.speaker == "").any():
        raise TractwiseError(f"{name} has no speaker in row {nameless.argmax() + 1}. Name the speaker in every row.")
    for column, (low, high) in _LIKELY_HZ.items():
        hz = table[column].astype(float)
        if (median := hz[hz > 0].median()) < low or median > high:
            raise TractwiseError(f"{name} has a median {column} of {median:.4g}. Give formants in Hz, not normalised.")
    return table
