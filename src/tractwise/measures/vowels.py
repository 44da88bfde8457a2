"""The vowel tokens of a labelled corpus: which they are, where they lie and what surrounds them."""

import logging
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from tractwise.anatomy import templates
from tractwise.corpus.records import SILENCE, Corpus, Utterance
from tractwise.corpus.text import nfc
from tractwise.errors import TractwiseError, listing
from tractwise.language import phones

Names = str | Sequence[str] | Mapping[str, str] | None
_TOUCHING = 0.005  # seconds; rounding leaves gaps and overlaps as small as this
_PUNCTUATION = re.compile(r'^[¿¡"“„«…]+|[.,;:!?"”“»…—。、，？！]+$')

log = logging.getLogger("tractwise")


class Token(NamedTuple):
    """A vowel. The fields up to `end_s` are columns of the table."""

    recording: str
    speaker: str
    word: str
    vowel: str
    ipa: str
    stress: int | None
    previous: str
    next: str
    start_s: float
    end_s: float
    overlapped: bool
    mismatched: bool  # the sound around it disagrees with the transcript
    path: Path
    channel: int | None


def find_tokens(corpus: Corpus, names: Names = None) -> list[Token]:
    """Every vowel in corpus order. `names` lists the labels that count, each with its IPA if wanted: `a,ii=iː`."""
    given: set[str] = set()
    modelled: set[str] = set()  # a model's phone set may not be that of the TextGrids beside its output
    for u in corpus.utterances:
        (modelled if any(phone.confidence is not None for phone in u.phones) else given).update(
            p.label for p in u.phones
        )
    vowels = select([given, modelled], names)
    files: dict[Path, list[Utterance]] = {}
    for utterance in corpus.utterances:
        files.setdefault(utterance.path, []).append(utterance)
    others = {
        (path, speaker): _talk([u for u in utterances if u.speaker != speaker])
        for path, utterances in files.items()
        for speaker in {u.speaker for u in utterances}
    }
    return [token for u in corpus.utterances for token in _tokens(u, vowels, *others[u.path, u.speaker])]


def select(inventories: list[set[str]], names: Names) -> dict[str, str]:
    """The labels of some phone sets that count as vowels, each with its IPA, or "" if that is unknown."""
    labels = {label for inventory in inventories for label in inventory}
    if not names:
        vowels = {label: ipa for own in inventories for label, ipa in phones.vowels_among(own).items()}
    else:
        if not isinstance(names, Mapping):
            items = names.split(",") if isinstance(names, str) else names
            names = dict(item.partition("=")[::2] for item in items)
        given = {nfc(name.strip()): nfc(ipa.strip()) for name, ipa in names.items() if name.strip()}
        if unclear := [ipa for ipa in given.values() if ipa and not templates.qualities(ipa)]:
            raise TractwiseError(f"--vowels gives {listing(unclear)} as IPA. After = put an IPA vowel, as in II=iː.")
        named = [(name, label) for label in labels for name in (phones.strip_stress(label), label) if name in given]
        vowels = {label: given[name] or templates.ipa_of(label) for name, label in named}
        if vowels and (unused := given.keys() - {name for name, _ in named}):
            log.warning("--vowels names %s, which nothing is labelled.", listing(sorted(unused)))
    if not vowels:
        raise TractwiseError(
            f"No label counts as a vowel. The labels are {listing(sorted(labels), 80) or 'all pauses'}. "
            "Name the vowels with --vowels, as in --vowels a,e,ii or, with their IPA, --vowels A=ɑ,II=iː."
        )
    return vowels


def _talk(utterances: list[Utterance]) -> tuple[list[float], list[float]]:
    """When each stretch of talk starts, in order, and the latest end so far."""
    spans = sorted(span[:2] for u in utterances for span in u.phones or u.words or [(u.start, u.end or float("inf"))])
    return [start for start, _ in spans], list(accumulate((end for _, end in spans), max))


def _tokens(u: Utterance, vowels: dict[str, str], starts: list[float], ends: list[float]) -> Iterator[Token]:
    word_starts = [word.start for word in u.words]
    for n, (start, end, label, _) in enumerate(u.phones):
        if label not in vowels:
            continue
        middle = (start + end) / 2
        word, other = bisect_right(word_starts, middle) - 1, bisect_right(starts, end - _TOUCHING) - 1
        yield Token(
            u.recording,
            u.speaker,
            _PUNCTUATION.sub("", u.words[word].label) if word >= 0 and u.words[word].end >= middle else "",
            phones.strip_stress(label),
            vowels[label],
            phones.stress(label),
            u.phones[n - 1].label if n and start - u.phones[n - 1].end < _TOUCHING else SILENCE,
            u.phones[n + 1].label if n + 1 < len(u.phones) and u.phones[n + 1].start - end < _TOUCHING else SILENCE,
            start,
            end,
            other >= 0 and ends[other] > start + _TOUCHING,
            any(span.start < middle < span.end for span in u.flags),
            u.path,
            u.channel,
        )
