"""Error rates from the edit distance, and the distance between two sets of boundaries."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from tractwise.corpus.records import Interval

_TOUCHING_S = 1e-4  # intervals that are nearer to each other than this share a boundary

# The costs by which NIST's sclite aligns two transcripts.
_SCLITE_SUBSTITUTION = 4
_SCLITE_INSERTION = 3
_SCLITE_DELETION = 3
_SCLITE_OPTIONAL_DELETION = 2


class Edits(NamedTuple):
    """The fewest changes that turn a reference of `length` symbols into a hypothesis."""

    length: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    @property
    def errors(self) -> int:
        """The edit distance."""
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float:
        """Errors per reference symbol."""
        return self.errors / self.length if self.length else math.nan


def count_edits(reference: Sequence[str], hypothesis: Sequence[str]) -> Edits:
    """Count the substitutions, deletions and insertions of a Levenshtein alignment."""
    operations = Counter(edit.tag for edit in Levenshtein.editops(*_as_numbers(reference, hypothesis)))
    return Edits(len(reference), operations["replace"], operations["delete"], operations["insert"])


def count_errors_with_optional(reference: Sequence[str], hypothesis: Sequence[str], optional: str) -> int:
    """Count errors as sclite does when the reference's symbol `optional` may be deleted without one.

    Of the alignments with sclite's least cost, this takes the one with the fewest errors.
    """
    scale = len(reference) + len(hypothesis) + 1  # a path's total is `scale * cost + errors`, so cost decides first
    found = np.array(hypothesis, dtype=str)
    insertions = (scale * _SCLITE_INSERTION + 1) * np.arange(len(found) + 1, dtype=np.int64)
    totals = insertions  # of the best path to each prefix of the hypothesis
    for symbol in reference:
        deletion = scale * _SCLITE_OPTIONAL_DELETION if symbol == optional else scale * _SCLITE_DELETION + 1
        paired = totals[:-1] + (scale * _SCLITE_SUBSTITUTION + 1) * (found != symbol)
        totals = totals + deletion
        totals[1:] = np.minimum(totals[1:], paired)
        totals = np.minimum.accumulate(totals - insertions) + insertions
    return int(totals[-1] % scale)


def total_edits(edits: Iterable[Edits]) -> Edits:
    """The sum over utterances."""
    return Edits(*(sum(counts) for counts in zip(*edits, strict=True)))


def boundary_errors(reference: Sequence[Interval], hypothesis: Sequence[Interval]) -> list[float]:
    """Hypothesis minus reference, in seconds, at each reference boundary of the intervals that the edit distance pairs.

    A boundary that two intervals share counts once, as the start of the second.
    """
    reference_labels = [interval.label for interval in reference]
    hypothesis_labels = [interval.label for interval in hypothesis]
    errors = []
    for block in Levenshtein.opcodes(*_as_numbers(reference_labels, hypothesis_labels)):
        if block.tag not in ("equal", "replace"):
            continue
        for index, found in enumerate(hypothesis[block.dest_start : block.dest_end], block.src_start):
            expected = reference[index]
            errors.append(found.start - expected.start)
            is_last = index + 1 == len(reference)
            if is_last or reference[index + 1].start - expected.end > _TOUCHING_S:
                errors.append(found.end - expected.end)
    return errors


def _as_numbers(reference: Sequence[str], hypothesis: Sequence[str]) -> tuple[list[int], list[int]]:
    """Number the symbols. rapidfuzz compares hashes, which two strings may share but two small numbers do not."""
    numbers = {symbol: number for number, symbol in enumerate(dict.fromkeys([*reference, *hypothesis]))}
    return [numbers[symbol] for symbol in reference], [numbers[symbol] for symbol in hypothesis]
