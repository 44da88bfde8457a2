"""Placing the words of a long sound, which is scored a piece at a time and searched a section at a time."""

import numpy as np

from tractwise.corpus.cutting import Reader, cut_at_quiet_moments
from tractwise.corpus.records import Interval
from tractwise.hmm.hmnet import PAUSE
from tractwise.labelling.alignment import moved
from tractwise.labelling.anchors import Section, sections
from tractwise.labelling.coarse_scores import STEP_S, coarse_posteriors
from tractwise.labelling.decoding import Decoder
from tractwise.labelling.likeness import likeness
from tractwise.labelling.placement import Placement, place
from tractwise.labelling.recognizer import heard_phones
from tractwise.labelling.script import Script
from tractwise.scorers.speaker import Speaker

_ONE_SECTION_S = 45.0
MOST_ITEMS = 400  # in one search without anchors; a longer transcript of a short sound is mostly of something else


def place_long(decoder: Decoder, read: Reader, seconds: float, script: Script, *, adapt: bool) -> Placement:
    """Place a script in a sound of any length. Only its coarse phone posteriors are held whole."""
    needs_anchors = seconds > _ONE_SECTION_S or len(script.items) > MOST_ITEMS
    posteriors = np.zeros((int(seconds / STEP_S) + 2, len(decoder.net.phones)), np.float16)
    posteriors[:, PAUSE] = 1
    heard: list[Interval] = []
    for start, samples in cut_at_quiet_moments(read, seconds):
        sound = decoder.sound(samples)
        if not sound.frames:
            continue
        # Each piece is adapted to alone, as the recording may hold more than one voice.
        [prepared] = decoder.scorer.adapt(Speaker() if adapt else None, [sound], [decoder.phone_search])
        fine = decoder.phone_posteriors(prepared)
        coarse = coarse_posteriors(fine, sound.speech, decoder.features.step)
        rows = posteriors[round(start / STEP_S) :][: len(coarse)]
        rows[:] = coarse[: len(rows)]
        if needs_anchors:
            heard += (moved(phone, start) for phone in heard_phones(decoder, prepared))

    whole = Section(0, seconds, range(len(script.items)))
    placement = Placement([], [])
    for section in sections(script, heard, decoder.net, seconds) if needs_anchors else [whole]:
        first, stop = round(section.start / STEP_S), round(section.end / STEP_S)
        if stop > first:
            found = place(
                script.part(section.items),
                posteriors[first:stop],
                likeness(decoder.net.phones),
                decoder.settings.departure_weight,
            )
            _append(placement, found.moved(first * STEP_S).renumbered(section.items))
    return placement


def _append(placement: Placement, section: Placement) -> None:
    """Add the next section. An aside that runs on across the cut, with no word in between, stays one."""
    asides = list(section.asides)
    if placement.asides and asides:
        last, first = placement.asides[-1], asides[0]
        word_between = any(last.start < word.start < first.start for word in placement.placed[-1:] + section.placed[:1])
        if last.repeated is None and first.repeated is None and not word_between:
            asides[0] = first._replace(start=placement.asides.pop().start)
    placement.placed.extend(section.placed)
    placement.asides.extend(asides)
