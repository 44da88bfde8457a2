"""The names of the TextGrids in an output folder, and the removal of those that the inputs no longer bear out."""

import re
from pathlib import Path
from urllib.parse import unquote

from tractwise.corpus.records import Corpus, Recording
from tractwise.formats.files import is_result
from tractwise.formats.pairing import has_audio_beside
from tractwise.problem_kinds import ProblemKind

_UNSAFE_IN_PATH = re.compile(
    r"^/|/$|(?<=/)/"  # an absolute path, or an empty part
    r"|(?<![^/])\.(?=\.?(?:/|$))"  # `.` and `..`
    r'|[\\:*?"<>|\x00-\x1f]|[. ](?=/)'  # what Windows forbids
    r"|(?<![^/])(?i:(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:[./]|$))\w)"  # and its devices
    r"|%(?=[0-9A-Fa-f]{2})"  # what would read as one of these escapes
)


def textgrid_path(folder: Path, id: str, audio: Path | None = None) -> Path:
    """Where a recording's TextGrid goes: inside the folder, under a name that any system allows and no other id has.

    An id that is the path of its audio file is allowed here as it is, so the TextGrid can be copied back beside that.
    """
    if audio is None or _corpus_folder(id, audio) is None:
        id = _UNSAFE_IN_PATH.sub(lambda match: f"%{ord(match[0]):02X}", id)
    return folder / f"{id}.TextGrid"


def id_of_textgrid(name: str) -> str:
    """The id from which `textgrid_path` makes this name, without its suffix."""
    id = unquote(name)
    return id if textgrid_path(Path(), id) == Path(f"{name}.TextGrid") else name


def remove_stale_textgrids(corpus: Corpus, folder: Path, written: set[Path], is_rerun: bool) -> None:
    """Remove our unedited TextGrids of recordings that now fail and, on a rerun, of those that have left the corpus.

    `written` holds this run's TextGrids. One whose audio is only missing stays, as the audio may come back.
    """
    tried = {*(u.recording for u in corpus.utterances), *(p.recording for p in corpus.problems)}
    without_audio = {problem.recording for problem in corpus.problems if problem.problem == ProblemKind.NO_AUDIO}
    labelled = {utterance.recording for utterance in corpus.utterances if utterance.phones or utterance.words}
    first = next(iter(corpus.recordings.values()), None)
    for path in sorted(set(folder.rglob("*.TextGrid")) - written):
        name = path.relative_to(folder).with_suffix("").as_posix()
        base_name = re.sub(r"(\.new)+$", "", name)  # of a result that went beside somebody's work
        spellings = {name, base_name, id_of_textgrid(base_name)}
        if spellings & (without_audio | labelled):
            continue
        has_failed = bool(spellings & tried)
        is_known = any(spelling in corpus.recordings for spelling in spellings)
        has_left = is_rerun and first is not None and not is_known and not _is_still_beside(base_name, first)
        if (has_failed or has_left) and is_result(path):
            is_input = any(has_audio_beside(folder / f"{spelling}.TextGrid") for spelling in (name, base_name))
            if not is_input:
                path.unlink()


def _is_still_beside(id: str, other: Recording) -> bool:
    """Whether the folder of another recording holds this one too, as when one file of a corpus is run again."""
    corpus_folder = _corpus_folder(other.id, other.path)
    return corpus_folder is not None and has_audio_beside(corpus_folder / f"{id}.TextGrid")


def _corpus_folder(id: str, audio: Path) -> Path | None:
    """The folder from which `id` is the path of `audio`, if there is one."""
    parts = tuple(id.split("/"))
    if ".." in parts or (*audio.parent.parts, audio.stem)[-len(parts) :] != parts:
        return None
    return audio.parents[len(parts) - 1]
