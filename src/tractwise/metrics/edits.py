"""Error rates from the edit distance, and the distance between two sets of boundaries."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from tractwise.corpus.records import Interval


class Edits(NamedTuple):
    """The fewest changes that turn a reference of `length` symbols into a hypothesis."""

    length: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float:
        """Errors per reference symbol."""
        return self.errors / self.length if self.length else float("nan")


def count_edits(reference: Sequence[str], hypothesis: Sequence[str]) -> Edits:
    """Compare two sequences of symbols."""
    kinds = Counter(edit.tag for edit in Levenshtein.editops(*_numbered(reference, hypothesis)))
    return Edits(len(reference), kinds["replace"], kinds["delete"], kinds["insert"])


def total_edits(edits: Iterable[Edits]) -> Edits:
    """The sum over utterances."""
    return Edits(*map(sum, zip(*edits, strict=True)))


def boundary_errors(reference: Sequence[Interval], hypothesis: Sequence[Interval]) -> list[float]:
    """Hypothesis minus reference, in seconds, at each reference boundary of the intervals that the edit distance pairs.

    A boundary that two intervals share counts once, as the start of the second.
    """
    errors = []
    for block in Levenshtein.opcodes(*_numbered([i.label for i in reference], [i.label for i in hypothesis])):
        if block.tag in ("equal", "replace"):
            for index, found in enumerate(hypothesis[block.dest_start : block.dest_end], block.src_start):
                errors.append(found.start - reference[index].start)
                if index + 1 == len(reference) or reference[index + 1].start - reference[index].end > 1e-4:
                    errors.append(found.end - reference[index].end)
    return errors


def _numbered(first: Sequence[str], second: Sequence[str]) -> tuple[list[int], list[int]]:
    """rapidfuzz compares hashes, and numbers are their own."""
    numbers: dict[str, int] = {}
    return [numbers.setdefault(s, len(numbers)) for s in first], [numbers.setdefault(s, len(numbers)) for s in second]
