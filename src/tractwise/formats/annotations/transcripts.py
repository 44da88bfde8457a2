"""`.txt` and `.lab` files, which are told apart by their content."""

from pathlib import Path

from tractwise.formats.annotations.chat import is_chat, parse_chat
from tractwise.formats.annotations.htk import parse_htk, parse_xlabel
from tractwise.formats.annotations.plain import parse_plain
from tractwise.formats.annotations.record import MAX_TRANSCRIPT_MIB, Annotation
from tractwise.formats.annotations.subtitles import is_subtitles, parse_subtitles
from tractwise.formats.annotations.timed_tables import parse_timed_table
from tractwise.formats.annotations.timit import timit_sentence
from tractwise.formats.checks import check_word_count
from tractwise.formats.text import read_text


def read_transcript(path: Path, audio: Path) -> Annotation:
    """Read a text in any of the formats that get saved under these suffixes. What is in none of them is plain text."""
    text = read_text(path, MAX_TRANSCRIPT_MIB)
    sentence = timit_sentence(text, audio)
    if sentence is not None:
        return parse_plain(sentence, path)
    if is_chat(text):
        return parse_chat(text, path)
    if is_subtitles(text):
        return parse_subtitles(text, path)
    timed = parse_htk(text, path) or parse_xlabel(text, path) or parse_timed_table(text, path, audio)
    if timed:
        return timed
    check_word_count(len(text.split()), audio)
    return parse_plain(text, path)
