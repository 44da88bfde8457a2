"""The tier in which our TextGrids keep flags, so that they hold when a TextGrid is put back beside its audio.

It has an interval for each flagged phone, labelled as in `transcript mismatch (AH0)`. As it repeats the phone's label
and times, it shows later whether somebody has corrected that phone.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from tractwise.corpus.flags import SEPARATOR, Flag, FlaggedSpan
from tractwise.corpus.records import Interval, Source, Utterance

_UNMOVED_S = 0.001  # other programs round times to milliseconds
_FLAGS = {flag.value: flag for flag in Flag}


def flag_intervals(utterances: Iterable[Utterance]) -> list[Interval]:
    """The intervals of the tier, for one speaker's utterances."""
    intervals = []
    for utterance in utterances:
        marked = utterance.flags_by_phone()
        recognized = [Flag.RECOGNIZED] if utterance.source is Source.RECOGNIZED else []
        for index, phone in enumerate(utterance.phones):
            own = dict.fromkeys([*recognized, *marked.get(index, ())])
            if own:
                intervals.append(Interval(phone.start, phone.end, f"{SEPARATOR.join(own)} ({phone.label})"))
    return intervals


def is_flag_label(label: str) -> bool:
    """Whether a label is one that `flag_intervals` writes."""
    return bool(_parse(label)[0])


def uncorrected_flags(flag_row: Sequence[Interval], phones: Sequence[Interval]) -> list[FlaggedSpan]:
    """The flags of those phones that still have the label and the times with which they were written."""
    starts = [phone.start for phone in phones]
    spans = []
    for interval in flag_row:
        flags, label = _parse(interval.label)
        index = bisect_left(starts, interval.start - _UNMOVED_S)
        if index == len(phones):
            break
        phone = phones[index]
        has_moved = max(abs(phone.start - interval.start), abs(phone.end - interval.end)) > _UNMOVED_S
        if phone.label == label and not has_moved:
            spans += [FlaggedSpan(phone.start, phone.end, flag) for flag in flags]
    return spans


def _parse(label: str) -> tuple[list[Flag], str]:
    names, _, phone = label.strip().removesuffix(")").partition(" (")
    return [_FLAGS[name] for name in names.split(SEPARATOR) if name in _FLAGS and phone], phone
