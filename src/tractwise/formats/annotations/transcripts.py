"""`.txt` and `.lab` files, which are told apart by their content."""

from pathlib import Path

from tractwise.corpus.text import split_words
from tractwise.formats.annotations.record import MAX_TRANSCRIPT_MIB, Annotation
from tractwise.formats.annotations.timed_tables import parse_timed_table
from tractwise.formats.annotations.timit import timit_sentence
from tractwise.formats.text import read_text


def read_transcript(path: Path, audio: Path) -> Annotation:
    """Read the tiers of a transcript with times, or else the words of a plain one."""
    text = read_text(path, MAX_TRANSCRIPT_MIB)
    sentence = timit_sentence(text, audio)
    if sentence is not None:
        return Annotation(text=split_words(sentence))
    return parse_timed_table(text, path) or Annotation(text=split_words(text))
