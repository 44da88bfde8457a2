"""The table of annotation formats. A new format is one file in this folder, and one line here."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tractwise.formats.annotations.chat import read_chat
from tractwise.formats.annotations.elan import read_elan
from tractwise.formats.annotations.praat import read_praat
from tractwise.formats.annotations.record import Annotation
from tractwise.formats.annotations.subtitles import read_subtitles
from tractwise.formats.annotations.timed_tables import read_timed_table
from tractwise.formats.annotations.timit import read_timit
from tractwise.formats.annotations.transcripts import read_transcript
from tractwise.formats.annotations.whisper import read_whisper


class AnnotationFormat(NamedTuple):
    """How to read the files with one suffix."""

    read: Callable[[Path, Path], Annotation]  # takes the paths of the annotation and of its audio
    keeps_tiers: bool = False  # its tiers are the user's own, and are copied into the TextGrids that we write
    may_be_data: bool = False  # most files with this suffix are not annotations, so one without audio is no problem


# By suffix, in order of preference: of the files beside a recording, the first that holds labels is used.
FORMATS = {
    ".phn": AnnotationFormat(read_timit),
    ".textgrid": AnnotationFormat(read_praat, keeps_tiers=True),
    ".lab": AnnotationFormat(read_transcript),
    ".txt": AnnotationFormat(read_transcript),
    ".eaf": AnnotationFormat(read_elan, keeps_tiers=True),
    ".cha": AnnotationFormat(read_chat),
    ".json": AnnotationFormat(read_whisper, may_be_data=True),
    ".vtt": AnnotationFormat(read_subtitles),
    ".srt": AnnotationFormat(read_subtitles),
    ".tsv": AnnotationFormat(read_timed_table, may_be_data=True),
    ".csv": AnnotationFormat(read_timed_table, may_be_data=True),
}
