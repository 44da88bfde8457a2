"""The words of a corpus that the lexicon lacks, and the phones that the model lacks."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence

from tractwise.corpus.flags import Flag
from tractwise.corpus.problems import Problem
from tractwise.corpus.records import UNKNOWN, Utterance
from tractwise.errors import listing
from tractwise.hmm.hmnet import PLACEHOLDER
from tractwise.labelling.script import Item, Script
from tractwise.language.lexicon import lexicon_key
from tractwise.language.marks import WordKind
from tractwise.problem_kinds import ProblemKind

_FEWEST_FOR_A_LANGUAGE = 10  # a handful of unknown words may be names
_FATES = {
    ProblemKind.UNKNOWN_WORD: "was aligned as a placeholder",
    ProblemKind.UNKNOWN_PHONE: "was aligned as a placeholder",
    ProblemKind.GUESSED_PRONUNCIATION: "was given a guessed pronunciation",
}

log = logging.getLogger("tractwise")


def unknown_share(scripts: Sequence[Script]) -> tuple[int, int]:
    """Count the words or phones that are unknown or guessed, and all of them."""
    items = [
        item for script in scripts for item in script.items if item.is_spoken or item.word.kind is WordKind.UNKNOWN
    ]
    return sum(any(_gaps(item)) for item in items), len(items)


def vocabulary_problems(utterances: Sequence[Utterance], scripts: Sequence[Script]) -> list[Problem]:
    """List each unknown or guessed word and each unknown phone once for each recording, and log the commonest."""
    counts: Counter[tuple[str, ProblemKind, str]] = Counter()
    for utterance, script in zip(utterances, scripts, strict=True):
        counts.update((utterance.recording, *gap) for item in script.items for gap in _gaps(item))
    if not counts:
        return []
    totals = Counter((kind, name) for _, kind, name in counts.elements())
    log.warning(
        "Not in the lexicon or the model: %s", listing(f"{name} ({count})" for (_, name), count in totals.most_common())
    )

    problems = []
    unknown, everything = unknown_share(scripts)
    if unknown > max(everything / 2, _FEWEST_FOR_A_LANGUAGE):
        detail = (
            f"Most of the text is unknown ({unknown} of {everything}). Is it in the language of the model and lexicon?"
        )
        problems.append(Problem("", ProblemKind.WRONG_LANGUAGE, f"{detail} {ProblemKind.WRONG_LANGUAGE.remedy}"))
    for (recording, kind, name), count in counts.items():
        detail = f'"{name}" ({count} here, {totals[kind, name]} in all) {_FATES[kind]}. {kind.remedy}'
        problems.append(Problem(recording, kind, detail))
    return problems


def _gaps(item: Item) -> Iterator[tuple[ProblemKind, str]]:
    """What the lexicon or the model lacks of one item, and its name."""
    if item.word.kind is WordKind.UNKNOWN:
        yield ProblemKind.UNKNOWN_WORD, item.word.spelling
    if Flag.GUESSED_PRONUNCIATION in item.word.flags:
        yield ProblemKind.GUESSED_PRONUNCIATION, lexicon_key(item.word.spelling)
    for variant, labels in zip(item.variants, item.labels, strict=True):
        if PLACEHOLDER in variant:
            for phone, label in zip(variant, labels, strict=True):
                if phone == PLACEHOLDER and label != UNKNOWN:
                    yield ProblemKind.UNKNOWN_PHONE, label
