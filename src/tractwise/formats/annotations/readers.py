"""The table of annotation formats. A new format is one file in this folder, and one line here."""

from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from tractwise.formats.annotations.record import Annotation


class AnnotationFormat(NamedTuple):
    """How to read the files with one suffix."""

    reader: str  # as `file:function`, which is imported on first use, so that commands start at once
    keeps_tiers: bool = False  # its tiers are the user's own, and are copied into the TextGrids that we write
    may_be_data: bool = False  # most files with this suffix are not annotations, so one without audio is no problem

    def read(self, path: Path, audio: Path) -> Annotation:
        """Read the annotation at `path` of the recording at `audio`."""
        return resolve_name(f"{__package__}.{self.reader}")(path, audio)


# By suffix, in order of preference: of the files beside a recording, the first that holds labels is used.
FORMATS = {
    ".phn": AnnotationFormat("timit:read_timit"),
    ".textgrid": AnnotationFormat("praat:read_praat", keeps_tiers=True),
    ".lab": AnnotationFormat("transcripts:read_transcript"),
    ".txt": AnnotationFormat("transcripts:read_transcript"),
    ".eaf": AnnotationFormat("elan:read_elan", keeps_tiers=True),
    ".cha": AnnotationFormat("chat:read_chat"),
    ".json": AnnotationFormat("whisper:read_whisper", may_be_data=True),
    ".vtt": AnnotationFormat("subtitles:read_subtitles"),
    ".srt": AnnotationFormat("subtitles:read_subtitles"),
    ".tsv": AnnotationFormat("timed_tables:read_timed_table", may_be_data=True),
    ".csv": AnnotationFormat("timed_tables:read_timed_table", may_be_data=True),
}
