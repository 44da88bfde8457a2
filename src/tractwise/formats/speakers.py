"""Who speaks in a folder's recordings: from its sub-folders, and from the names that annotations give."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from tractwise.corpus.text import nfc
from tractwise.formats.annotations.speaker_labels import NUMBERED_SPEAKER
from tractwise.formats.options import Options
from tractwise.formats.pairing import RecordingFiles

_NOT_SPEAKERS = re.compile(r"(audio|sound|wav|flac|mp3|recording|clip|interview)s?([\W_]?files)?|data", re.I)


def default_speakers(recordings: Sequence[RecordingFiles], options: Options) -> dict[str, str]:
    """By recording id, who speaks where the annotation does not say.

    Unless `--speakers` gives another rule, that is the folder that holds the file: by its name if no two such folders
    have one name, and else by its path. A file outside any such folder is its own speaker.
    """
    folders = {files.id: _speaker_folders(files) for files in recordings}
    last_names = Counter(parts[-1] for parts in set(folders.values()) if parts)
    names_differ = all(count == 1 for count in last_names.values())
    speakers = {}
    for id, parts in folders.items():
        folder = "/".join(parts[-1:] if names_differ else parts)
        speakers[id] = nfc(options.speaker_by_rule(id) or folder or id)
    return speakers


def corpus_speakers(
    local_names: Mapping[str, Iterable[str]], defaults: Mapping[str, str], options: Options
) -> dict[str, dict[str, str]]:
    """For each recording, map the names that its annotation gives to speakers of the corpus.

    The name "" stands for the recording's default speaker. A name that comes under several default speakers, as `INT`
    does in two interviews, may be two people, so it gets the default speaker in front: `a/INT` and `b/INT`.
    Programs number the speakers of each recording anew, so a name such as `SPEAKER_00` gets the recording's instead.
    """

    def place(id: str, name: str) -> str:
        return id if NUMBERED_SPEAKER.fullmatch(name) else defaults[id]

    places = defaultdict(set)
    for id, names in local_names.items():
        for name in names:
            places[name].add(place(id, name))

    def speaker(id: str, name: str) -> str:
        if not name:
            return defaults[id]
        is_one_person = len(places[name]) == 1 or options.speakers == "tier"
        return name if is_one_person else f"{place(id, name)}/{name}"

    return {id: {name: speaker(id, name) for name in names} for id, names in local_names.items()}


def _speaker_folders(files: RecordingFiles) -> tuple[str, ...]:
    return tuple(folder for folder in files.folders if not _NOT_SPEAKERS.fullmatch(folder))
