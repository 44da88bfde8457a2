"""The report is meant to be shared, so it does not say where the corpus lies on its owner's machine."""

import os
import re
from collections import defaultdict
from pathlib import Path

from tractwise.corpus.problems import Problem
from tractwise.corpus.records import Corpus


def problems_with_relative_paths(corpus: Corpus, folder: Path | None) -> list[Problem]:
    """The corpus's problems, with the paths in their details made relative to its folder."""
    folders = sorted({str(path) for path in _private_folders(corpus, folder)}, key=len, reverse=True)
    if not folders:
        return corpus.problems
    any_folder = "|".join(map(re.escape, folders))
    prefix = re.compile(rf"(?<![\w/\\])(?:{any_folder})(?:(?P<separator>[/\\])|(?![\w-]))")

    def shortened(found: re.Match[str]) -> str:
        return "" if found["separator"] else Path(found[0]).name

    return [problem._replace(detail=prefix.sub(shortened, problem.detail)) for problem in corpus.problems]


def _private_folders(corpus: Corpus, folder: Path | None) -> list[Path]:
    """The corpus's own folder, and the one that holds any of its audio that lies elsewhere, as Kaldi's often does."""
    folders = [] if folder is None else [folder.absolute(), folder.resolve()]
    audio_folders = {u.path.parent for u in corpus.utterances} | {r.path.parent for r in corpus.recordings.values()}
    elsewhere_by_drive = defaultdict(list)
    for path in audio_folders:
        if path.is_absolute() and not any(path.is_relative_to(known) for known in folders):
            elsewhere_by_drive[path.anchor].append(path)
    for paths in elsewhere_by_drive.values():
        common = Path(os.path.commonpath(paths))
        folders += [common] if common.name else paths
    return [path for path in folders if path.name]  # a drive's root hides nothing
