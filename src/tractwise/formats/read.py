"""Any form of corpus, to records."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from tractwise.corpus.records import Corpus
from tractwise.errors import TractwiseError, listing
from tractwise.formats.audio import AUDIO_SUFFIXES
from tractwise.formats.checks import check_audio
from tractwise.formats.folder import read_folder
from tractwise.formats.kaldi import read_kaldi
from tractwise.formats.options import Options

Names = str | int | Sequence[str | int] | None

log = logging.getLogger("tractwise")


def read_corpus(
    source: str | Path | Corpus,
    *,
    tiers: Names = None,
    word_tiers: Names = None,
    phone_tiers: Names = None,
    channels: str | int | Mapping[str, int] | None = None,
    speakers: str | int | None = None,
    silence: Names = None,
) -> Corpus:
    """Read an audio file, a folder of them, a Kaldi data directory or a TIMIT tree. A `Corpus` passes through.

    A file that cannot be used becomes one of the corpus's `problems`; if none can be used, that is an error.

    Args:
        tiers: the TextGrid tiers that hold transcripts, one per speaker, by name or by position from 1.
        word_tiers, phone_tiers: the tiers that hold boundaries, where their names do not say so.
        channels: the channel to read, from 1, or one for each speaker, as in `{"Ann": 1, "Bob": 2}`.
        speakers: in a folder, what names the speaker: "folder" (the default), "top" (the topmost folder), "file",
            "prefix" (the file's name up to a dash, underscore or space), a number of leading letters, "tier", or
            "one" for a single speaker.
        silence: more labels that mean a pause.
    """
    if isinstance(source, Corpus):
        return source
    options = Options.parse(
        tiers=tiers,
        word_tiers=word_tiers,
        phone_tiers=phone_tiers,
        channels=channels,
        speakers=speakers,
        silence=silence,
    )
    path = Path(source).expanduser()
    if not path.exists():
        raise TractwiseError(f"{path} does not exist. Give an audio file, a folder of them or a Kaldi data directory.")
    if path.name == "wav.scp":
        path = path.parent
    corpus = read_kaldi(path, options) if (path / "wav.scp").is_file() else read_folder(path, options)
    names = {name for u in corpus.utterances for name in (u.speaker, u.speaker.rpartition("/")[2])}
    if names and (unknown := options.channels.keys() - names - {""}):
        raise TractwiseError(
            f"--channels names {listing(sorted(unknown))}, but the speakers are {listing(sorted(names))}."
        )
    corpus = check_audio(corpus, options)
    if not corpus.utterances:
        reasons = "".join(f"\n  {problem.detail}" for problem in corpus.problems[:10])
        raise TractwiseError(f"{path} holds no audio that can be used.{reasons}")
    for kind in dict.fromkeys(problem.problem for problem in corpus.problems):
        recordings = dict.fromkeys(problem.recording for problem in corpus.problems if problem.problem == kind)
        log.warning("%s: %s", kind[0].upper() + kind[1:], listing(recordings))
    return corpus


def is_table(source: object) -> bool:
    """Whether DATA is a table of tokens (a DataFrame, or a file that is not audio) and not a corpus."""
    if not isinstance(source, str | Path):
        return not isinstance(source, Corpus)
    path = Path(source).expanduser()
    return not path.is_dir() and path.suffix.lower() not in AUDIO_SUFFIXES and path.name != "wav.scp"
