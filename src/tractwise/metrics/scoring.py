"""The phone or word error rate, and the boundary error, of a hypothesis against a reference."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from tractwise.corpus.records import SILENCE, Interval, Utterance
from tractwise.errors import TractwiseError, listing
from tractwise.metrics.edits import Edits, boundary_errors, count_edits, count_errors_with_optional, total_edits
from tractwise.metrics.pairing import pair_up
from tractwise.metrics.symbols import phone_symbols, timit_symbols, word_symbols

Unit = Literal["phone", "word"]

_TOLERANCES_MS = (10, 20, 50)  # the usual ones in studies of forced alignment
_ROUNDING_S = 1e-9


@dataclass(frozen=True)
class Score:
    """The result of `score`. Printing it gives a summary."""

    unit: Unit
    edits: dict[str, Edits]  # by utterance or recording
    boundary_errors: list[float]  # hypothesis minus reference, in seconds; empty unless both have boundaries
    missing: list[str]  # in the reference alone, and counted as deleted
    sclite_errors: int | None = None  # for TIMIT's classes, the errors if a silence may be deleted without one

    @property
    def total(self) -> Edits:
        """The edits, summed over utterances."""
        return total_edits(self.edits.values())

    @property
    def error_rate(self) -> float:
        """Errors per reference symbol, as a fraction."""
        return self.total.rate

    @property
    def mean_boundary_error(self) -> float:
        """The mean size of the boundary errors, in seconds."""
        return _mean([abs(error) for error in self.boundary_errors])

    def within(self, seconds: float) -> float:
        """The fraction of boundaries that are no further off than this."""
        return _mean([abs(error) <= seconds + _ROUNDING_S for error in self.boundary_errors])

    def __str__(self) -> str:
        lines = [f"{self.unit} error rate: {_describe(self.total)}"]
        if self.sclite_errors is not None:
            rate = self.sclite_errors / self.total.length
            lines.append(f"with optional silences, as by sclite: {rate:.2%} ({self.sclite_errors} errors)")
        if self.boundary_errors:
            shares = ", ".join(f"{self.within(ms / 1000):.1%} within {ms} ms" for ms in _TOLERANCES_MS)
            mean_ms = 1000 * self.mean_boundary_error
            lines.append(f"boundary error: mean {mean_ms:.1f} ms, {shares} ({len(self.boundary_errors)} boundaries)")
        if self.missing:
            lines.append(f"missing from the hypothesis, and counted as deleted: {listing(self.missing)}")
        return "\n".join(lines)


def compare(reference: Sequence[Utterance], hypothesis: Sequence[Utterance], unit: Unit, timit: bool = False) -> Score:
    """Score the words or phones of a hypothesis. With `timit`, phones are folded to TIMIT's 39 classes."""
    both = [*reference, *hypothesis]
    if unit == "word":
        symbols = word_symbols(both)
    elif timit:
        symbols = timit_symbols(both)
    else:
        symbols = phone_symbols(both)

    pairs = pair_up(reference, hypothesis)
    transcripts = {name: [_transcript(side, unit, symbols) for side in pair] for name, pair in pairs.items()}
    edits = {name: count_edits(expected, found) for name, (expected, found) in transcripts.items()}
    if not total_edits(edits.values()).length:
        raise TractwiseError(f"The reference has no {unit}s to score against.")

    sclite_errors = None
    if timit and unit == "phone":
        counts = (count_errors_with_optional(expected, found, SILENCE) for expected, found in transcripts.values())
        sclite_errors = sum(counts)
    errors = []
    for pair in pairs.values():
        errors += boundary_errors(_intervals(pair.reference, unit, symbols), _intervals(pair.hypothesis, unit, symbols))
    missing = [name for name, pair in pairs.items() if not pair.hypothesis]
    return Score(unit, edits, errors, missing, sclite_errors)


def _transcript(utterances: list[Utterance], unit: Unit, symbols: Mapping[str, str]) -> list[str]:
    """The symbols of these utterances in order, without the empty ones."""
    labels: list[str] = []
    for utterance in utterances:
        untimed = utterance.text if unit == "word" else utterance.phone_text
        labels += untimed or [interval.label for interval in _timed(utterance, unit)]
    return [symbols[label] for label in labels if symbols[label]]


def _intervals(utterances: list[Utterance], unit: Unit, symbols: Mapping[str, str]) -> list[Interval]:
    """The same symbols with their times, where they have any, and never silence."""
    timed = (interval for utterance in utterances for interval in _timed(utterance, unit))
    intervals = (Interval(interval.start, interval.end, symbols[interval.label]) for interval in timed)
    return sorted(interval for interval in intervals if interval.label not in ("", SILENCE))


def _timed(utterance: Utterance, unit: Unit) -> tuple[Interval, ...]:
    return utterance.words if unit == "word" else utterance.phones


def _describe(edits: Edits) -> str:
    return (
        f"{edits.rate:.2%} ({edits.errors} of {edits.length}: {edits.substitutions} substituted, "
        f"{edits.deletions} deleted, {edits.insertions} inserted)"
    )


def _mean(values: Sequence[float]) -> float:
    return statistics.fmean(values) if values else math.nan
