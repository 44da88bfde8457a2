"""Any form of corpus, to records."""

from pathlib import Path

from tractwise.corpus.problems import report_problems
from tractwise.corpus.records import Corpus
from tractwise.errors import TractwiseError
from tractwise.formats.audio import AUDIO_SUFFIXES
from tractwise.formats.checks import check_against_audio
from tractwise.formats.kaldi import is_kaldi_directory, read_kaldi
from tractwise.formats.options import ChannelMap, NameList, reading


def read_corpus(
    source: str | Path | Corpus,
    *,
    tiers: NameList = None,
    word_tiers: NameList = None,
    phone_tiers: NameList = None,
    channels: ChannelMap = None,
    speakers: str | int | None = None,
    silence: NameList = None,
    encoding: str | None = None,
) -> Corpus:
    """Read an audio file, a folder of them, a Kaldi data directory or a TIMIT tree. A `Corpus` passes through.

    A file that cannot be used becomes one of the corpus's `problems`; if none can be used, that is an error.

    Args:
        tiers: the tiers that hold transcripts, one per speaker, by name or by position from 1.
        word_tiers, phone_tiers: the tiers that hold boundaries, where their names do not say so.
        channels: the channel to read, from 1, or one for each speaker, as in `{"Ann": 1, "Bob": 2}`.
        speakers: in a folder, what names the speaker: "folder" (the default), "top" (the topmost folder), "file",
            "prefix" (the file's name up to a dash, underscore or space), a number of leading letters, "tier", or
            "one" for a single speaker.
        silence: more labels that mean a pause.
        encoding: the encoding of text files that are not Unicode, such as "cp1251".
    """
    if isinstance(source, Corpus):
        return source
    from tractwise.formats.folder import read_folder  # here, so that the commands on tables do not load it

    path = Path(source).expanduser()
    if not path.exists():
        raise TractwiseError(f"{path} does not exist. Give an audio file, a folder of them or a Kaldi data directory.")
    if path.name == "wav.scp":
        path = path.parent
    with reading(
        tiers=tiers,
        word_tiers=word_tiers,
        phone_tiers=phone_tiers,
        channels=channels,
        speakers=speakers,
        silence=silence,
        encoding=encoding,
    ) as options:
        corpus = read_kaldi(path, options) if is_kaldi_directory(path) else read_folder(path, options)
        corpus = check_against_audio(corpus, options)
    if not corpus.utterances and not corpus.problems:
        raise TractwiseError(f"{path} holds no audio that can be used.")
    report_problems(corpus.problems, any_result=bool(corpus.utterances))
    return corpus


def check_exists(source: object) -> None:
    """Raise an error if DATA, a table or a corpus, is a path to nothing."""
    if isinstance(source, str | Path) and not Path(source).expanduser().exists():
        raise TractwiseError(f"{source} does not exist. Give a CSV table or a corpus.")


def is_table(source: object) -> bool:
    """Whether DATA is a table of tokens (a DataFrame, or a file that is not audio) and not a corpus."""
    if not isinstance(source, str | Path):
        return not isinstance(source, Corpus)
    path = Path(source).expanduser()
    return not path.is_dir() and path.suffix.lower() not in AUDIO_SUFFIXES and path.name != "wav.scp"
