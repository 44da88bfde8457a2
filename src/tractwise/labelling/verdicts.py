"""From drafts to alignments: each word's confidence and flags, and a sentence for each mismatch."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np

from tractwise.corpus.flags import Flag, FlaggedSpan
from tractwise.corpus.records import Interval
from tractwise.labelling.alignment import Alignment
from tractwise.labelling.drafts import Draft
from tractwise.labelling.placement import Aside
from tractwise.labelling.script import Item
from tractwise.labelling.verification import Surroundings, WordEvidence, word_confidences

MISMATCH_BELOW = 0.6  # a word with less confidence than this is flagged
OTHER_SOUND = "There is speech or other sound that the transcript lacks."
_PHONES_TOGETHER = 4  # a phone transcript is verified in groups of about a word's length
_PAUSE_S = 0.03
_SHORTEST_LISTED_S = 0.12  # a shorter aside is a click or a breath
_WORDS_SHOWN = 12


def judged(drafts: Sequence[Draft], verifier: str) -> list[Alignment]:
    """Verify the words of one speaker's drafts together, and return their alignments."""
    groups = [verified_groups(draft) for draft in drafts]
    evidence = [evidence_of(draft, own) for draft, own in zip(drafts, groups, strict=True) if own]
    confidences = iter(word_confidences(evidence, verifier) if evidence else [])
    alignments = []
    for draft, own in zip(drafts, groups, strict=True):
        by_group = np.round(next(confidences), 3).tolist() if own else []
        confidence = {n: value for group, value in zip(own, by_group, strict=True) for n in group}
        alignments.append(_alignment(draft, confidence))
    return alignments


def verified_groups(draft: Draft) -> list[list[int]]:
    """Return the places in `draft.items` of what is verified as one: a word, or a few phones. Placeholders are not."""
    known = [n for n, item in enumerate(draft.items) if len(item.fits)]
    if draft.script.has_words or not known:
        return [[n] for n in known]
    return [group.tolist() for group in np.array_split(known, -(-len(known) // _PHONES_TOGETHER))]


def evidence_of(draft: Draft, groups: list[list[int]]) -> WordEvidence:
    """Gather what the verifier needs to know of these groups of a draft's items."""
    items = draft.items
    # Gap n lies before item n.
    ends = [0.0, *(item.phones[-1].end for item in items)]
    starts = [*(item.phones[0].start for item in items), np.inf]
    has_pause = [start - end > _PAUSE_S for end, start in zip(ends, starts, strict=True)]
    has_pause[0] = True
    has_skip = [bool(unspoken) for unspoken in _unspoken(draft)]
    has_aside = [False] * len(starts)
    for gap in _aside_gaps(draft):
        has_aside[gap] = True

    surroundings = []
    for group in groups:
        before, after = group[0], group[-1] + 1
        posterior = sum(items[n].posterior for n in group) / len(group)
        beside = (gaps[gap] for gaps in (has_aside, has_skip, has_pause) for gap in (before, after))
        surroundings.append(Surroundings(posterior, *beside))
    sizes = [sum(len(items[n].fits) for n in group) for group in groups]
    fits = np.vstack([items[n].fits for group in groups for n in group])
    return WordEvidence(fits, np.cumsum([0, *sizes]), surroundings)


def _alignment(draft: Draft, confidence: dict[int, float]) -> Alignment:
    words, phones, flags, places = [], [], [], []
    for n, found in enumerate(draft.items):
        word = draft.script.items[found.item].word
        start, end = found.phones[0].start, found.phones[-1].end
        phones += [p if p.confidence is None else p._replace(confidence=confidence[n]) for p in found.phones]
        flags += [FlaggedSpan(start, end, flag) for flag in word.flags]
        if confidence.get(n, 1) < MISMATCH_BELOW:
            flags.append(FlaggedSpan(start, end, Flag.TRANSCRIPT_MISMATCH))
        if draft.script.has_words:
            words.append(Interval(start, end, word.spelling, confidence.get(n)))
            places.append(word.place)
    doubts = sorted(_doubts(draft, confidence), key=lambda doubt: doubt.start)
    return Alignment(tuple(words), tuple(phones), tuple(doubts), tuple(flags), tuple(places))


def _doubts(draft: Draft, confidence: dict[int, float]) -> Iterator[Interval]:
    script = draft.script
    for start, end, repeated in _joined_asides(draft):
        if repeated is not None:
            sentence = f"{_quoted([script.items[repeated]])} seems to be said once more than the transcript has it."
            yield Interval(round(start, 2), round(end, 2), sentence)
        elif end - start >= _SHORTEST_LISTED_S:
            yield Interval(round(start, 2), round(end, 2), OTHER_SOUND)
    ends = [0.0, *(item.phones[-1].end for item in draft.items)]
    for end, unspoken in zip(ends, _unspoken(draft), strict=True):
        if unspoken:
            count = f" ({len(unspoken)} in all)" if len(unspoken) >= _WORDS_SHOWN else ""
            yield Interval(end, end, f"{_quoted(unspoken)} was not heard, and was left out{count}.")
    for mismatched, run in groupby(range(len(draft.items)), key=lambda n: confidence.get(n, 1) < MISMATCH_BELOW):
        if mismatched:
            found = [draft.items[n] for n in run]
            sentence = f"The sound does not match {_quoted([script.items[own.item] for own in found])}."
            yield Interval(found[0].phones[0].start, found[-1].phones[-1].end, sentence)


def _joined_asides(draft: Draft) -> list[Aside]:
    """The draft's asides. Those with no word between them are one stretch of other sound."""
    joined: list[Aside] = []
    for _, run in groupby(zip(_aside_gaps(draft), draft.asides, strict=True), key=lambda pair: pair[0]):
        own = [aside for _, aside in run]
        joined.append(own[0] if len(own) == 1 else Aside(own[0].start, own[-1].end))
    return joined


def _aside_gaps(draft: Draft) -> list[int]:
    """For each aside, the number of the found item that follows it."""
    middles = [(item.phones[0].start + item.phones[-1].end) / 2 for item in draft.items]
    return [bisect_left(middles, (aside.start + aside.end) / 2) for aside in draft.asides]


def _unspoken(draft: Draft) -> list[list[Item]]:
    """The words that should have been said, and were not, before each found item and after the last."""
    numbers = [-1, *(found.item for found in draft.items), len(draft.script.items)]
    return [
        [item for item in draft.script.items[before + 1 : after] if not item.may_be_silent]
        for before, after in pairwise(numbers)
    ]


def _quoted(items: Sequence[Item]) -> str:
    shown = [item.word.spelling for item in items]
    if len(shown) >= _WORDS_SHOWN:
        shown = [*shown[:5], "…", *shown[-5:]]
    return '"' + " ".join(shown) + '"'
