"""Recordings too long for one search. They are recognised a piece at a time, and then aligned between anchors."""

from collections.abc import Callable, Iterator
from itertools import groupby, islice, pairwise
from typing import TYPE_CHECKING

import numpy as np

from tractwise.acoustics.spectra import RATE, STEP
from tractwise.corpus.records import Interval
from tractwise.hmm.search_graph import SearchGraph
from tractwise.labelling.anchors import AWAY, match, unsaid
from tractwise.labelling.labels import Alignment, unspoken
from tractwise.labelling.script import Script
from tractwise.scorers.speaker import Speaker

if TYPE_CHECKING:
    from tractwise.labelling.model import Model

Reader = Callable[[float, float], np.ndarray]
"""The samples at 16 kHz between two times."""

LONG_S = 30.0
_SHORTEST_S, _LONGEST_S = 8.0, 24.0  # of a piece
_TOGETHER = 6  # pieces that update the speaker at once
_MARGIN = 6  # words either side of an unmatched passage, whose fate the forced search decides
_PASSAGE = 150  # so many unmatched words in a row cannot have been said in one piece
_BEAM = 60.0  # wide enough for a path that leaves the transcript to catch up


def label(
    model: "Model",
    read: Reader,
    seconds: float,
    script: Script | None,
    task: SearchGraph | None,
    speaker: Speaker | None,
) -> Alignment:
    """Recognise under `task` or, without one, align `script`."""
    if task or not script:
        return _recognize(model, read, seconds, script, task or model.phone_search, speaker)
    return _align(model, read, seconds, script, speaker)


def _recognize(
    model: "Model", read: Reader, seconds: float, script: Script | None, task: SearchGraph, speaker: Speaker | None
) -> Alignment:
    """Recognise the pieces between quiet moments."""
    found, pieces = [], _quiet_pieces(read, seconds)
    while group := list(islice(pieces, _TOGETHER)):
        sounds = [model.sound(samples) for _, samples in group]
        results = model.label(sounds, [script] * len(group), [task] * len(group), speaker)
        found += [result.moved(start) for (start, _), result in zip(group, results, strict=True) if result]
    return Alignment.joined(found)


def _align(model: "Model", read: Reader, seconds: float, script: Script, speaker: Speaker | None) -> Alignment:
    """Align one transcript. Speech that it omits stays blank, and words that were never said are left out."""
    heard: list[Interval] = []
    for start, samples in _quiet_pieces(read, seconds):  # each alone, as an interview may hold more than one voice
        rough = next(model.label([model.sound(samples)], [None], [model.phone_search], Speaker()))
        heard += rough.moved(start).phones if rough else ()
    said, written = np.array([model.net.number[phone.label] for phone in heard], int), np.array(script.plain)
    place = match(written, said)
    first = np.cumsum([0, *(len(next(iter(unit))) for unit in script.units)])  # each word's first phone
    cuts = _cuts(heard, seconds, place, np.append(said, -1)[place] == written, first)
    away, found = np.add.reduceat(unsaid(place, len(said)), first[:-1]) > 0, []
    for (start, i), (end, j) in pairwise(cuts):
        sound, whole = model.sound(read(start, end)), script.part(range(i, j))
        part, dropped = _without_passages(whole, away[i:j])
        task = SearchGraph.of(part.grammar(asides=True, skips=bool(away[i:j].any())), model.net, model.settings, _BEAM)
        result = next(model.label([sound], [part], [task], speaker)) if len(sound.loud) else None
        lost = tuple(unspoken(0, end - start, words) for words in (dropped if result else [whole]) if words.units)
        found.append(Alignment.joined([result or Alignment((), ()), Alignment((), (), lost)]).moved(start))
    return Alignment.joined(found)


def _quiet_pieces(read: Reader, seconds: float) -> Iterator[tuple[float, np.ndarray]]:
    start = 0.0
    while seconds - start > LONG_S:
        samples = read(start, start + _LONGEST_S)
        energy = np.diff(samples[: len(samples) // STEP * STEP].reshape(-1, STEP)).var(1)
        earliest = round(_SHORTEST_S * RATE / STEP)
        if len(energy) <= 2 * earliest:  # the file is shorter than its header says
            break
        cut = STEP * (earliest + 15 + int(np.convolve(energy[earliest:], np.hanning(30), "valid").argmin()))
        yield start, samples[:cut]
        start += cut / RATE
    if len(samples := read(start, min(seconds, start + LONG_S))) >= STEP:
        yield start, samples


def _cuts(
    heard: list[Interval], seconds: float, place: np.ndarray, same: np.ndarray, first: np.ndarray
) -> list[tuple[float, int]]:
    """(time, word) at which to cut: about every 16 s, where the phones around agree best and there is a pause."""
    starts, ends = np.array([(phone.start, phone.end) for phone in heard]).reshape(-1, 2).T
    word, phone = np.arange(1, len(first) - 1), first[1:-1]
    firm = (place[phone - 1] != AWAY) & (place[phone] == place[phone - 1] + 1)
    word, phone = word[firm], phone[firm]
    before, after = ends[place[phone - 1]], starts[place[phone]]
    agreement = np.convolve(same, [1, 1, 1, 2, 2, 3, 3, 2, 2, 1, 1, 1])[phone + 5]
    times, merit = np.round((before + after) / 2, 2), agreement + 20 * np.minimum(after - before, 0.3)

    cuts, matched = [(0.0, 0)], np.flatnonzero(place != AWAY)
    # Every matched phone's time and word, between the two ends of the recording.
    when = np.concatenate([[0], starts[place[matched]], [seconds]])
    whose = np.concatenate([[-1], np.searchsorted(first, matched, "right") - 1, [len(first) - 1]])
    while seconds - (now := cuts[-1][0]) > LONG_S:
        low, high = np.searchsorted(times, [now + _SHORTEST_S, now + _LONGEST_S])
        if low < high:
            best = low + int(merit[low:high].argmax())
            cuts.append((float(times[best]), int(word[best])))
            continue
        # Nothing is anchored here. Keep clear of the next anchor, and share out the unmatched words by time.
        time = min(now + _LONGEST_S, np.append(times, seconds)[high] - _SHORTEST_S / 2)
        k = np.searchsorted(when, time)
        unmatched = max(whose[k] - whose[k - 1] - 1, 0)
        margin = min(_MARGIN, unmatched // 2)
        share = np.clip(unmatched * (time - when[k - 1]) / (when[k] - when[k - 1]), margin, unmatched - margin)
        cuts.append((float(time), int(max(cuts[-1][1], whose[k - 1] + 1 + share))))
    return [*cuts, (seconds, len(first) - 1)]


def _without_passages(script: Script, away: np.ndarray) -> tuple[Script, list[Script]]:
    """The script without the inside of long unmatched passages, and what was taken out."""
    kept, dropped = [], []
    for is_away, run in groupby(range(len(away)), key=away.__getitem__):
        words = list(run)
        if is_away and len(words) > _PASSAGE:
            dropped.append(script.part(words[_MARGIN:-_MARGIN]))
            del words[_MARGIN:-_MARGIN]
        kept += words
    return script.part(kept), dropped
