"""Labels without their audio: what `score` compares."""

from pathlib import Path

from tractwise.corpus.cutting import with_boundaries
from tractwise.corpus.records import Corpus, Utterance
from tractwise.errors import TractwiseError
from tractwise.formats.audio import AUDIO_SUFFIXES
from tractwise.formats.files import is_result
from tractwise.formats.folder import has_audio_beside, read_folder
from tractwise.formats.kaldi import read_ctm, read_kaldi, read_keyed
from tractwise.formats.options import Options
from tractwise.problem_kinds import ProblemKind


def read_labels(source: str | Path | Corpus, *, results: bool) -> Corpus:
    """Read a corpus, TextGrids, an output folder, a CTM or a `text` file.

    The last two do not say whether they hold words or phones, so their labels are given as both. Of a folder that is
    both a corpus and an output folder, `results` chooses the output.
    """
    if isinstance(source, Corpus):
        return source
    path, options = Path(source).expanduser(), Options.parse()
    if not path.exists():
        raise TractwiseError(f"{path} does not exist. Give a corpus, an output folder, a text file or a CTM.")
    if path.is_dir() and (results and (path / "problems.csv").is_file() or not _has_audio(path)):
        path = _latest_result(path)
    if (path / "wav.scp").is_file():
        corpus = read_kaldi(path, options)
    elif path.is_dir() or path.suffix.lower() in AUDIO_SUFFIXES | {".textgrid"} or _is_transcript(path):
        corpus = read_folder(path, options, need_audio=False)
    elif path.suffix.lower() == ".ctm":
        rows = {id: [interval for _, interval in row] for id, row in read_ctm(path, options).items()}
        corpus = Corpus([with_boundaries(Utterance(id, id, "", path), row, row) for id, row in rows.items()])
    else:
        lines = {
            id: tuple(s for s in line.split() if not options.is_silence(s)) for id, line in read_keyed(path).items()
        }
        corpus = Corpus([Utterance(id, id, "", path, text=line, phone_text=line) for id, line in lines.items()])
    for problem in corpus.problems:
        if problem.problem in (
            ProblemKind.BAD_TEXTGRID,
            ProblemKind.BAD_LABELS,
            ProblemKind.UNCLEAR_TIERS,
            ProblemKind.UNREADABLE_TEXT,
            ProblemKind.UNREADABLE_FILE,
        ):
            raise TractwiseError(problem.detail)
    if not any(u.text or u.phone_text for u in corpus.utterances) and not (results and corpus.utterances):
        raise TractwiseError(f"{source} holds no labels. Give transcripts, TextGrids, a text file or a CTM.")
    return corpus


def _is_transcript(path: Path) -> bool:
    return path.suffix.lower() in (".txt", ".lab") and has_audio_beside(path)


def _has_audio(folder: Path) -> bool:
    return (folder / "wav.scp").is_file() or any(path.suffix.lower() in AUDIO_SUFFIXES for path in folder.rglob("*"))


def _latest_result(folder: Path) -> Path:
    """`recognize` writes `text`, and `align` writes `phones.ctm` beside TextGrids that also hold the words."""
    found = [
        folder / name for name in ("text", "text.new", "phones.ctm", "phones.new.ctm") if (folder / name).is_file()
    ]
    found = [path for path in found if is_result(path)] or ([] if (folder / "wav.scp").is_file() else found)
    latest = max(found, key=lambda path: path.stat().st_mtime_ns, default=folder)
    return (
        folder / "textgrids"
        if (latest == folder or latest.suffix == ".ctm") and (folder / "textgrids").is_dir()
        else latest
    )
